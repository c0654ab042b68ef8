/*
 * Which flash lines the ART accelerator holds (RM0090 section 3.5.2). That follows from the order
 * of the accesses alone, so it is kept apart from when they happen.
 */
#ifndef TIMING_ACCELERATOR_H
#define TIMING_ACCELERATOR_H

#include "config.h"

enum {
    LINE_BYTES = 16,
    FLASH_LINES = 1024 * 1024 / LINE_BYTES,
    INSTRUCTION_CACHE_LINES = 64,
    DATA_CACHE_LINES = 8,
};

/* Where a fetch that enters a line finds it, and whether it starts a prefetch of the next. */
enum line_source {
    LINE_HELD,
    LINE_PREFETCHED,
    LINE_MISSED,
    LINE_SOURCE_MASK = 3,
    LINE_STARTS_PREFETCH = 4,
};

struct accelerator {
    uint32_t current_line;
    uint32_t prefetched_line;
    uint32_t data_lines[DATA_CACHE_LINES]; /* the most recently used first */
    /* The instruction cache: a ring of slots in order of use. Slot 0 joins its ends. */
    struct {
        uint16_t line;
        uint8_t newer;
        uint8_t older;
    } slots[INSTRUCTION_CACHE_LINES + 1];
    uint8_t slot_of_line[FLASH_LINES];
};

void accelerator_clear_instructions(struct accelerator *accelerator);
void accelerator_clear_data(struct accelerator *accelerator);

/* Moves the fetch unit to the line at `address`, and returns a `line_source`. */
unsigned accelerator_fetch(struct accelerator *accelerator, const struct config *config,
                           uint32_t address);

/* Puts the line at `address` in the instruction cache. */
void accelerator_keep(struct accelerator *accelerator, uint32_t address);

/* Reads `size_bytes` of data, and returns how many lines had to come from the flash. */
unsigned accelerator_load(struct accelerator *accelerator, const struct config *config,
                          uint32_t address, unsigned size_bytes);

#endif
