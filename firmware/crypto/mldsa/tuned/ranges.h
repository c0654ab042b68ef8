/* Range checks and rounding, without branches or division. */
#pragma once

#include "fields.h"
#include "kernels.h"

/* Negative if the value is outside. No difference may overflow. */
INLINE int32_t outside(int32_t value, int32_t lowest, int32_t highest)
{
    return (value - lowest) | (highest - value);
}

/* From -q..q-1 to 0..q-1. */
INLINE uint32_t make_positive(int32_t value)
{
    return (uint32_t)(value + (MODULUS & value >> 31));
}

#define RECIPROCAL_OF_TWICE(gamma2) ((uint32_t)((1ull << 47) / (gamma2)))

/* FIPS 204's HighBits of r, given (r + gamma2) mod q, which removes its special case. The
 * reciprocal is rounded down, so that a multiple of 2 gamma2 counts to the interval below it. */
INLINE uint32_t high_bits(uint32_t raised, uint32_t reciprocal)
{
    return (uint32_t)(raised * (uint64_t)reciprocal >> 48);
}
