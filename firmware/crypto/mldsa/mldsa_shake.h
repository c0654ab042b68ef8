/* The names by which mldsa-native calls SHAKE. */
#pragma once

#include "shake.h"

typedef struct shake mld_shake128ctx;
#define mld_shake128_init(shake) shake_init(shake, SHAKE128_RATE)
#define mld_shake128_absorb shake_absorb
#define mld_shake128_finalize shake_finalize
#define mld_shake128_squeeze(output, length, shake) shake_squeeze(shake, output, length)
#define mld_shake128_release shake_wipe

typedef struct shake mld_shake256ctx;
#define mld_shake256_init(shake) shake_init(shake, SHAKE256_RATE)
#define mld_shake256_absorb shake_absorb
#define mld_shake256_finalize shake_finalize
#define mld_shake256_squeeze(output, length, shake) shake_squeeze(shake, output, length)
#define mld_shake256_release shake_wipe

#define mld_shake256 shake256_digest
