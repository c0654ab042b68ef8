/* A prebuilt library with pqm4's API, as a scheme. The build links this file with one level's
 * archives and then hides every symbol but SCHEME, so the names here and there clash with nothing.
 * It sets KEYPAIR, SIGN and VERIFY to the library's names, and the sizes. */
#include <string.h>

#include "schemes.h"
#include "wipe.h"

int KEYPAIR(uint8_t *public_key, uint8_t *secret_key);
int SIGN(uint8_t *signature, size_t *signature_bytes, const uint8_t *message, size_t message_bytes,
         const uint8_t *context, size_t context_bytes, const uint8_t *secret_key);
int VERIFY(const uint8_t *signature, size_t signature_bytes, const uint8_t *message,
           size_t message_bytes, const uint8_t *context, size_t context_bytes,
           const uint8_t *public_key);

/* FIPS 204 draws 32 bytes for a key pair and 32 for a signature. The caller has supplied them. */
static const uint8_t *supplied;
static size_t supplied_bytes;

int randombytes(uint8_t *output, size_t length)
{
    if (length > supplied_bytes)
        __builtin_trap();
    memcpy(output, supplied, length);
    supplied += length;
    supplied_bytes -= length;
    return 0;
}

int PQCLEAN_randombytes(uint8_t *output, size_t length) __attribute__((alias("randombytes")));

/* PQClean allocates its Keccak states, a few at a time. */
#define BLOCK_COUNT 4
#define BLOCK_BYTES 208

static _Alignas(8) uint8_t blocks[BLOCK_COUNT][BLOCK_BYTES];
static bool is_taken[BLOCK_COUNT];

void *malloc(size_t bytes)
{
    for (size_t i = 0; i < BLOCK_COUNT && bytes <= BLOCK_BYTES; i++) {
        if (!is_taken[i]) {
            is_taken[i] = true;
            return blocks[i];
        }
    }
    return NULL;
}

void free(void *block)
{
    if (!block)
        return;
    wipe(block, BLOCK_BYTES);
    is_taken[(uint8_t (*)[BLOCK_BYTES])block - blocks] = false;
}

_Noreturn void exit(int status)
{
    (void)status;
    __builtin_trap();
}

static void supply(const uint8_t *random)
{
    supplied = random;
    supplied_bytes = SCHEME_SEED_BYTES;
}

static bool library_keypair(uint8_t *public_key, uint8_t *secret_key,
                            const uint8_t seed[SCHEME_SEED_BYTES])
{
    supply(seed);
    return KEYPAIR(public_key, secret_key) == 0;
}

static bool library_sign(uint8_t *signature, const struct signed_data *data,
                         const uint8_t *secret_key, const uint8_t random[SCHEME_SEED_BYTES])
{
    size_t length = 0;
    supply(random);
    return SIGN(signature, &length, data->bytes, data->length, data->context, data->context_length,
                secret_key) == 0 &&
           length == SIGNATURE_BYTES;
}

static bool library_verify(const uint8_t *signature, const struct signed_data *data,
                           const uint8_t *public_key)
{
    return VERIFY(signature, SIGNATURE_BYTES, data->bytes, data->length, data->context,
                  data->context_length, public_key) == 0;
}

const struct scheme SCHEME = {
    .implementation = "library",
    .public_key_bytes = PUBLIC_KEY_BYTES,
    .secret_key_bytes = SECRET_KEY_BYTES,
    .signature_bytes = SIGNATURE_BYTES,
    .keypair = library_keypair,
    .sign = library_sign,
    .verify = library_verify,
};
