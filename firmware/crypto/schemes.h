/* Signature schemes and the MAC, behind one interface. They keep their working data on the stack.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCHEME_SEED_BYTES 32

struct signed_data {
    const uint8_t *bytes;
    size_t length;
    /* FIPS 204's context string. The other schemes have none. */
    const uint8_t *context;
    size_t context_length;
};

struct scheme {
    const char *implementation;
    size_t public_key_bytes;
    size_t secret_key_bytes;
    size_t signature_bytes;
    bool (*keypair)(uint8_t *public_key, uint8_t *secret_key,
                    const uint8_t seed[SCHEME_SEED_BYTES]);
    /* Hedged: safe even if `random` repeats. */
    bool (*sign)(uint8_t *signature, const struct signed_data *data, const uint8_t *secret_key,
                 const uint8_t random[SCHEME_SEED_BYTES]);
    bool (*verify)(const uint8_t *signature, const struct signed_data *data,
                   const uint8_t *public_key);
    /* Optional, else 0: signing with all that depends on the key alone done beforehand. An
     * expanded key is secret, aligned to 4 bytes, and valid only for the build that made it. */
    size_t expanded_key_bytes;
    void (*expand)(void *expanded_key, const uint8_t *secret_key);
    bool (*sign_expanded)(uint8_t *signature, const struct signed_data *data,
                          const void *expanded_key, const uint8_t random[SCHEME_SEED_BYTES]);
};

extern const struct scheme scheme_mldsa44;
extern const struct scheme scheme_mldsa65;
extern const struct scheme scheme_mldsa87;
extern const struct scheme scheme_ecdsa_p256;
/* Its "public" key is the secret key. */
extern const struct scheme scheme_hmac_sha256;
