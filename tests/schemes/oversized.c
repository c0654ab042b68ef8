/* A scheme whose key generation takes 38,000 bytes more stack than SRAM1 has. */
#include "schemes.h"

static bool keypair(uint8_t *public_key, uint8_t *secret_key, const uint8_t seed[SCHEME_SEED_BYTES])
{
    volatile uint8_t workspace[112 * 1024 + 38000];
    for (size_t i = 0; i < sizeof workspace; i++)
        workspace[i] = seed[0];
    *public_key = *secret_key = workspace[0];
    return true;
}

const struct scheme scheme_oversized = {
    .public_key_bytes = 1, .secret_key_bytes = 1, .keypair = keypair};
