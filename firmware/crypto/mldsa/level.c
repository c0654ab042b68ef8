/* One level of mldsa-native as a scheme. This file is compiled once per level. */

#include <common.h>

#ifdef MLDSA_TUNED
#include "declassify.h"

#undef MLD_CT_TESTING_DECLASSIFY
#define MLD_CT_TESTING_DECLASSIFY(bytes, length) pqrig_declassify((void *)(bytes), length)
#endif

#include <ct.c>
#include <packing.c>
#include <poly.c>
#include <poly_kl.c>
#include <polyvec.c>
#include <polyvec_lazy.c>

#ifdef MLDSA_TUNED
#include "signing.h"

#undef mld_polyvec_matrix_pointwise_montgomery_row
#define mld_polyvec_matrix_pointwise_montgomery_row(row, matrix, vector, k)                        \
    mldsa_multiply_row((row)->coeffs, (matrix)->rho, k, (const int32_t *)(vector), MLDSA_L,        \
                       (struct packed_polynomial *)&(matrix)->cur)
#endif
#include <sign.c>

#include "schemes.h"

#define FOR_LEVEL(name) MLD_ADD_PARAM_SET(name)

/* Returns its length, or 0 if the context is too long. */
static size_t domain_prefix(uint8_t prefix[MLD_DOMAIN_SEPARATION_MAX_BYTES],
                            const struct signed_data *data)
{
    return mld_prepare_domain_separation_prefix(prefix, NULL, 0, data->context,
                                                data->context_length, MLD_PREHASH_NONE);
}

static bool FOR_LEVEL(keypair_mldsa)(uint8_t *public_key, uint8_t *secret_key,
                                     const uint8_t seed[SCHEME_SEED_BYTES])
{
    return MLD_NAMESPACE_KL(keypair_internal)(public_key, secret_key, seed) == 0;
}

static bool FOR_LEVEL(sign_mldsa)(uint8_t *signature, const struct signed_data *data,
                                  const uint8_t *secret_key,
                                  const uint8_t random[SCHEME_SEED_BYTES])
{
    uint8_t prefix[MLD_DOMAIN_SEPARATION_MAX_BYTES];
    size_t prefix_length = domain_prefix(prefix, data);
    return prefix_length > 0 &&
           MLD_NAMESPACE_KL(signature_internal)(signature, data->bytes, data->length, prefix,
                                                prefix_length, random, secret_key, 0) == 0;
}

static bool FOR_LEVEL(verify_mldsa)(const uint8_t *signature, const struct signed_data *data,
                                    const uint8_t *public_key)
{
    return MLD_NAMESPACE_KL(verify)(signature, data->bytes, data->length, data->context,
                                    data->context_length, public_key) == 0;
}

#ifdef MLDSA_TUNED
static bool FOR_LEVEL(sign_expanded_mldsa)(uint8_t *signature, const struct signed_data *data,
                                           const void *expanded_key,
                                           const uint8_t random[SCHEME_SEED_BYTES])
{
    uint8_t prefix[MLD_DOMAIN_SEPARATION_MAX_BYTES];
    size_t prefix_length = domain_prefix(prefix, data);
    return prefix_length > 0 &&
           MLD_NAMESPACE_KL(signature_expanded)(signature, data->bytes, data->length, prefix,
                                                prefix_length, random, expanded_key) == 0;
}
#endif

const struct scheme FOR_LEVEL(scheme_mldsa) = {
    .public_key_bytes = MLDSA_CRYPTO_PUBLICKEYBYTES,
    .secret_key_bytes = MLDSA_CRYPTO_SECRETKEYBYTES,
    .signature_bytes = MLDSA_CRYPTO_BYTES,
    .keypair = FOR_LEVEL(keypair_mldsa),
    .sign = FOR_LEVEL(sign_mldsa),
    .verify = FOR_LEVEL(verify_mldsa),
#ifndef MLDSA_TUNED
    .implementation = "mldsa-native",
#else
    .implementation = "mldsa-native-tuned",
    .expanded_key_bytes = sizeof(struct expanded_key),
    .expand = MLD_NAMESPACE_KL(expand_key),
    .sign_expanded = FOR_LEVEL(sign_expanded_mldsa),
#endif
};
