/* The bench harness. A driver in drivers/ says what is measured; the harness times each call with
 * DWT, finds its deepest stack and prints one line for it. No interrupt is ever taken. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BENCH_MAX_PAYLOADS 8
#define NO_PAYLOAD (-1)

/* pqrig writes these into the linked file. */
struct bench_settings {
    char header[256];
    uint64_t seed;
    uint32_t clock_hz;
    uint32_t iterations;
    uint32_t keys_in_ccm;
    uint32_t payload_count;
    uint32_t payloads_bytes[BENCH_MAX_PAYLOADS];
};

extern const struct bench_settings bench_settings;

/* The driver defines these two. */
void bench_setup(void);
void bench_iteration(void);

/* Returns memory that is never freed. pqrig reads it by its name after the run. */
uint8_t *bench_buffer(const char *name, size_t length);
/* Fills a buffer with test input that depends on the seed and the iteration. It is not secret. */
void bench_random(void *output, size_t length);
/* Moves to a stream of its own, so that a payload's input does not depend on the other payloads. */
void bench_select_stream(uint32_t stream);
/* Measures `run`, which returns false if it failed, and hashes the output that it wrote. */
void bench_sample(const char *operation, int payload_bytes, bool (*run)(void), const void *output,
                  size_t output_length);
_Noreturn void bench_fail(const char *what);
