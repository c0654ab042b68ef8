/* Two usage faults that tlib lacks: unaligned accesses and division by zero. */
#ifndef TIMING_TRAPS_H
#define TIMING_TRAPS_H

#include "tlib/attach.h"
#include "tlib/translator.h"

struct traps {
    const struct translator *tlib;
    /* Raises the fault. */
    bus_access *access;
    struct timing_model *model;
    /* SCB_CCR, which enables the optional traps. */
    uint32_t configuration;
    struct slow_paths original;
};

/* The traps of the translator that this thread is running. */
extern __thread struct traps *running_traps;

/* Puts our checks in front of the translator's slow paths. Call before it translates anything. */
void traps_install(struct traps *traps);

/* Stand in for the translator's helpers of the same purpose. */
int32_t trapping_signed_divide(int32_t dividend, int32_t divisor);
uint32_t trapping_unsigned_divide(uint32_t dividend, uint32_t divisor);

#endif
