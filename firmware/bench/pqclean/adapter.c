/* PQClean's ML-DSA as a scheme, and the little C library that it asks for. */
#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "fips202.h"
#include "randombytes.h"
#include "schemes.h"

#define JOIN(first, second) first##second
#define EXPAND_AND_JOIN(first, second) JOIN(first, second)
#define API(name) EXPAND_AND_JOIN(PREFIX, name)

/* Key generation and signing each draw one seed. */
static const uint8_t *next_seed;

int randombytes(uint8_t *output, size_t length)
{
    memcpy(output, next_seed, length);
    return 0;
}

/* PQClean takes its SHAKE states from the heap, one at a time. */
static uint64_t state[PQC_SHAKEINCCTX_BYTES / sizeof(uint64_t)];
static bool state_is_taken;

void *malloc(size_t length)
{
    if (state_is_taken || length > sizeof state) {
        return NULL;
    }
    state_is_taken = true;
    return state;
}

void free(void *memory)
{
    (void)memory;
    state_is_taken = false;
}

void exit(int status)
{
    (void)status;
    __builtin_trap();
}

static bool keypair(uint8_t *public_key, uint8_t *secret_key, const uint8_t seed[SCHEME_SEED_BYTES])
{
    next_seed = seed;
    return API(crypto_sign_keypair)(public_key, secret_key) == 0;
}

static bool sign(uint8_t *signature, const struct signed_data *data, const uint8_t *secret_key,
                 const uint8_t random[SCHEME_SEED_BYTES])
{
    size_t length;
    next_seed = random;
    return API(crypto_sign_signature_ctx)(signature, &length, data->bytes, data->length,
                                          data->context, data->context_length, secret_key) == 0;
}

static bool verify(const uint8_t *signature, const struct signed_data *data,
                   const uint8_t *public_key)
{
    return API(crypto_sign_verify_ctx)(signature, API(CRYPTO_BYTES), data->bytes, data->length,
                                       data->context, data->context_length, public_key) == 0;
}

const struct scheme scheme_pqclean = {
    .implementation = "pqclean",
    .public_key_bytes = API(CRYPTO_PUBLICKEYBYTES),
    .secret_key_bytes = API(CRYPTO_SECRETKEYBYTES),
    .signature_bytes = API(CRYPTO_BYTES),
    .keypair = keypair,
    .sign = sign,
    .verify = verify,
};
