#include "deadline.h"

enum {
    /* Parts that start and end at multiples of this recur, so the memo has them. */
    PART_INSTRUCTIONS = 16,
    LONGEST_OPERATION_CYCLES = 15, /* a division, or waiting for the FPU's */
    UNALIGNED_TRANSFERS = 2,
};

/* What earlier instructions may have left to wait for: a store to a slow bus, and the flash. */
static const struct cycle_bound LEFT_OVER = {.cycles = 56, .flash_reads = 4};

/* An instruction that reaches a peripheral ends its block, so this one reaches only memory. */
static void add_instruction(struct cycle_bound *bound, const struct instruction *instruction)
{
    /* One cycle to execute, and up to two for each word that is fetched from RAM. */
    bound->cycles += 1 + instruction->size_bytes / 2;
    /* Entering a line may wait for a useless prefetch, and then for its own read. */
    if (instruction->address / LINE_BYTES != end_of(instruction) / LINE_BYTES)
        bound->flash_reads += 2;
    if (accesses_memory(instruction)) {
        unsigned size_bytes = instruction->transfers * instruction->access_bytes;

        /* Besides its transfers: its address, the write buffer, and joining another slave. */
        bound->cycles += instruction->transfers + UNALIGNED_TRANSFERS + 3;
        if (!is_store(instruction) && instruction->address_reads != SP)
            bound->flash_reads += size_bytes / LINE_BYTES + 2;
    } else if (instruction->kind == KIND_DIVIDE || instruction->kind == KIND_FP_DIVIDE) {
        bound->cycles += LONGEST_OPERATION_CYCLES;
    } else if (instruction->kind > KIND_IT) {
        bound->cycles += 3;
    }
}

struct cycle_bound bound_before_last(const struct instruction *instructions, unsigned count)
{
    struct cycle_bound bound = count > 1 ? LEFT_OVER : (struct cycle_bound){0};

    for (unsigned i = 0; i + 1 < count; i++)
        add_instruction(&bound, &instructions[i]);
    return bound;
}

static bool saves_fp_context(const struct timing_model *model, unsigned at)
{
    return model->fp_context_unsaved &&
           model->running->instructions[at].traits & TRAIT_FLOATING_POINT;
}

bool model_step_to(struct timing_model *model, unsigned at)
{
    struct block *block = model->running;
    struct cycle_bound bound = LEFT_OVER;

    model_retire(model, block, model->retired, at, 0);
    model->retired = at;
    if (model->cycles >= model->deadline)
        return false;
    if (saves_fp_context(model, at))
        model_save_fp_context(model);
    do
        add_instruction(&bound, &block->instructions[at++]);
    while (at < block->count && at % PART_INSTRUCTIONS && !model->config.stepwise &&
           model->cycles + cycles_in(model, bound) < model->deadline &&
           !saves_fp_context(model, at));
    model->next_step = at;
    return true;
}
