/* One Keccak-f1600 on a bit-interleaved state. */
#include "keccak.h"

#include "bench.h"

void BENCH_SUBJECT(uint32_t state[KECCAK_STATE_WORDS]);

static uint32_t *state;

static bool permute(void)
{
    BENCH_SUBJECT(state);
    return true;
}

void bench_setup(void)
{
    state = (uint32_t *)bench_buffer("state", 4 * KECCAK_STATE_WORDS);
}

void bench_iteration(void)
{
    bench_random(state, 4 * KECCAK_STATE_WORDS);
    bench_sample("permute", NO_PAYLOAD, permute, state, 4 * KECCAK_STATE_WORDS);
}
