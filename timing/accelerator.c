#include "accelerator.h"

#include <string.h>

static uint32_t line_of(uint32_t address)
{
    return address / LINE_BYTES % FLASH_LINES;
}

struct line_run line_run_between(uint32_t start, uint32_t last)
{
    return (struct line_run){.first = line_of(start),
                             .count = last / LINE_BYTES + 1 - start / LINE_BYTES};
}

/* Drops the uses that later ones have outdated. */
static __attribute__((noinline)) void compact_log(struct accelerator *art)
{
    uint32_t count = 0;

    for (uint32_t at = art->horizon; at < art->log_end; at++) {
        uint32_t line = art->log[at - art->log_start];

        art->log[count] = line;
        count += art->last_use[line] == at;
    }
    if (art->log_end > INT32_MAX) {
        memset(art->last_use, 0, sizeof art->last_use);
        art->log_end = 1;
    }
    art->log_start = art->horizon = art->log_end;
    for (uint32_t i = 0; i < count; i++)
        art->last_use[art->log[i]] = art->log_end++;
}

static inline void make_room(struct accelerator *art, unsigned uses)
{
    if (art->log_end - art->log_start + uses > LOG_LENGTH)
        compact_log(art);
}

static inline bool is_cached(const struct accelerator *art, uint32_t line)
{
    return art->last_use[line] >= art->horizon;
}

static inline void log_use(struct accelerator *art, uint32_t line)
{
    art->log[art->log_end - art->log_start] = line;
    art->last_use[line] = art->log_end++;
}

/* Returns the position of the first use from `at` on that no later one has outdated. */
static inline uint32_t first_in_force(const struct accelerator *art, uint32_t at)
{
    while (at < art->log_end && art->last_use[art->log[at - art->log_start]] != at)
        at++;
    return at;
}

__attribute__((noinline)) void accelerator_log_held_runs(struct accelerator *art)
{
    struct line_run **runs = art->unlogged;

    for (uint32_t sorted = 1; sorted < art->unlogged_count; sorted++) {
        struct line_run *run = runs[sorted];
        uint32_t at = sorted;

        for (; at > 0 && runs[at - 1]->last_turn > run->last_turn; at--)
            runs[at] = runs[at - 1];
        runs[at] = run;
    }
    for (uint32_t i = 0; i < art->unlogged_count; i++) {
        make_room(art, runs[i]->count);
        for (uint32_t line = runs[i]->first; line < runs[i]->first + runs[i]->entered; line++) {
            if (is_cached(art, line))
                log_use(art, line);
        }
        runs[i]->last_turn = 0;
    }
    art->unlogged_count = 0;
}

void accelerator_clear_instructions(struct accelerator *art)
{
    accelerator_log_held_runs(art);
    art->current_line = art->prefetched_line = NO_LINE;
    art->log_start = art->horizon = ++art->log_end;
    art->free_lines = INSTRUCTION_CACHE_LINES;
    art->epoch++;
}

void accelerator_clear_data(struct accelerator *art)
{
    memset(art->data_lines, 0xFF, sizeof art->data_lines);
}

void accelerator_save(struct accelerator *art, struct accelerator_contents *contents)
{
    accelerator_log_held_runs(art);
    compact_log(art);
    contents->current_line = art->current_line;
    contents->prefetched_line = art->prefetched_line;
    contents->last_load_missed = art->last_load_missed;
    contents->count = art->log_end - art->log_start;
    memcpy(contents->data_lines, art->data_lines, sizeof art->data_lines);
    memcpy(contents->lines, art->log, contents->count * sizeof *art->log);
}

void accelerator_restore(struct accelerator *art, const struct accelerator_contents *contents)
{
    accelerator_clear_instructions(art);
    for (uint32_t i = 0; i < contents->count; i++)
        log_use(art, contents->lines[i]);
    art->free_lines -= contents->count;
    art->current_line = contents->current_line;
    art->prefetched_line = contents->prefetched_line;
    art->last_load_missed = contents->last_load_missed;
    memcpy(art->data_lines, contents->data_lines, sizeof art->data_lines);
}

__attribute__((noinline)) void accelerator_look_up(const struct accelerator *art,
                                                   const struct config *config,
                                                   struct line_run *run)
{
    const uint32_t *last_use = &art->last_use[run->first];
    uint32_t any_cached = 0;

    run->epoch = art->epoch;
    run->cached = 0;
    /* Code that is larger than the cache finds none, several lines at a time. */
    for (uint32_t i = 0; i <= run->count; i++)
        any_cached |= last_use[i] >= art->horizon;
    if (!any_cached || !caches_instructions(config))
        return;
    for (uint32_t i = 0; i <= run->count; i++)
        run->cached |= (uint64_t)(last_use[i] >= art->horizon) << i;
}

__attribute__((noinline)) uint64_t accelerator_survivors(struct accelerator *art,
                                                         const struct line_run *run)
{
    uint64_t cached = run->cached, missed = run->missed;
    uint32_t free_lines = art->free_lines;

    if (art->unlogged_count)
        accelerator_log_held_runs(art);
    for (uint32_t at = art->horizon; missed; missed &= missed - 1) {
        uint32_t reached = __builtin_ctzll(missed), victim;

        if (cached >> reached & 1)
            continue;
        if (free_lines) {
            free_lines--;
            continue;
        }
        /* The run's earlier lines have just been used. */
        do {
            if ((at = first_in_force(art, at)) == art->log_end)
                return cached;
            victim = art->log[at++ - art->log_start] - run->first;
        } while (victim < reached);
        if (victim <= run->count)
            cached &= ~(1ull << victim);
    }
    return cached;
}

__attribute__((noinline)) void accelerator_use(struct accelerator *art, const struct line_run *run,
                                               uint64_t lines)
{
    if (art->unlogged_count)
        accelerator_log_held_runs(art);
    make_room(art, run->count);

    uint32_t *log = &art->log[art->log_end - art->log_start], first = run->first;
    uint32_t end = art->log_end, horizon = art->horizon, new_lines = 0;
    for (; lines; lines &= lines - 1) {
        uint32_t line = *log++ = first + __builtin_ctzll(lines);

        new_lines += art->last_use[line] < horizon;
        art->last_use[line] = end++;
    }
    art->log_end = end;
    art->epoch += new_lines > 0;

    uint32_t fitting = new_lines < art->free_lines ? new_lines : art->free_lines;
    art->free_lines -= fitting;
    new_lines -= fitting;
    /* A log with no outdated use needs no search. */
    if (!art->free_lines && end - horizon == INSTRUCTION_CACHE_LINES + new_lines)
        horizon += new_lines;
    else
        for (; new_lines; new_lines--)
            horizon = first_in_force(art, horizon) + 1;
    art->horizon = horizon;
}

bool accelerator_fetch_word(struct accelerator *art, const struct config *config, uint32_t address)
{
    struct line_run run = line_run_between(address, address);
    bool is_buffered = run.first == art->current_line || run.first == art->prefetched_line;

    accelerator_look_up(art, config, &run);
    bool is_missed = !is_buffered && !(run.cached & 1);
    run.missed = is_missed && caches_instructions(config);
    accelerator_pass(art, &run, false, run.cached, 1, BEYOND_RUN);
    return is_missed;
}

unsigned accelerator_load(struct accelerator *art, const struct config *config, uint32_t address,
                          unsigned size_bytes)
{
    /* With the cache off, the data bus still has the line that it read last. */
    unsigned depth = config->data_cache_on && config->rule.data_cache ? DATA_CACHE_LINES : 1;
    unsigned lines = (address % LINE_BYTES + size_bytes + LINE_BYTES - 1) / LINE_BYTES;
    unsigned misses = 0;

    if (lines == 1 && art->data_lines[0] == line_of(address))
        return art->last_load_missed = false;
    for (; lines > 0; lines--, address += LINE_BYTES) {
        uint32_t line = line_of(address), moved = line;
        unsigned age = 0;

        do {
            uint32_t older = art->data_lines[age];
            art->data_lines[age] = moved;
            moved = older;
        } while (moved != line && ++age < depth);
        art->last_load_missed = moved != line;
        misses += art->last_load_missed;
    }
    return misses;
}
