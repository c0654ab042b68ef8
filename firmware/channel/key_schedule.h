/* The handshake's transcript, and all that is derived from it with HKDF-SHA-256. */
#pragma once

#include "mbedtls/sha256.h"
#include "record_cipher.h"
#include "sha256.h"

/* The longest label, and a hash. */
#define LABELLED_HASH_BYTES (24 + SHA256_BYTES)

enum side {
    SIDE_CLIENT,
    SIDE_BROKER
};

struct key_schedule {
    mbedtls_sha256_context transcript;
    uint8_t pseudorandom_key[SHA256_BYTES];
};

void schedule_begin(struct key_schedule *schedule);
void schedule_add(struct key_schedule *schedule, const uint8_t *frame);
/* Takes the encapsulated secrets, once the key exchange is in the transcript. */
void schedule_agree(struct key_schedule *schedule, const uint8_t *secrets, size_t length);

/* Each of these covers the transcript so far. The first returns its length. */
size_t schedule_to_sign(const struct key_schedule *schedule, enum side side,
                        uint8_t output[LABELLED_HASH_BYTES]);
void schedule_finished(const struct key_schedule *schedule, enum side side,
                       uint8_t mac[SHA256_BYTES]);
void schedule_record_cipher(const struct key_schedule *schedule, enum side side,
                            struct record_cipher *cipher);
