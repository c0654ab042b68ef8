/* A KEM in the shape of a signature scheme, so that libraries/probe.c can measure its stack. */
#include <string.h>

#include "further.h"

static uint8_t sent[KEM_SECRET_BYTES], recovered[KEM_SECRET_BYTES];
static const uint8_t *own_public_key, *own_secret_key;

static bool keypair(uint8_t *public_key, uint8_t *secret_key, const uint8_t seed[SCHEME_SEED_BYTES])
{
    static uint8_t long_seed[KEM_SEED_BYTES];
    own_public_key = public_key;
    own_secret_key = secret_key;
    return PROBED_KEM.keypair(public_key, secret_key, memcpy(long_seed, seed, SCHEME_SEED_BYTES));
}

static bool encapsulate(uint8_t *ciphertext, const struct signed_data *data,
                        const uint8_t *secret_key, const uint8_t random[SCHEME_SEED_BYTES])
{
    (void)data, (void)secret_key;
    return PROBED_KEM.encapsulate(ciphertext, sent, own_public_key, random);
}

static bool decapsulate(const uint8_t *ciphertext, const struct signed_data *data,
                        const uint8_t *public_key)
{
    (void)data, (void)public_key;
    return PROBED_KEM.decapsulate(recovered, ciphertext, own_secret_key) &&
           memcmp(sent, recovered, sizeof sent) == 0;
}

const struct scheme scheme_kem = {.keypair = keypair, .sign = encapsulate, .verify = decapsulate};
