/* Joins one model to one copy of Renode's translator. renode/Core/CycleModel.cs calls this. */
#ifndef TIMING_ATTACH_H
#define TIMING_ATTACH_H

#include "model.h"

struct attachment;

enum access_origin {
    ORIGIN_EXCEPTION_FRAME,
    ORIGIN_INSTRUCTION,
    ORIGIN_REST_OF_INSTRUCTION,
    ORIGIN_FETCH,
    /* No access, but a usage fault. */
    ORIGIN_UNALIGNED,
    ORIGIN_DIVISION_BY_ZERO,
};

/* Called for every access outside plain memory, once its instruction has been counted. */
typedef uint64_t bus_access(uint32_t address, uint64_t value, uint32_t size_bytes, int is_write,
                            enum access_origin origin);

/* Returns null, and the name in `missing`, if the library lacks something. */
TIMING_API struct attachment *timing_attach(void *library, bus_access *access,
                                            const char **missing);
TIMING_API void timing_detach(struct attachment *attachment);
TIMING_API struct timing_model *timing_model_of(struct attachment *attachment);

/* Call on the thread that is about to run the translator. */
TIMING_API void timing_begin_run(struct attachment *attachment);

/*
 * Call during a read that has no side effect, and whose value stays until the deadline or another
 * access. A loop that polls it then runs without leaving native code. A counter gives as `step`
 * what each cycle adds to it, and is asked again when it would wrap.
 */
TIMING_API void timing_mark_read_repeatable(struct attachment *attachment, int step);

/* Takes SCB_CCR. */
TIMING_API void timing_set_traps(struct attachment *attachment, uint32_t configuration);

struct bus_read {
    uint64_t cycles;
    uint32_t address;
};

enum {
    RECENT_READS = 32
};

/* The last reads outside plain memory, in no order. They tell what a stuck firmware is polling. */
TIMING_API const struct bus_read *timing_recent_reads(const struct attachment *attachment);

#endif
