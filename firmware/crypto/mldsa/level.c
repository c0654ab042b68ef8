/* One level of mldsa-native as a scheme. This file is compiled once per level. */

#include <ct.c>
#include <packing.c>
#include <poly.c>
#include <poly_kl.c>
#include <polyvec.c>
#include <polyvec_lazy.c>
#include <sign.c>

#include "schemes.h"

#define FOR_LEVEL(name) MLD_ADD_PARAM_SET(name)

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
    size_t prefix_length = mld_prepare_domain_separation_prefix(
        prefix, NULL, 0, data->context, data->context_length, MLD_PREHASH_NONE);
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

const struct scheme FOR_LEVEL(scheme_mldsa) = {
    .implementation = "mldsa-native",
    .public_key_bytes = MLDSA_CRYPTO_PUBLICKEYBYTES,
    .secret_key_bytes = MLDSA_CRYPTO_SECRETKEYBYTES,
    .signature_bytes = MLDSA_CRYPTO_BYTES,
    .keypair = FOR_LEVEL(keypair_mldsa),
    .sign = FOR_LEVEL(sign_mldsa),
    .verify = FOR_LEVEL(verify_mldsa),
};
