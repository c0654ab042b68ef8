/* A PQClean signature scheme as one of ours. This file is compiled once per parameter set, with
 * PQCLEAN_PREFIX set to the start of its symbols and SCHEME_SYMBOL to its name in further.h. */

#include <api.h>

#include "further.h"
#include "randombytes.h"

#define PASTE(first, second) first##second
#define JOIN(first, second) PASTE(first, second)
#define PQCLEAN(name) JOIN(PQCLEAN_PREFIX, name)

static void begin_stream(struct shake *stream, const uint8_t seed[SCHEME_SEED_BYTES])
{
    shake_init(stream, SHAKE256_RATE);
    shake_absorb(stream, seed, SCHEME_SEED_BYTES);
    pqclean_random_stream = stream;
}

static void end_stream(struct shake *stream)
{
    pqclean_random_stream = NULL;
    shake_wipe(stream);
}

static bool keypair(uint8_t *public_key, uint8_t *secret_key, const uint8_t seed[SCHEME_SEED_BYTES])
{
    struct shake stream;
    begin_stream(&stream, seed);
    shake_finalize(&stream);
    int status = PQCLEAN(crypto_sign_keypair)(public_key, secret_key);
    end_stream(&stream);
    return status == 0;
}

static bool sign(uint8_t *signature, const struct signed_data *data, const uint8_t *secret_key,
                 const uint8_t random[SCHEME_SEED_BYTES])
{
    /* Hedged: even if `random` repeats, Falcon never samples twice for one hashed message. */
    struct shake stream;
    begin_stream(&stream, random);
    shake_absorb(&stream, secret_key, PQCLEAN(CRYPTO_SECRETKEYBYTES));
    shake_absorb(&stream, data->bytes, data->length);
    shake_finalize(&stream);
    size_t length;
    int status =
        PQCLEAN(crypto_sign_signature)(signature, &length, data->bytes, data->length, secret_key);
    end_stream(&stream);
    return status == 0;
}

static bool verify(const uint8_t *signature, const struct signed_data *data,
                   const uint8_t *public_key)
{
    return PQCLEAN(crypto_sign_verify)(signature, PQCLEAN(CRYPTO_BYTES), data->bytes, data->length,
                                       public_key) == 0;
}

#define VERIFYING_PART                                                                             \
    .implementation = "pqclean", .public_key_bytes = PQCLEAN(CRYPTO_PUBLICKEYBYTES),               \
    .secret_key_bytes = PQCLEAN(CRYPTO_SECRETKEYBYTES), .signature_bytes = PQCLEAN(CRYPTO_BYTES),  \
    .verify = verify

const struct scheme SCHEME_SYMBOL = {VERIFYING_PART, .keypair = keypair, .sign = sign};
const struct scheme JOIN(SCHEME_SYMBOL, _verifier) = {VERIFYING_PART};
