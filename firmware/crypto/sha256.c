/* SHA-256, and HMAC (RFC 2104) with a 32-byte key. Mbed TLS's own HMAC would need a heap. */
#include "sha256.h"

#include "mbedtls/sha256.h"
#include "schemes.h"
#include "wipe.h"

#define BLOCK_BYTES 64
#define KEY_BYTES 32
#define INNER_PAD 0x36
#define OUTER_PAD 0x5C

void sha256_digest(uint8_t digest[SHA256_BYTES], const uint8_t *input, size_t length)
{
    mbedtls_sha256_ret(input, length, digest, 0);
}

static void keyed_hash(uint8_t *digest, const uint8_t *key, uint8_t pad, const uint8_t *input,
                       size_t length)
{
    uint8_t block[BLOCK_BYTES];
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        block[i] = pad ^ (i < KEY_BYTES ? key[i] : 0);
    mbedtls_sha256_context hash;
    mbedtls_sha256_init(&hash);
    mbedtls_sha256_starts_ret(&hash, 0);
    mbedtls_sha256_update_ret(&hash, block, sizeof block);
    mbedtls_sha256_update_ret(&hash, input, length);
    mbedtls_sha256_finish_ret(&hash, digest);
    mbedtls_sha256_free(&hash);
    wipe(block, sizeof block);
}

static bool hmac_keypair(uint8_t *public_key, uint8_t *secret_key,
                         const uint8_t seed[SCHEME_SEED_BYTES])
{
    memcpy(public_key, seed, KEY_BYTES);
    memcpy(secret_key, seed, KEY_BYTES);
    return true;
}

static void hmac(uint8_t *tag, const struct signed_data *data, const uint8_t *key)
{
    keyed_hash(tag, key, INNER_PAD, data->bytes, data->length);
    keyed_hash(tag, key, OUTER_PAD, tag, SHA256_BYTES);
}

static bool hmac_sign(uint8_t *tag, const struct signed_data *data, const uint8_t *key,
                      const uint8_t random[SCHEME_SEED_BYTES])
{
    (void)random;
    hmac(tag, data, key);
    return true;
}

static bool hmac_verify(const uint8_t *tag, const struct signed_data *data, const uint8_t *key)
{
    uint8_t expected[SHA256_BYTES];
    hmac(expected, data, key);
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < sizeof expected; i++)
        difference |= expected[i] ^ tag[i];
    wipe(expected, sizeof expected);
    return difference == 0;
}

const struct scheme scheme_hmac_sha256 = {
    .implementation = "mbedtls",
    .public_key_bytes = KEY_BYTES,
    .secret_key_bytes = KEY_BYTES,
    .signature_bytes = SHA256_BYTES,
    .keypair = hmac_keypair,
    .sign = hmac_sign,
    .verify = hmac_verify,
};
