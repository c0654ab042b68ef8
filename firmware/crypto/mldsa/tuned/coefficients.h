/* Passes over one polynomial that all levels share. */
#pragma once

#include <stdbool.h>

#include "kernels.h"

/* From -q..q-1 to 0..q-1. */
void mldsa_make_positive(int32_t polynomial[COEFFICIENTS]);
/* Takes coefficients up to 64 q. */
void mldsa_pack(struct packed_polynomial *packed, const int32_t polynomial[COEFFICIENTS]);
/* Whether any absolute value is `bound` or more. */
bool mldsa_reaches_bound(const int32_t polynomial[COEFFICIENTS], int32_t bound);

/* FIPS 204's BitUnpack for y and z, with gamma1 = 2^17 or 2^19. */
void mldsa_unpack_mask_17(int32_t polynomial[COEFFICIENTS], const uint8_t *packed);
void mldsa_unpack_mask_19(int32_t polynomial[COEFFICIENTS], const uint8_t *packed);

/* FIPS 204's UseHint on 0..q-1, with gamma2 = (q - 1) / 32 or / 88. All of it is public. */
void mldsa_use_hints_32(int32_t polynomial[COEFFICIENTS], const int32_t hints[COEFFICIENTS]);
void mldsa_use_hints_88(int32_t polynomial[COEFFICIENTS], const int32_t hints[COEFFICIENTS]);
