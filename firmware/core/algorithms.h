/* The ways to protect a message, and the classes of message. */
#pragma once

#include "bytes.h"
#include "schemes.h"

/* The levels of ML-DSA come first, from the lowest. */
enum algorithm {
    ALGORITHM_ML_DSA_44,
    ALGORITHM_ML_DSA_65,
    ALGORITHM_ML_DSA_87,
    ALGORITHM_ECDSA_P256,
    ALGORITHM_HMAC_SHA256,
    ALGORITHM_UNSIGNED,
    ALGORITHM_NONE,
};
#define LEVEL_COUNT 3
#define KEYED_ALGORITHM_COUNT ALGORITHM_UNSIGNED
/* All but the MAC have a key that can be announced. */
#define PUBLIC_KEY_ALGORITHM_COUNT ALGORITHM_HMAC_SHA256
#define MAX_SIGNATURE_BYTES 4627

enum criticality {
    CRITICALITY_LOW,
    CRITICALITY_MEDIUM,
    CRITICALITY_HIGH,
    CRITICALITY_CRITICAL,
    CRITICALITY_COUNT,
};

struct algorithm_info {
    const char *name;
    uint8_t wire_id;
    const struct scheme *scheme;
};

extern const struct algorithm_info algorithms[ALGORITHM_NONE];
extern const char *const criticality_names[CRITICALITY_COUNT];

/* The stack on which each operation runs. The build measures these. */
struct stack_needs {
    uint32_t keypair_bytes;
    uint32_t sign_bytes;
    uint32_t verify_bytes;
};
extern const struct stack_needs stack_needs[KEYED_ALGORITHM_COUNT];

/* Returns ALGORITHM_NONE for an unknown id. */
enum algorithm algorithm_of(uint8_t wire_id);

enum crypto_result {
    CRYPTO_OK,
    CRYPTO_FAILED,
    CRYPTO_NO_MEMORY,
};

/* Each runs in a workspace from the heap. */
enum crypto_result crypto_keypair(enum algorithm algorithm, uint8_t *public_key,
                                  uint8_t *secret_key);
enum crypto_result crypto_sign(enum algorithm algorithm, uint8_t *signature, struct span covered,
                               const uint8_t *secret_key);
enum crypto_result crypto_verify(enum algorithm algorithm, const uint8_t *signature,
                                 struct span covered, const uint8_t *public_key);
