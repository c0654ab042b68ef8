/* The names by which PQClean calls SHAKE. Its own version would need a heap. */
#pragma once

#include "shake.h"

typedef struct shake shake256incctx;
#define shake256_inc_init(state) shake_init(state, SHAKE256_RATE)
#define shake256_inc_absorb shake_absorb
#define shake256_inc_finalize shake_finalize
#define shake256_inc_squeeze(output, length, state) shake_squeeze(state, output, length)
#define shake256_inc_ctx_release shake_wipe

#define shake256 shake256_digest
