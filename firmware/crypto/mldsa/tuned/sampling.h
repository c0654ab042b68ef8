/* Rejection sampling of the public matrix and of the secret vectors. */
#pragma once

#include "kernels.h"

#define RHO_BYTES 32

void mldsa_sample_matrix_entry(struct packed_polynomial *entry, const uint8_t rho[RHO_BYTES],
                               unsigned row, unsigned column);

/* Multiplies a row of the matrix with a transformed vector. The result is within 0.51 q for each
 * column and is not reduced, since the inverse NTT takes 8 q. */
void mldsa_multiply_row(int32_t result[COEFFICIENTS], const uint8_t rho[RHO_BYTES], unsigned row,
                        const int32_t *vector, unsigned columns, struct packed_polynomial *scratch);

/* FIPS 204's RejBoundedPoly on whole words of input. Returns how many coefficients it found. */
int mldsa_sample_eta_2(int32_t *polynomial, unsigned wanted, const uint8_t *bytes, unsigned length);
int mldsa_sample_eta_4(int32_t *polynomial, unsigned wanted, const uint8_t *bytes, unsigned length);
