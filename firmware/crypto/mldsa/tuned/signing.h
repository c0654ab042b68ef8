/* Signing at one level, in place of mldsa-native's. */
#pragma once

#include <common.h>

#include "kernels.h"

/* A key's transformed polynomials, the dearest to recompute first: the matrix by columns, then s1
 * and s2 in pairs, then t0. Signing stores the first MLDSA_STORED of them. */
enum {
    FIRST_PAIR = MLDSA_K * MLDSA_L,
    FIRST_T0 = FIRST_PAIR + MLDSA_K,
    KEY_POLYNOMIALS = FIRST_T0 + MLDSA_K,
};

struct expanded_key {
    struct packed_polynomial polynomials[KEY_POLYNOMIALS];
    uint8_t secret_key[MLDSA_CRYPTO_SECRETKEYBYTES];
};

/* FIPS 204's Sign_internal, with mldsa-native's arguments and results. Until it returns,
 * `signature` holds secrets, and must not overlap the key. */
int MLD_NAMESPACE_KL(signature_internal)(uint8_t *signature, const uint8_t *message, size_t length,
                                         const uint8_t *prefix, size_t prefix_length,
                                         const uint8_t random[MLDSA_RNDBYTES],
                                         const uint8_t *secret_key, int message_is_mu);

void MLD_NAMESPACE_KL(expand_key)(void *expanded_key, const uint8_t *secret_key);
int MLD_NAMESPACE_KL(signature_expanded)(uint8_t *signature, const uint8_t *message, size_t length,
                                         const uint8_t *prefix, size_t prefix_length,
                                         const uint8_t random[MLDSA_RNDBYTES],
                                         const struct expanded_key *key);
