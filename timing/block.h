/*
 * A translated block: instructions that run in a straight line, decoded once.
 *
 * What an instruction costs also depends on values: its data address, a divisor, whether its
 * condition held. The translated code writes those into an array of probes, which is read when the
 * block has run.
 */
#ifndef TIMING_BLOCK_H
#define TIMING_BLOCK_H

#include "pipeline.h"

enum {
    /* So that its lines, with those that are fetched ahead, make one `line_run`. */
    MAX_BLOCK_INSTRUCTIONS = (MAX_RUN_LINES - 2) * LINE_BYTES / 4,
    PROBE_GROUP = 4,
    MAX_PROBES = 3 * MAX_BLOCK_INSTRUCTIONS + PROBE_GROUP,
    NO_PROBE = UINT16_MAX,
};

typedef uint32_t probe_group __attribute__((vector_size(4 * PROBE_GROUP), may_alias));

enum {
    NO_BASE
};

/* Addresses with the same base differ by their offsets, in every run of the block. */
struct address_form {
    uint32_t base;
    uint32_t offset;
};

/* Accesses near one base share two probes, their lowest and their highest address. */
enum sharing {
    SHARES_NOTHING,
    WRITES_SHARED,
    READS_SHARED
};

struct probe_slots {
    /* Indices into the probes. */
    uint16_t executed; /* 1 if the condition held, else 0 */
    uint16_t value; /* the first address, the dividend and then the divisor, or a raised priority */
    uint16_t sharing;
    uint16_t above_lowest;
    uint16_t below_highest;
};

/* At most this many cycles, and this many reads of the flash with their wait states. */
struct cycle_bound {
    uint16_t cycles;
    uint16_t flash_reads;
};

/* How the fetch unit comes to a block, which decides the first flash line that it enters. */
enum arrival {
    IN_SEQUENCE,
    BY_BRANCH,
    OWING_A_LINE,
    ARRIVALS
};

struct block {
    uint32_t address;
    uint32_t end;
    uint16_t count;
    uint16_t flash_load_count;
    bool always_branches;
    bool may_branch;
    bool branches_to_end;
    bool moves_stack;
    bool waits_for_flash;
    uint16_t probe_count;
    bool uses_fpu;
    uint8_t clock_phase_mask; /* the bits of the time that its APB accesses depend on */
    struct cycle_bound bound; /* until its last instruction starts */
    /* The outcomes hold for as long as the configuration and the probes' masked bits stay. */
    uint64_t outcomes_config;
    uint64_t outcomes_hash;
    struct memo_entry
        *likely_memo; /* where its last run was remembered, for the host to prefetch */
    struct probe_check {
        probe_group mask;
        probe_group seen;
    } *checks;
    struct line_run line_runs[ARRIVALS][2]; /* and by whether a branch leads on */
    struct outcome *outcomes;
    uint16_t *flash_loads; /* the instructions whose outcome is a read from flash */
    struct probe_slots *slots;
    struct instruction *instructions;
    struct {
        uint16_t failures;
        uint16_t looks_to_decline;
    } spin; /* as the head of a loop: see spin/spin.c */
    /* For coverage.h: how many more runs each instruction has had than the one before. */
    uint64_t *run_steps;
    uint64_t times_taken;
    uint64_t identity;
    struct block *next_in_table;
};

struct block_table {
    struct block *buckets[4096];
};

/* Returns the block with exactly these instructions. Rewritten code thus gets a new one. */
struct block *block_find_or_add(struct block_table *table, const struct instruction *instructions,
                                const struct address_form *forms, unsigned count);

void block_table_free(struct block_table *table);

/* Works out the outcomes of instructions `from` to `to` - 1, and their hash. */
void block_read_probes(struct block *block, const struct config *config, const uint32_t *probes,
                       unsigned from, unsigned to);

/* The first address that an instruction has accessed. */
static inline uint32_t probed_address(const uint32_t *probes, const struct probe_slots *slots)
{
    return probes[slots->value] + slots->above_lowest;
}

static inline bool block_probes_changed(const struct block *block, const uint32_t *probes)
{
    const struct probe_check *check = block->checks;
    probe_group changed = {0};
    uint32_t last_changed = 0;
    unsigned at = 0;

    if (!block->probe_count)
        return false;
    for (; at + PROBE_GROUP < block->probe_count; at += PROBE_GROUP, check++)
        changed |= (*(const probe_group *)&probes[at] ^ check->seen) & check->mask;
    /* The host has only just stored these, and would stall on one wide load of them. */
#pragma GCC unroll 4
    for (unsigned i = 0; i < PROBE_GROUP; i++)
        last_changed |=
            (((const volatile uint32_t *)probes)[at + i] ^ check->seen[i]) & check->mask[i];
    return last_changed | changed[0] | changed[1] | changed[2] | changed[3];
}

/* The index of the instruction at `address` from `from` on, or the count if there is none. */
unsigned block_index_of(const struct block *block, uint32_t address, unsigned from);

#endif
