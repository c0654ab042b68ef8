/*
 * The Cortex-M4's three stages and their buses, as the cycles in which things happen.
 *
 * A bus transfer has an address cycle and then a data cycle, which wait states lengthen; the next
 * address may go out in the last data cycle. A word requested in cycle t is decoded in t + 2 and
 * executes in t + 3. Loads and stores form their address in decode. Alignment penalties, branch
 * costs and overlapping loads all follow from that and from the three-word fetch queue.
 *
 * This is a pure function of its inputs, so its results can be remembered (model.h).
 */
#ifndef TIMING_PIPELINE_H
#define TIMING_PIPELINE_H

#include "accelerator.h"
#include "instruction.h"

enum cause {
    CAUSE_EXECUTION,
    CAUSE_MEMORY,
    CAUSE_BRANCH,
    CAUSE_FLASH,
    CAUSES
};

enum {
    QUEUE_WORDS = 3
};

/* What an instruction met when it ran. */
struct outcome {
    uint8_t region;
    uint8_t extra_cycles; /* of a division, an unaligned access or a raised priority */
    uint8_t flash_misses;
    bool skipped;
};

/* What the last instruction lets the next one do. */
enum predecessor {
    AFTER_OTHER,
    AFTER_NARROW_ALU,
    AFTER_LOAD,
    AFTER_SLOW_STORE,
    AFTER_BRANCH,
};

/* Between calls, times are relative to the cycle in which the execute stage is next free. */
struct pipeline {
    uint32_t fp_pending;
    uint32_t system_bus_taken; /* bit n: the address cycle n - SYSTEM_BUS_HISTORY */
    struct queued_word {
        int16_t presented;
        int16_t ready;
        int16_t flash_wait;
    } queue[QUEUE_WORDS];
    int16_t owed_request; /* see owes_line */
    int16_t next_presented;
    int16_t next_request;
    int16_t flash_free;
    int16_t prefetch_ready;
    int16_t entered;
    int16_t execute_free;
    int16_t data_bus_free;
    int16_t store_accepted; /* the bus takes a load's address */
    int16_t store_done;     /* a load waits for the write buffer to drain */
    int16_t fp_free;
    int16_t fp_ready;
    int16_t written_ready;
    uint16_t written;
    uint8_t predecessor;
    uint8_t data_region;
    uint8_t holds_decode;
    uint8_t data_cache_was_hit; /* by the last access */
    uint8_t data_bus_at_flash;  /* and not at CCM */
    uint8_t owes_line; /* a request that enters a line has been kept back: see fetch_consume_late */
    uint8_t target_is_unconfirmed; /* requested before its branch knew the condition */
};

/* Instructions that ran one after the other. */
struct segment {
    const struct instruction *instructions;
    const struct outcome *outcomes;
    unsigned count;
    bool branch_taken;
    unsigned clock_phase;    /* the cycle in which it begins, modulo an APB clock */
    struct line_walk *lines; /* null without wait states */
    /* Null, or where a single instruction's cycles after its first are written, by reason. */
    uint16_t *stalls;
};

struct passage {
    struct pipeline *pipeline;
    const struct config *config;
    enum region code_region;
    unsigned clock_phase;
    struct line_walk *lines;
    uint16_t *stalls;
};

/* Adds the segment's cycles to `cycles`. */
void pipeline_run(struct pipeline *pipeline, const struct config *config,
                  const struct segment *segment, uint16_t cycles[CAUSES]);

/* Lets cycles pass in which nothing executes. */
void pipeline_wait(struct pipeline *pipeline, uint64_t cycles);

/* Empties the queue, so that the next instruction, wherever it is, can execute without delay. */
void pipeline_redirect(struct pipeline *pipeline);

/* The fetch unit, in fetch.c. */
enum {
    SYSTEM_BUS_HISTORY = 8,
    FETCH_TO_EXECUTE = 3
};
void fetch_branch(struct pipeline *pipeline, int cycle, int leaves_decode);
void fetch_fill(struct passage *passage, const struct instruction *target, bool taken);
void fetch_consume(struct passage *passage, const struct instruction *instruction, int cycle);
void fetch_consume_late(struct passage *passage, const struct instruction *instruction, int cycle);
void fetch_owed_line(struct passage *passage, bool branches_early);
void fetch_speculate(struct passage *passage, int cycle);

/* The cycles before an access, and in each of its transfers, in bus_matrix.c. */
int bus_join(struct passage *passage, enum region region, int address_cycle);
int bus_wait_states(const struct config *config, enum region region);

/* Loads and stores, in load_store.c. */
int load_store_earliest(const struct passage *passage, const struct instruction *instruction,
                        const struct outcome *outcome);
int load_store_execute(struct passage *passage, const struct instruction *instruction,
                       const struct outcome *outcome);

static inline int later(int a, int b)
{
    return a > b ? a : b;
}

static inline int sooner(int a, int b)
{
    return a < b ? a : b;
}

/* Some of these cycles may turn out to be hidden: see settle_stalls. */
static inline void blame(const struct passage *passage, enum reason reason, int cycles)
{
    if (passage->stalls && cycles > 0)
        passage->stalls[reason] += cycles;
}

static inline int wait_for(const struct passage *passage, enum reason reason, int now, int cycle)
{
    blame(passage, reason, cycle - now);
    return later(now, cycle);
}

static inline uint32_t system_bus_slot(int cycle)
{
    unsigned bit = cycle + SYSTEM_BUS_HISTORY;

    return bit < 32 ? 1u << bit : 0;
}

/* Claims the system bus's first free address cycle from `cycle` on. */
static inline int take_system_bus(struct pipeline *p, int cycle)
{
    while (p->system_bus_taken & system_bus_slot(cycle))
        cycle++;
    p->system_bus_taken |= system_bus_slot(cycle);
    return cycle;
}

/* The last word in the queue when the instruction at `address` is at its head. */
static inline uint32_t queue_tail_address(uint32_t address)
{
    return (address & ~3u) + 4 * (QUEUE_WORDS - 1);
}

/* A target that is a taken branch itself is decoded before the queue's last word is requested. */
static inline bool cuts_fill_short(const struct instruction *target, bool taken)
{
    return taken && !(target->size_bytes == 4 && target->address & 2) &&
           (target->kind == KIND_BRANCH_IMMEDIATE || target->kind == KIND_BRANCH_LINK_REGISTER);
}

#endif
