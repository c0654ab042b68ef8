/* The names by which mlkem-native calls SHAKE and SHA-3. */
#pragma once

#include "shake.h"

typedef struct shake mlk_shake128ctx;
#define mlk_shake128_init(state) shake_init(state, SHAKE128_RATE)
#define mlk_shake128_absorb_once(state, input, length)                                             \
    (shake_absorb(state, input, length), shake_finalize(state))
#define mlk_shake128_squeezeblocks(output, blocks, state)                                          \
    shake_squeeze(state, output, SHAKE128_RATE *(blocks))
#define mlk_shake128_release shake_wipe

#define mlk_shake256 shake256_digest
#define mlk_sha3_256(output, input, length) sha3_digest(output, 32, input, length)
#define mlk_sha3_512(output, input, length) sha3_digest(output, 64, input, length)
