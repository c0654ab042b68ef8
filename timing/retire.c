/* Times instructions that have run: the model's hot path. */
#include "calls/calls.h"
#include "hash.h"

enum {
    MAX_SEGMENT_LINES = 4 * MAX_BLOCK_INSTRUCTIONS / LINE_BYTES + 3
};

/* Takes the fetch unit through the lines that it enters, noting where it finds each. */
static inline uint64_t walk_lines(struct timing_model *model, uint32_t first, uint32_t tail,
                                  uint8_t *sources, uint64_t key)
{
    uint64_t packed = 1;

    for (uint32_t line = first & -LINE_BYTES; line <= tail; line += LINE_BYTES) {
        unsigned source = accelerator_fetch(&model->accelerator, &model->config, line);

        *sources++ = source;
        packed = packed << 3 | source;
        if (packed >> 60) {
            key = hash_add(key, packed);
            packed = 1;
        }
    }
    return hash_add(key, packed);
}

static inline uint64_t load_from_flash(struct timing_model *model, struct block *block,
                                       uint64_t key)
{
    for (unsigned i = 0; i < block->flash_load_count; i++) {
        unsigned at = block->flash_loads[i];
        const struct instruction *load = &block->instructions[at];
        unsigned misses = accelerator_load(&model->accelerator, &model->config,
                                           model->probes[block->slots[at].value],
                                           load->access_bytes * load->transfers);

        block->outcomes[at].flash_misses = misses;
        key = hash_add(key, misses);
    }
    return key;
}

static __attribute__((noinline)) void compute(struct timing_model *model, struct memo_entry *entry,
                                              const struct segment *segment, uint32_t tail)
{
    struct memo_entry result = {.state = model->last->state};
    bool prefetch_was_late = pipeline_run(&result.state, &model->config, segment, result.cycles);

    /* The other reading of RM0090: a prefetched line is kept only if the core had to wait for it.
     */
    if (prefetch_was_late && !model->config.rule.cache_keeps_prefetched_lines &&
        model->config.instruction_cache_on)
        accelerator_keep(&model->accelerator, tail);
    for (int cause = 0; cause < CAUSES; cause++)
        result.total_cycles += result.cycles[cause];
    result.state_hash = hash_bytes(0, &result.state, sizeof result.state);
    *entry = result;
}

static inline __attribute__((always_inline)) void retire(struct timing_model *model,
                                                         struct block *block, unsigned from,
                                                         unsigned to, uint32_t next_address,
                                                         bool remember)
{
    bool whole = from == 0 && to == block->count;
    bool taken = to == block->count &&
                 (block->always_branches || (block->may_branch && next_address != block->end));
    uint32_t start = from == 0 ? block->address : block->instructions[from].address;
    uint32_t end = to == block->count ? block->end : block->instructions[to].address;
    uint8_t sources[MAX_SEGMENT_LINES];
    uint32_t tail = 0;

    if (!whole || block->outcomes_config != model->config_hash ||
        block_probes_changed(block, model->probe_groups)) {
        block_read_probes(block, &model->config, model->probes, from, to);
        block->outcomes_config = whole ? model->config_hash : 0;
    }
    uint64_t key = block->outcomes_hash + model->config_hash + taken;
    if (flash_wait_states(&model->config)) {
        if (region_of(&model->config, start) == REGION_FLASH) {
            bool is_target = model->last->state.predecessor == AFTER_BRANCH;

            tail = queue_tail_address(taken ? block->instructions[to - 1].address : end);
            key = walk_lines(model, is_target ? start : queue_tail_address(start) + LINE_BYTES,
                             tail, sources, key);
        }
        key = load_from_flash(model, block, key);
    }
    key = hash_add(key, model->last->state_hash);

    struct memo_entry *entry = &model->memo[key % (sizeof model->memo / sizeof *model->memo)];
    if (!remember)
        entry = &model->unremembered;
    if (!remember || entry->key != key) {
        struct segment segment = {&block->instructions[from], &block->outcomes[from], to - from,
                                  taken, tail ? sources : NULL};

        compute(model, entry, &segment, tail);
        entry->key = key;
    }
    model->last = entry;
    model->cycles += entry->total_cycles;
    model->instructions += to - from;
    model->next_address = taken ? next_address : end;
    if (model->calls)
        calls_ran(model->calls, block, from, to, entry->cycles);
}

static bool is_stepwise(const struct timing_model *model)
{
    return model->config.stepwise || model->tracing ||
           !model->config.rule.cache_keeps_prefetched_lines;
}

void model_retire(struct timing_model *model, struct block *block, unsigned from, unsigned to,
                  uint32_t next_address)
{
    if (!is_stepwise(model) && from < to)
        retire(model, block, from, to, next_address, true);
    else
        for (; from < to; from++)
            retire(model, block, from, from + 1, next_address, false);
}

void model_finish_block(struct timing_model *model, uint32_t next_address)
{
    struct block *block = model->running;

    if (!block)
        return;
    model->running = NULL;
    if (model->retired == 0 && !is_stepwise(model))
        retire(model, block, 0, block->count, next_address, true);
    else
        model_retire(model, block, model->retired, block->count, next_address);
}
