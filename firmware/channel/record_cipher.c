#include "record_cipher.h"

#include <string.h>

#include "mbedtls/chachapoly.h"

#define NONCE_BYTES 12

static void begin(struct record_cipher *cipher, mbedtls_chachapoly_context *aead,
                  uint8_t nonce[NONCE_BYTES])
{
    memcpy(nonce, cipher->secret.iv, NONCE_BYTES);
    for (unsigned i = 0; i < sizeof cipher->number; i++)
        nonce[NONCE_BYTES - 1 - i] ^= (uint8_t)(cipher->number >> (8 * i));
    cipher->number++;
    mbedtls_chachapoly_init(aead);
    mbedtls_chachapoly_setkey(aead, cipher->secret.key);
}

void record_seal(struct record_cipher *cipher, uint8_t *frame, const uint8_t *plaintext,
                 size_t length)
{
    mbedtls_chachapoly_context aead;
    uint8_t nonce[NONCE_BYTES];
    uint8_t *body = frame + WIRE_HEADER_BYTES;
    begin(cipher, &aead, nonce);
    wire_set_header(frame, WIRE_RECORD, length + RECORD_TAG_BYTES);
    mbedtls_chachapoly_encrypt_and_tag(&aead, length, nonce, frame, WIRE_HEADER_BYTES, plaintext,
                                       body, body + length);
    mbedtls_chachapoly_free(&aead);
}

enum refusal record_open(struct record_cipher *cipher, uint8_t *frame)
{
    if (frame[0] != WIRE_RECORD)
        return REFUSAL_UNEXPECTED;
    if (wire_body_bytes(frame) <= RECORD_TAG_BYTES || wire_bytes(frame) > RECORD_FRAME_BYTES)
        return REFUSAL_MALFORMED;
    mbedtls_chachapoly_context aead;
    uint8_t nonce[NONCE_BYTES];
    uint8_t *body = frame + WIRE_HEADER_BYTES;
    size_t length = wire_body_bytes(frame) - RECORD_TAG_BYTES;
    begin(cipher, &aead, nonce);
    int status = mbedtls_chachapoly_auth_decrypt(&aead, length, nonce, frame, WIRE_HEADER_BYTES,
                                                 body + length, body, body);
    mbedtls_chachapoly_free(&aead);
    return status == 0 ? REFUSAL_NONE : REFUSAL_BAD_RECORD;
}
