/* Key generation, encapsulation and decapsulation. */
#include <string.h>

#include "bench.h"
#include "further.h"

extern const struct kem BENCH_SUBJECT;

static uint8_t *public_key, *secret_key, *ciphertext, *secret;
static uint8_t seed[KEM_SEED_BYTES];
static uint8_t recovered[KEM_SECRET_BYTES];

static bool generate(void)
{
    return BENCH_SUBJECT.keypair(public_key, secret_key, seed);
}

static bool encapsulate(void)
{
    return BENCH_SUBJECT.encapsulate(ciphertext, secret, public_key, seed);
}

static bool decapsulate(void)
{
    return BENCH_SUBJECT.decapsulate(recovered, ciphertext, secret_key);
}

void bench_setup(void)
{
    public_key = bench_buffer("public_key", BENCH_SUBJECT.public_key_bytes);
    secret_key = bench_buffer("secret_key", BENCH_SUBJECT.secret_key_bytes);
    ciphertext = bench_buffer("ciphertext", BENCH_SUBJECT.ciphertext_bytes);
    secret = bench_buffer("shared_secret", KEM_SECRET_BYTES);
}

void bench_iteration(void)
{
    bench_random(seed, sizeof seed);
    bench_sample("keygen", NO_PAYLOAD, generate, public_key, BENCH_SUBJECT.public_key_bytes);
    bench_random(seed, SCHEME_SEED_BYTES);
    bench_sample("encaps", NO_PAYLOAD, encapsulate, ciphertext, BENCH_SUBJECT.ciphertext_bytes);
    bench_sample("decaps", NO_PAYLOAD, decapsulate, recovered, sizeof recovered);
    if (memcmp(secret, recovered, sizeof recovered) != 0)
        bench_fail("the two secrets differ");
}
