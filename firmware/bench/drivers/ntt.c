/* One transform of ML-DSA, in place, on coefficients from 0 to q - 1. */
#include "bench.h"
#include "mldsa/tuned/kernels.h"

void BENCH_SUBJECT(int32_t polynomial[COEFFICIENTS]);

static int32_t *input, *output;

static bool transform(void)
{
    BENCH_SUBJECT(output);
    return true;
}

void bench_setup(void)
{
    input = (int32_t *)bench_buffer("input", 4 * COEFFICIENTS);
    output = (int32_t *)bench_buffer("output", 4 * COEFFICIENTS);
}

void bench_iteration(void)
{
    bench_random(input, 4 * COEFFICIENTS);
    for (unsigned i = 0; i < COEFFICIENTS; i++)
        output[i] = input[i] = (uint32_t)input[i] % MODULUS;
    bench_sample("transform", NO_PAYLOAD, transform, output, 4 * COEFFICIENTS);
}
