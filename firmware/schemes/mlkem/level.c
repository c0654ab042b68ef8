/* One level of mlkem-native as a KEM. This file is compiled once per level. */

#include <compress.c>
#include <indcpa.c>
#include <kem.c>
#include <poly.c>
#include <poly_k.c>
#include <sampling.c>
#include <verify.c>

#include "further.h"

#define FOR_LEVEL(name) MLK_ADD_PARAM_SET(name)

static bool FOR_LEVEL(keypair_mlkem)(uint8_t *public_key, uint8_t *secret_key,
                                     const uint8_t seed[KEM_SEED_BYTES])
{
    return mlk_kem_keypair_derand(public_key, secret_key, seed, NULL) == 0;
}

static bool FOR_LEVEL(encapsulate_mlkem)(uint8_t *ciphertext, uint8_t secret[KEM_SECRET_BYTES],
                                         const uint8_t *public_key,
                                         const uint8_t random[SCHEME_SEED_BYTES])
{
    return mlk_kem_enc_derand(ciphertext, secret, public_key, random, NULL) == 0;
}

static bool FOR_LEVEL(decapsulate_mlkem)(uint8_t secret[KEM_SECRET_BYTES],
                                         const uint8_t *ciphertext, const uint8_t *secret_key)
{
    return mlk_kem_dec(secret, ciphertext, secret_key, NULL) == 0;
}

const struct kem FOR_LEVEL(kem_mlkem) = {
    .implementation = "mlkem-native",
    .public_key_bytes = MLKEM_INDCCA_PUBLICKEYBYTES,
    .secret_key_bytes = MLKEM_INDCCA_SECRETKEYBYTES,
    .ciphertext_bytes = MLKEM_INDCCA_CIPHERTEXTBYTES,
    .keypair = FOR_LEVEL(keypair_mlkem),
    .encapsulate = FOR_LEVEL(encapsulate_mlkem),
    .decapsulate = FOR_LEVEL(decapsulate_mlkem),
};
