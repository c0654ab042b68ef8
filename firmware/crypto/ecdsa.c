/* ECDSA with P-256 and SHA-256. A public key is x then y, and a signature r then s. */
#include "schemes.h"
#include "sha256.h"
#include "shake.h"
#include "uECC.h"
#include "wipe.h"

#define SCALAR_BYTES 32

/* micro-ecc's generator takes no argument, so one signature is made at a time. */
static struct shake *nonce_stream;

static int draw_nonce(uint8_t *output, unsigned length)
{
    shake_squeeze(nonce_stream, output, length);
    return 1;
}

static bool ecdsa_keypair(uint8_t *public_key, uint8_t *secret_key,
                          const uint8_t seed[SCHEME_SEED_BYTES])
{
    memcpy(secret_key, seed, SCALAR_BYTES);
    return uECC_compute_public_key(secret_key, public_key, uECC_secp256r1());
}

static bool ecdsa_sign(uint8_t *signature, const struct signed_data *data,
                       const uint8_t *secret_key, const uint8_t random[SCHEME_SEED_BYTES])
{
    uint8_t digest[SHA256_BYTES];
    sha256_digest(digest, data->bytes, data->length);

    /* As in ML-DSA's hedged signing, the nonce depends on the key and the message as well. */
    struct shake stream;
    shake_init(&stream, SHAKE256_RATE);
    shake_absorb(&stream, secret_key, SCALAR_BYTES);
    shake_absorb(&stream, random, SCHEME_SEED_BYTES);
    shake_absorb(&stream, digest, sizeof digest);
    shake_finalize(&stream);
    nonce_stream = &stream;
    uECC_set_rng(draw_nonce);
    bool done = uECC_sign(secret_key, digest, sizeof digest, signature, uECC_secp256r1());
    uECC_set_rng(NULL);
    nonce_stream = NULL;
    wipe(&stream, sizeof stream);
    return done;
}

static bool ecdsa_verify(const uint8_t *signature, const struct signed_data *data,
                         const uint8_t *public_key)
{
    uint8_t digest[SHA256_BYTES];
    sha256_digest(digest, data->bytes, data->length);
    return uECC_valid_public_key(public_key, uECC_secp256r1()) &&
           uECC_verify(public_key, digest, sizeof digest, signature, uECC_secp256r1());
}

const struct scheme scheme_ecdsa_p256 = {
    .implementation = "micro-ecc",
    .public_key_bytes = 2 * SCALAR_BYTES,
    .secret_key_bytes = SCALAR_BYTES,
    .signature_bytes = 2 * SCALAR_BYTES,
    .keypair = ecdsa_keypair,
    .sign = ecdsa_sign,
    .verify = ecdsa_verify,
};
