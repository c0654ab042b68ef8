/* The Cortex-M4 back end, under the names by which mldsa-native calls it. Its native/api.h has the
 * contracts. */
#pragma once

#include "coefficients.h"
#include "kernels.h"
#include "sampling.h"

#define MLD_USE_NATIVE_NTT
#define MLD_USE_NATIVE_INTT
#define MLD_USE_NATIVE_POINTWISE_MONTGOMERY
#define MLD_USE_NATIVE_REJ_UNIFORM_ETA2
#define MLD_USE_NATIVE_REJ_UNIFORM_ETA4
#define MLD_USE_NATIVE_POLY_CADDQ
#define MLD_USE_NATIVE_POLY_CHKNORM
#define MLD_USE_NATIVE_POLY_USE_HINT_32
#define MLD_USE_NATIVE_POLY_USE_HINT_88
#define MLD_USE_NATIVE_POLYZ_UNPACK_17
#define MLD_USE_NATIVE_POLYZ_UNPACK_19

#include <native/api.h>

#define ALWAYS_SUCCEEDS(hook, parameters, call)                                                    \
    static MLD_INLINE int hook parameters                                                          \
    {                                                                                              \
        call;                                                                                      \
        return MLD_NATIVE_FUNC_SUCCESS;                                                            \
    }

ALWAYS_SUCCEEDS(mld_ntt_native, (int32_t a[MLDSA_N]), mldsa_ntt(a))
ALWAYS_SUCCEEDS(mld_intt_native, (int32_t a[MLDSA_N]), mldsa_inverse_ntt(a))
ALWAYS_SUCCEEDS(mld_poly_pointwise_montgomery_native,
                (int32_t a[MLDSA_N], const int32_t b[MLDSA_N]), mldsa_multiply(a, b))
ALWAYS_SUCCEEDS(mld_poly_caddq_native, (int32_t a[MLDSA_N]), mldsa_make_positive(a))
ALWAYS_SUCCEEDS(mld_poly_use_hint_32_native, (int32_t *a, const int32_t *h),
                mldsa_use_hints_32(a, h))
ALWAYS_SUCCEEDS(mld_poly_use_hint_88_native, (int32_t *a, const int32_t *h),
                mldsa_use_hints_88(a, h))
ALWAYS_SUCCEEDS(mld_polyz_unpack_17_native, (int32_t *a, const uint8_t *packed),
                mldsa_unpack_mask_17(a, packed))
ALWAYS_SUCCEEDS(mld_polyz_unpack_19_native, (int32_t *a, const uint8_t *packed),
                mldsa_unpack_mask_19(a, packed))

static MLD_INLINE int mld_poly_chknorm_native(const int32_t *a, int32_t bound)
{
    return mldsa_reaches_bound(a, bound);
}

static MLD_INLINE int mld_rej_uniform_eta2_native(int32_t *a, unsigned wanted, const uint8_t *bytes,
                                                  unsigned length)
{
    return length % 4 ? MLD_NATIVE_FUNC_FALLBACK : mldsa_sample_eta_2(a, wanted, bytes, length);
}

static MLD_INLINE int mld_rej_uniform_eta4_native(int32_t *a, unsigned wanted, const uint8_t *bytes,
                                                  unsigned length)
{
    return length % 4 ? MLD_NATIVE_FUNC_FALLBACK : mldsa_sample_eta_4(a, wanted, bytes, length);
}
