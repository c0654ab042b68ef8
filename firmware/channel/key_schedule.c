#include "key_schedule.h"

#include "mbedtls/hkdf.h"
#include "wipe.h"

#define LABEL(side, purpose)                                                                       \
    ((side) == SIDE_CLIENT ? "pqrig 1 client " purpose : "pqrig 1 broker " purpose)

/* Mbed TLS's HMAC allocates a hash state and its pads, and frees both before it returns. The build
 * sends those calls here, so that deriving a key cannot fail. One handshake runs at a time. */
static _Alignas(8) uint8_t hmac_memory[2][128];
static unsigned hmac_blocks_taken;
_Static_assert(sizeof(mbedtls_sha256_context) <= sizeof hmac_memory[0], "the state must fit");

void *hmac_calloc(size_t count, size_t size)
{
    return memset(hmac_memory[hmac_blocks_taken++], 0, count * size);
}

void hmac_free(void *block)
{
    (void)block;
    hmac_blocks_taken--;
}

static const mbedtls_md_info_t *sha256(void)
{
    return mbedtls_md_info_from_type(MBEDTLS_MD_SHA256);
}

static void hash_transcript(const struct key_schedule *schedule, uint8_t hash[SHA256_BYTES])
{
    mbedtls_sha256_context copy = schedule->transcript;
    mbedtls_sha256_finish_ret(&copy, hash);
}

static size_t label_hash(const struct key_schedule *schedule, const char *label,
                         uint8_t output[LABELLED_HASH_BYTES])
{
    size_t label_bytes = strlen(label);
    memcpy(output, label, label_bytes);
    hash_transcript(schedule, output + label_bytes);
    return label_bytes + SHA256_BYTES;
}

static void expand(const struct key_schedule *schedule, const void *info, size_t info_bytes,
                   void *output, size_t output_bytes)
{
    mbedtls_hkdf_expand(sha256(), schedule->pseudorandom_key, SHA256_BYTES, info, info_bytes,
                        output, output_bytes);
}

void schedule_begin(struct key_schedule *schedule)
{
    mbedtls_sha256_init(&schedule->transcript);
    mbedtls_sha256_starts_ret(&schedule->transcript, 0);
}

void schedule_add(struct key_schedule *schedule, const uint8_t *frame)
{
    mbedtls_sha256_update_ret(&schedule->transcript, frame, wire_bytes(frame));
}

void schedule_agree(struct key_schedule *schedule, const uint8_t *secrets, size_t length)
{
    uint8_t salt[SHA256_BYTES];
    hash_transcript(schedule, salt);
    mbedtls_hkdf_extract(sha256(), salt, sizeof salt, secrets, length, schedule->pseudorandom_key);
}

size_t schedule_to_sign(const struct key_schedule *schedule, enum side side,
                        uint8_t output[LABELLED_HASH_BYTES])
{
    return label_hash(schedule, LABEL(side, "signature"), output);
}

void schedule_finished(const struct key_schedule *schedule, enum side side,
                       uint8_t mac[SHA256_BYTES])
{
    const char *label = LABEL(side, "finished");
    uint8_t key[SHA256_BYTES];
    uint8_t hash[SHA256_BYTES];
    expand(schedule, label, strlen(label), key, sizeof key);
    hash_transcript(schedule, hash);
    mbedtls_md_hmac(sha256(), key, sizeof key, hash, sizeof hash, mac);
    wipe(key, sizeof key);
}

void schedule_record_cipher(const struct key_schedule *schedule, enum side side,
                            struct record_cipher *cipher)
{
    uint8_t info[LABELLED_HASH_BYTES];
    size_t info_bytes = label_hash(schedule, LABEL(side, "record"), info);
    expand(schedule, info, info_bytes, &cipher->secret, sizeof cipher->secret);
    cipher->number = 0;
}
