#ifndef TIMING_HASH_H
#define TIMING_HASH_H

#include <stdint.h>
#include <string.h>

/* Keys are compared by hash alone: two in 2^64 collide. */
static inline uint64_t hash_add(uint64_t hash, uint64_t value)
{
    __uint128_t product = (__uint128_t)(hash ^ value ^ 0xA0761D6478BD642F) * 0x9E3779B97F4A7C15;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size_bytes)
{
    for (size_t at = 0; at < size_bytes; at += 8) {
        uint64_t word = 0;

        memcpy(&word, (const char *)data + at, size_bytes - at < 8 ? size_bytes - at : 8);
        hash = hash_add(hash, word);
    }
    return hash;
}

#endif
