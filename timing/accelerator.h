/*
 * Which flash lines the ART accelerator holds (RM0090 section 3.5.2).
 *
 * The instruction cache is a log of uses: a line is cached while its last use is not before the
 * horizon. A loop that misses nothing is not logged turn by turn: only the order of its last turn
 * matters, and only at the next miss.
 */
#ifndef TIMING_ACCELERATOR_H
#define TIMING_ACCELERATOR_H

#include "config.h"

#define NO_LINE UINT32_MAX

enum {
    LINE_BYTES = 16,
    FLASH_LINES = MAX_FLASH_BYTES / LINE_BYTES,
    INSTRUCTION_CACHE_LINES = 64,
    DATA_CACHE_LINES = 8,
    LOG_LENGTH = 2048,
    MAX_UNLOGGED_RUNS = 128,
    MAX_RUN_LINES = 63,
    BEYOND_RUN = MAX_RUN_LINES + 1,
    NOTHING_PREFETCHED,
};

/* Consecutive lines that a block fetches. Bit n of a mask is for line `first` + n. */
struct line_run {
    uint64_t epoch;     /* in which `cached` was found */
    uint64_t cached;    /* with the line after the last */
    uint64_t missed;    /* last time, and so probably this time */
    uint64_t last_turn; /* 0 once it has been logged */
    uint32_t first;
    uint16_t count;
    uint16_t entered; /* in its last turn: the last line may have been left out */
};

/* The fetch unit's way through a run, whose lines are counted from 0. */
struct line_walk {
    uint64_t cached; /* by the time that each is reached */
    uint64_t missed; /* and therefore copied to the cache */
    uint8_t next;
    uint8_t prefetched; /* or BEYOND_RUN, or NOTHING_PREFETCHED */
    bool starts_in_current_line;
};

struct accelerator {
    uint64_t epoch; /* changes with the set of cached lines */
    uint64_t turn;
    uint32_t current_line;
    uint32_t prefetched_line;
    uint32_t data_lines[DATA_CACHE_LINES]; /* the most recently used first */
    bool last_load_missed;
    /* Positions in the log count on when it is compacted. */
    uint32_t log_start;
    uint32_t log_end;
    uint32_t horizon;
    uint32_t free_lines;
    uint32_t unlogged_count;
    struct line_run *unlogged[MAX_UNLOGGED_RUNS];
    uint32_t log[LOG_LENGTH];
    uint32_t last_use[FLASH_LINES + BEYOND_RUN];
};

/* All that an accelerator holds, in little room. */
struct accelerator_contents {
    uint32_t current_line;
    uint32_t prefetched_line;
    uint32_t data_lines[DATA_CACHE_LINES];
    bool last_load_missed;
    uint32_t count;
    uint32_t lines[INSTRUCTION_CACHE_LINES]; /* the oldest first */
};

void accelerator_save(struct accelerator *accelerator, struct accelerator_contents *contents);
void accelerator_restore(struct accelerator *accelerator,
                         const struct accelerator_contents *contents);

void accelerator_clear_instructions(struct accelerator *accelerator);
void accelerator_clear_data(struct accelerator *accelerator);

/* The lines from the one at `start` to the one at `last`; none if that comes before it. */
struct line_run line_run_between(uint32_t start, uint32_t last);

/* Afterwards it refers to no run. */
void accelerator_log_held_runs(struct accelerator *accelerator);

/* Brings `run->cached` up to date. */
void accelerator_look_up(const struct accelerator *accelerator, const struct config *config,
                         struct line_run *run);

/* Returns `run->cached` without the lines that `run->missed` evict before they are reached. */
uint64_t accelerator_survivors(struct accelerator *accelerator, const struct line_run *run);

/* What lies ahead of the fetch unit, if it will miss the lines in `run->missed`. */
static inline struct line_walk
accelerator_foresee(struct accelerator *art, const struct config *config, struct line_run *run)
{
    uint32_t prefetched = art->prefetched_line - run->first;

    if (run->epoch != art->epoch)
        accelerator_look_up(art, config, run);
    bool may_evict = run->missed && run->cached >> __builtin_ctzll(run->missed) > 1;
    return (struct line_walk){
        .cached = may_evict ? accelerator_survivors(art, run) : run->cached,
        .prefetched = prefetched <= run->count ? prefetched : BEYOND_RUN,
        .starts_in_current_line = art->current_line == run->first,
    };
}

/* Logs the use of these lines of the run, and makes room for those that are new. */
void accelerator_use(struct accelerator *accelerator, const struct line_run *run, uint64_t lines);

/* The fetch unit has been through the run. Only one that `lasts` may be logged later. */
static inline void accelerator_pass(struct accelerator *art, struct line_run *run, bool lasts,
                                    uint64_t cached, unsigned entered, unsigned prefetched)
{
    if (entered != run->entered && run->last_turn)
        accelerator_log_held_runs(art);
    run->entered = entered;
    if (entered)
        art->current_line = run->first + entered - 1;
    if (prefetched != BEYOND_RUN)
        art->prefetched_line = prefetched == NOTHING_PREFETCHED ? NO_LINE : run->first + prefetched;
    if (run->missed || !lasts || (!run->last_turn && art->unlogged_count == MAX_UNLOGGED_RUNS))
        return accelerator_use(art, run, (cached | run->missed) & ~(~0ull << entered));
    if (!cached)
        return;
    if (!run->last_turn)
        art->unlogged[art->unlogged_count++] = run;
    run->last_turn = ++art->turn;
}

/* Fetches one word and starts no prefetch. Returns whether that had to read the flash. */
bool accelerator_fetch_word(struct accelerator *accelerator, const struct config *config,
                            uint32_t address);

/* Reads `size_bytes` of data, and returns how many lines had to come from the flash. */
unsigned accelerator_load(struct accelerator *accelerator, const struct config *config,
                          uint32_t address, unsigned size_bytes);

#endif
