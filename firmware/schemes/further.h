/* ML-KEM, Falcon and SPHINCS+. Like ML-DSA, they keep their working data on the stack. */
#pragma once

#include "schemes.h"

#define KEM_SEED_BYTES 64
#define KEM_SECRET_BYTES 32

struct kem {
    const char *implementation;
    size_t public_key_bytes;
    size_t secret_key_bytes;
    size_t ciphertext_bytes;
    /* The seed is FIPS 203's d, then z. */
    bool (*keypair)(uint8_t *public_key, uint8_t *secret_key, const uint8_t seed[KEM_SEED_BYTES]);
    /* Fails if the key is not well formed. */
    bool (*encapsulate)(uint8_t *ciphertext, uint8_t secret[KEM_SECRET_BYTES],
                        const uint8_t *public_key, const uint8_t random[SCHEME_SEED_BYTES]);
    /* A changed ciphertext is no failure: it gives an unrelated secret. */
    bool (*decapsulate)(uint8_t secret[KEM_SECRET_BYTES], const uint8_t *ciphertext,
                        const uint8_t *secret_key);
};

extern const struct kem kem_mlkem512;
extern const struct kem kem_mlkem768;
extern const struct kem kem_mlkem1024;

/* Falcon with signatures padded to a fixed length. One operation runs at a time. */
extern const struct scheme scheme_falcon512;
extern const struct scheme scheme_falcon1024;
/* The same without `keypair` and `sign`, which are most of the code. */
extern const struct scheme scheme_falcon512_verifier;
extern const struct scheme scheme_falcon1024_verifier;

/* SPHINCS+ with SHAKE, in its simple form. One operation runs at a time. */
extern const struct scheme scheme_sphincs128f;
extern const struct scheme scheme_sphincs128s;
extern const struct scheme scheme_sphincs192s;
extern const struct scheme scheme_sphincs256s;
