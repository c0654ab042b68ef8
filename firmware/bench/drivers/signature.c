/* Key generation, then signing and verification at each payload size. */
#include "bench.h"
#include "schemes.h"

extern const struct scheme BENCH_SUBJECT;

static uint8_t *public_key, *secret_key, *signature, *message;
static uint8_t seed[SCHEME_SEED_BYTES];
static struct signed_data data;

static bool generate(void)
{
    return BENCH_SUBJECT.keypair(public_key, secret_key, seed);
}

static bool sign(void)
{
    return BENCH_SUBJECT.sign(signature, &data, secret_key, seed);
}

static bool verify(void)
{
    return BENCH_SUBJECT.verify(signature, &data, public_key);
}

void bench_setup(void)
{
    size_t longest = 0;
    for (unsigned i = 0; i < bench_settings.payload_count; i++) {
        size_t length = bench_settings.payloads_bytes[i];
        longest = length > longest ? length : longest;
    }
    public_key = bench_buffer("public_key", BENCH_SUBJECT.public_key_bytes);
    secret_key = bench_buffer("secret_key", BENCH_SUBJECT.secret_key_bytes);
    signature = bench_buffer("signature", BENCH_SUBJECT.signature_bytes);
    data.bytes = message = bench_buffer("message", longest);
}

void bench_iteration(void)
{
    bench_random(seed, sizeof seed);
    bench_sample("keygen", NO_PAYLOAD, generate, public_key, BENCH_SUBJECT.public_key_bytes);
    for (unsigned i = 0; i < bench_settings.payload_count; i++) {
        data.length = bench_settings.payloads_bytes[i];
        bench_select_stream(1 + data.length);
        bench_random(message, data.length);
        bench_random(seed, sizeof seed);
        bench_sample("sign", (int)data.length, sign, signature, BENCH_SUBJECT.signature_bytes);
        bench_sample("verify", (int)data.length, verify, NULL, 0);
    }
}
