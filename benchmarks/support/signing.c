/* Signs the same few messages for ever, at 168 MHz. */
#include "board.h"
#include "schemes.h"

static uint8_t public_key[1312], secret_key[2560], signature[2420];
static uint8_t seed[SCHEME_SEED_BYTES], message[50];

int main(void)
{
    const struct signed_data data = {message, sizeof message, NULL, 0};

    clock_start(BOARD_MAX_CLOCK_HZ);
    scheme_mldsa44.keypair(public_key, secret_key, seed);
    for (;;) {
        message[0] = (message[0] + 1) % 8;
        scheme_mldsa44.sign(signature, &data, secret_key, seed);
    }
}
