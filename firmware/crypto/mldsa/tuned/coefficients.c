#include "coefficients.h"

#include "ranges.h"

void mldsa_make_positive(int32_t polynomial[COEFFICIENTS])
{
#pragma GCC unroll 8
    for (unsigned i = 0; i < COEFFICIENTS; i++)
        polynomial[i] = (int32_t)make_positive(polynomial[i]);
}

void mldsa_pack(struct packed_polynomial *packed, const int32_t polynomial[COEFFICIENTS])
{
    uint8_t *group = (uint8_t *)packed;

    for (const int32_t *end = polynomial + COEFFICIENTS; polynomial != end;
         group += GROUP_BYTES(24)) {
        uint32_t pending = 0;
        UNROLLED
        for (unsigned i = 0; i < GROUP_OF(24); i++) {
            int32_t value = *polynomial++;
            value -= ((value + (1 << 22)) >> 23) * MODULUS;
            write_field(group, 24, i, make_positive(value), &pending);
        }
    }
}

bool mldsa_reaches_bound(const int32_t polynomial[COEFFICIENTS], int32_t bound)
{
    int32_t any_outside = 0;

#pragma GCC unroll 8
    for (unsigned i = 0; i < COEFFICIENTS; i++)
        any_outside |= outside(polynomial[i], 1 - bound, bound - 1);
    return (uint32_t)any_outside >> 31;
}

void mldsa_unpack_mask_17(int32_t polynomial[COEFFICIENTS], const uint8_t *packed)
{
    unpack_polynomial(polynomial, packed, 18, 1 << 17);
}

void mldsa_unpack_mask_19(int32_t polynomial[COEFFICIENTS], const uint8_t *packed)
{
    unpack_polynomial(polynomial, packed, 20, 1 << 19);
}

INLINE void use_hints(int32_t *restrict polynomial, const int32_t *restrict hints,
                      uint32_t intervals)
{
    const int32_t gamma2 = (MODULUS - 1) / (2 * intervals);

#pragma GCC unroll 4
    for (unsigned i = 0; i < COEFFICIENTS; i++) {
        uint32_t raised = make_positive(polynomial[i] + gamma2 - MODULUS);
        uint32_t high = high_bits(raised, RECIPROCAL_OF_TWICE(gamma2));

        if (__builtin_expect(hints[i], 0))
            high = (high + (raised > (2 * high + 1) * gamma2 ? 1 : intervals - 1)) % intervals;
        polynomial[i] = (int32_t)high;
    }
}

void mldsa_use_hints_32(int32_t polynomial[COEFFICIENTS], const int32_t hints[COEFFICIENTS])
{
    use_hints(polynomial, hints, 16);
}

void mldsa_use_hints_88(int32_t polynomial[COEFFICIENTS], const int32_t hints[COEFFICIENTS])
{
    use_hints(polynomial, hints, 44);
}
