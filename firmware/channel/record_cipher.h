/* One direction of an established channel: ChaCha20-Poly1305, with the record's number as nonce. */
#pragma once

#include "wire.h"

#define RECORD_TAG_BYTES 16
/* A whole record fits one AT+CIPSEND. */
#define RECORD_FRAME_BYTES 2048
#define RECORD_MAX_PLAINTEXT_BYTES (RECORD_FRAME_BYTES - WIRE_HEADER_BYTES - RECORD_TAG_BYTES)

struct record_cipher {
    struct {
        uint8_t key[32];
        uint8_t iv[12];
    } secret;
    uint64_t number;
};

/* Writes a frame that holds 1 to RECORD_MAX_PLAINTEXT_BYTES. */
void record_seal(struct record_cipher *cipher, uint8_t *frame, const uint8_t *plaintext,
                 size_t length);
/* Decrypts a frame's body in place. The plaintext is RECORD_TAG_BYTES shorter than the body. */
enum refusal record_open(struct record_cipher *cipher, uint8_t *frame);
