/* Times instructions that have run: the model's hot path. */
#include "calls/calls.h"
#include "coverage.h"
#include "hash.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))

/* A memo key is a sum of hashes. Small facts are multiplied by these. */
static const uint64_t BRANCH_TAKEN_HASH = 0x9E3779B97F4A7C15, BUFFERS_HASH = 0xD6E8FEB86659FD93,
                      CLOCK_PHASE_HASH = 0xBF58476D1CE4E5B9;

/* The lines that the fetch unit enters while the instructions run. */
static struct line_run lines_of(const struct block *block, unsigned from, unsigned to,
                                enum arrival arrival, bool taken)
{
    const struct instruction *last = &block->instructions[to - 1];
    uint32_t start = block->instructions[from].address;
    uint32_t tail = queue_tail_address(taken ? last->address : end_of(last));

    if (!block->waits_for_flash)
        return (struct line_run){0};
    if (arrival == BY_BRANCH && to - from == 1 && cuts_fill_short(last, taken))
        tail -= 4;
    if (arrival != BY_BRANCH)
        start = queue_tail_address(start) + (arrival == IN_SEQUENCE ? LINE_BYTES : 0);
    return line_run_between(start, tail);
}

static __attribute__((noinline)) void read_outcomes(struct timing_model *model, struct block *block,
                                                    unsigned from, unsigned to)
{
    const struct config *config = &model->config;
    bool waits = flash_wait_states(config) && region_of(config, block->address) == REGION_FLASH;

    if (waits != block->waits_for_flash) {
        block->waits_for_flash = waits;
        accelerator_log_held_runs(&model->accelerator);
        for (int i = 0; i < 2 * ARRIVALS; i++)
            block->line_runs[i / 2][i % 2] = lines_of(block, 0, block->count, i / 2, i % 2);
    }
    block_read_probes(block, config, model->probes, from, to);
    block->outcomes_hash += model->config_hash;
    block->outcomes_config = to - from == block->count ? model->config_hash : 0;
}

static __attribute__((noinline)) uint64_t load_from_flash(struct timing_model *model,
                                                          struct block *block)
{
    uint64_t hash = 0;

    for (unsigned i = 0; i < block->flash_load_count; i++) {
        unsigned at = block->flash_loads[i];
        const struct instruction *load = &block->instructions[at];
        uint32_t address = probed_address(model->probes, &block->slots[at]);

        if (RARELY(model->config.watches_flash))
            flash_watch_read(&model->flash_watch, &model->config, address,
                             load->access_bytes * load->transfers);
        unsigned misses = accelerator_load(&model->accelerator, &model->config, address,
                                           load->access_bytes * load->transfers);

        block->outcomes[at].flash_misses = misses;
        if (misses)
            hash = hash_add(hash, at << 8 | misses);
    }
    return hash;
}

static __attribute__((noinline)) void compute(struct timing_model *model, struct memo_entry *entry,
                                              uint64_t key, struct segment segment,
                                              struct line_walk lines, bool waits_for_flash)
{
    struct memo_entry result = {.key = key, .state = model->last->state};

    /* The segment may be timed again, from the same state. */
    if (entry == model->last) {
        model->displaced = *entry;
        model->last = &model->displaced;
    }
    segment.lines = waits_for_flash ? &lines : NULL;
    if (segment.stalls)
        memset(segment.stalls, 0, REASONS * sizeof *segment.stalls);
    pipeline_run(&result.state, &model->config, &segment, result.cycles);
    result.missed_lines = lines.missed;
    result.entered_lines = lines.next;
    result.prefetched_line = lines.prefetched;
    for (int cause = 0; cause < CAUSES; cause++)
        result.total_cycles += result.cycles[cause];
    memo_entry_seal(&result);
    *entry = result;
}

/* A key has two slots. Returns the one that holds it, or else one to put it in. */
INLINE struct memo_entry *memo_slot(struct timing_model *model, uint64_t key)
{
    unsigned first = key % MEMO_ENTRIES, second = (key >> 32) % MEMO_ENTRIES;

    if (!RARELY(model->memo[first].key != key))
        return &model->memo[first];
    if (model->memo[second].key == key)
        return &model->memo[second];
    return &model->memo[model->memo[first].key && model->memo_misses++ % 2 ? second : first];
}

enum extent {
    WHOLE_BLOCK,
    PART_OF_BLOCK,
    SINGLE_STEP
};

INLINE uint64_t hash_of(struct line_walk walk)
{
    return hash_add(0, walk.cached) +
           (2 * walk.prefetched + walk.starts_in_current_line) * BUFFERS_HASH;
}

/*
 * Whether a line misses depends on time, and a miss may evict a later line. So the misses are
 * guessed, until the pipeline bears them out. Each try gets at least one more line right.
 */
static __attribute__((noinline)) struct memo_entry *
time_segment(struct timing_model *model, const struct block *block, const struct segment *segment,
             struct line_run *lines, uint64_t key_without_lines, enum extent extent)
{
    struct line_walk walk = {0};
    struct memo_entry *entry;

    for (;; lines->missed = entry->missed_lines) {
        if (lines->count)
            walk = accelerator_foresee(&model->accelerator, &model->config, lines);
        uint64_t key = key_without_lines + (lines->count ? hash_of(walk) : 0);

        entry = extent == SINGLE_STEP ? &model->unremembered : memo_slot(model, key);
        if (extent == SINGLE_STEP || RARELY(entry->key != key))
            compute(model, entry, key, *segment, walk, block->waits_for_flash);
        if (!RARELY(entry->missed_lines != lines->missed))
            break;
    }
    if (lines->count)
        accelerator_pass(&model->accelerator, lines, extent == WHOLE_BLOCK, walk.cached,
                         entry->entered_lines, entry->prefetched_line);
    return entry;
}

/* The usual case: a whole block that is remembered, and misses no line. Otherwise null. */
INLINE struct memo_entry *recall(struct timing_model *model, struct block *block,
                                 struct line_run *lines, uint64_t key)
{
    struct accelerator *art = &model->accelerator;

    if (lines->count) {
        if (lines->epoch != art->epoch || lines->missed)
            return NULL;
        key += hash_of(accelerator_foresee(art, &model->config, lines));
    }
    struct memo_entry *entry = block->likely_memo;
    if (RARELY(!entry) || (entry->key != key && (entry = memo_slot(model, key))->key != key) ||
        RARELY(entry->missed_lines))
        return NULL;
    if (lines->count)
        accelerator_pass(art, lines, true, lines->cached, entry->entered_lines,
                         entry->prefetched_line);
    return entry;
}

INLINE void retire(struct timing_model *model, struct block *block, unsigned from, unsigned to,
                   uint32_t next_address, enum extent extent)
{
    bool ends_block = extent == WHOLE_BLOCK || to == block->count;
    bool taken =
        ends_block && (block->always_branches | (block->may_branch & (next_address != block->end)));
    bool is_accounted = extent == SINGLE_STEP && model->ledger.is_open;
    enum arrival arrival = model->last->next_arrival;

    if (RARELY(block->branches_to_end) && ends_block)
        taken = model->probes[block->slots[to - 1].executed] & 1;
    if (extent != WHOLE_BLOCK || RARELY(block->outcomes_config != model->config_hash) ||
        RARELY(block_probes_changed(block, model->probes)))
        read_outcomes(model, block, from, to);
    uint64_t key = block->outcomes_hash + model->last->state_hash + (taken ? BRANCH_TAKEN_HASH : 0);
    unsigned clock_phase = model->cycles & block->clock_phase_mask;
    key += clock_phase * CLOCK_PHASE_HASH;
    if (block->flash_load_count)
        key += load_from_flash(model, block);

    struct line_run part, *lines = &block->line_runs[arrival][taken];
    if (extent != WHOLE_BLOCK) {
        part = lines_of(block, from, to, arrival, taken);
        lines = &part;
    }
    struct memo_entry *entry = extent == WHOLE_BLOCK ? recall(model, block, lines, key) : NULL;
    if (!entry)
        entry = time_segment(
            model, block,
            &(struct segment){&block->instructions[from], &block->outcomes[from], to - from, taken,
                              clock_phase, .stalls = is_accounted ? model->ledger.stalls : NULL},
            lines, key, extent);
    model->last = block->likely_memo = entry;
    model->latest = &block->instructions[to - 1];
    model->cycles += entry->total_cycles;
    model->instructions += to - from;
    model->next_address = taken        ? next_address
                          : ends_block ? block->end
                                       : block->instructions[to].address;
    if (RARELY(model->covering))
        coverage_add(block, from, to, taken, 1);
    if (is_accounted)
        ledger_note_instruction(&model->ledger, model->latest, block->outcomes[from].skipped,
                                entry->total_cycles);
    if (RARELY(model->calls))
        calls_ran(model->calls, block, from, to, entry->cycles);
}

static bool is_stepwise(const struct timing_model *model)
{
    return model->is_stepwise | model->tracing;
}

__attribute__((noinline)) void model_retire(struct timing_model *model, struct block *block,
                                            unsigned from, unsigned to, uint32_t next_address)
{
    if (!is_stepwise(model) && from < to)
        retire(model, block, from, to, next_address, PART_OF_BLOCK);
    else
        for (; from < to; from++)
            retire(model, block, from, from + 1, next_address, SINGLE_STEP);
}

INLINE void retire_rest(struct timing_model *model, struct block *block, uint32_t next_address)
{
    if (!RARELY(model->retired | is_stepwise(model)))
        retire(model, block, 0, block->count, next_address, WHOLE_BLOCK);
    else if (model->retired < block->count)
        model_retire(model, block, model->retired, block->count, next_address);
}

void model_retire_running(struct timing_model *model)
{
    struct block *block = model->running;

    if (model->retired == block->count)
        return;
    /* Where a load of the PC leads is not known yet, only that it does not fall through. */
    retire_rest(model, block, 0);
    model->retired = block->count;
}

void model_finish_block(struct timing_model *model, uint32_t next_address)
{
    struct block *block = model->running;

    if (RARELY(!block))
        return;
    model->running = NULL;
    retire_rest(model, block, next_address);
}
