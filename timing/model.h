/*
 * The cycle count of one STM32F407. It does no I/O and knows nothing of the emulator, which tells
 * it which blocks run and what interrupts them.
 *
 * A block is timed after it has run, when its probes and its successor are known, or in parts when
 * a peripheral needs the time in the middle. Timing each instruction would be too slow, so the
 * pipeline's results are remembered, keyed by everything that they depend on: the block, its
 * outcomes, what the flash accelerator held, and the state that the pipeline was in.
 */
#ifndef TIMING_MODEL_H
#define TIMING_MODEL_H

#include "block.h"
#include "flash_watch.h"
#include "hash.h"
#include "ledger.h"

#define TIMING_API __attribute__((visibility("default")))

enum {
    MEMO_ENTRIES = 8192
};

enum fp_stacking {
    STACKING_NONE,
    STACKING_LAZY,
    STACKING_IMMEDIATE
};

/* A hit reads only what comes before `cycles`, which lies in one cache line of the host. */
struct memo_entry {
    _Alignas(32) uint64_t key;
    uint64_t state_hash;
    uint64_t missed_lines; /* as in `line_walk`, at its end */
    uint32_t total_cycles;
    uint8_t prefetched_line; /* likewise */
    uint8_t entered_lines;   /* likewise */
    uint8_t next_arrival;
    uint16_t cycles[CAUSES];
    struct pipeline state;
};

static inline void memo_entry_seal(struct memo_entry *entry)
{
    entry->state_hash = hash_bytes(0, &entry->state, sizeof entry->state);
    entry->next_arrival = entry->state.predecessor == AFTER_BRANCH ? BY_BRANCH
                          : entry->state.owes_line                 ? OWING_A_LINE
                                                                   : IN_SEQUENCE;
}

struct timing_model {
    /* The emulator reads these three and writes the last. It stops at the deadline. */
    uint64_t cycles;
    uint64_t instructions;
    uint64_t deadline;

    struct block *running;
    unsigned retired;   /* of the running block */
    unsigned next_step; /* see model_step_to */
    uint32_t next_address;
    const struct memo_entry *last; /* holds the pipeline's state */
    uint64_t config_hash;
    struct config config;
    bool needs_attention; /* before the next block: see model_begin_block */
    bool returning;
    bool return_frame_is_extended;
    bool fp_context_unsaved;
    const struct instruction *latest;      /* null if anything else has taken cycles since */
    uint64_t interrupt_cycle, noted_cycle; /* when an interrupt came, and when that was said */
    unsigned suspended_cycles;             /* of an instruction that goes on after the handler */
    uint64_t idle_cycles;
    const uint32_t *registers;
    struct calls *calls; /* null unless calls are followed */
    bool tracing;
    struct flash_watch flash_watch;
    bool covering;
    bool is_stepwise; /* by a setting */
    struct ledger ledger;

    uint32_t priority_probe; /* which the running instruction sets if it raises the priority */
    _Alignas(probe_group) uint32_t probes[MAX_PROBES];
    struct memo_entry unremembered;
    struct memo_entry displaced; /* `last`, while its slot is being filled anew */
    struct accelerator accelerator;
    struct block_table blocks;
    unsigned memo_misses;
    struct memo_entry memo[MEMO_ENTRIES];
};

/* `registers` are the emulator's R0 to R15. The model must start out zeroed. */
void model_init(struct timing_model *model, const uint32_t *registers);

/* Times what is left of the running block, given where execution went on. */
void model_finish_block(struct timing_model *model, uint32_t next_address);

void model_begin_block(struct timing_model *model, struct block *block);

/* Times the running block, whose last instruction has begun, unless that was done. */
void model_retire_running(struct timing_model *model);

/* A handler's first floating-point instruction stacks what lazy stacking left. */
void model_save_fp_context(struct timing_model *model);

/* Times `from` to `to` - 1 of a block, in retire.c. */
void model_retire(struct timing_model *model, struct block *block, unsigned from, unsigned to,
                  uint32_t next_address);

/* Finishes the running block, when the emulator has left it. */
TIMING_API void timing_settle(struct timing_model *model);

/* Times the running block up to the instruction at the PC, which faults. */
void model_stop_at_pc(struct timing_model *model);

/* The instruction at the PC did not happen after all. Its cycles stay spent. */
TIMING_API void timing_abandon_block(struct timing_model *model);

/* Cycles in which the core sleeps, and cycles in which a peripheral holds it up. */
TIMING_API void timing_idle(struct timing_model *model, uint64_t cycles);
TIMING_API void timing_stall(struct timing_model *model, uint64_t cycles);

/* DMA has moved an item from or to this address, within the latest instruction. */
TIMING_API void timing_note_dma(struct timing_model *model, uint32_t address);

TIMING_API void timing_wake(struct timing_model *model);
TIMING_API void timing_reset(struct timing_model *model);

/* An interrupt came in this cycle, which may lie within the latest instruction. */
TIMING_API void timing_note_interrupt(struct timing_model *model, uint64_t cycle);
TIMING_API void timing_enter_exception(struct timing_model *model, uint32_t number,
                                       uint32_t vector_address, enum fp_stacking stacking);
TIMING_API void timing_return_from_exception(struct timing_model *model, int extended_frame);

/* One of the DWT's profiling counters. It runs on from any value while "count_events" is set. */
TIMING_API uint32_t timing_read_counter(const struct timing_model *model, enum counter counter);

/* The lines for annotating, with the free ones among them. */
TIMING_API const struct ledger_line *timing_ledger(const struct timing_model *model,
                                                   uint32_t *count);

TIMING_API void timing_watch_flash(struct timing_model *model, uint8_t *flags, uint32_t word_count);

/* See config.c and ledger.h for the names. Returns 0 if there is no such setting. */
TIMING_API int timing_configure(struct timing_model *model, const char *name, uint32_t value);

#endif
