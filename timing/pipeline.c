#include "pipeline.h"

/* Cycles for which the FPU takes no other instruction. The result needs one more. */
static int fpu_cycles(enum kind kind)
{
    return kind == KIND_FP_DIVIDE ? 14 : kind == KIND_FP_ACCUMULATE ? 3 : 1;
}

static bool is_absorbed(const struct passage *passage, const struct instruction *instruction,
                        bool skipped)
{
    enum predecessor predecessor = passage->pipeline->predecessor;

    return (instruction->kind == KIND_NOP || skipped) && passage->config->rule.nop_absorption &&
           (predecessor == AFTER_LOAD || predecessor == AFTER_SLOW_STORE);
}

/* The first cycle in which nothing but its fetch keeps the instruction from executing. */
static int earliest_execution(const struct passage *passage, const struct instruction *instruction,
                              const struct outcome *outcome, bool skipped)
{
    const struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    int earliest = p->execute_free - is_absorbed(passage, instruction, skipped);

    if (skipped)
        return earliest;
    if (accesses_memory(instruction))
        earliest = load_store_earliest(passage, instruction, outcome);
    if (instruction->kind == KIND_BARRIER)
        earliest = wait_for(passage, REASON_write_buffer, earliest, p->data_bus_free + 1);
    if (instruction->traits & TRAIT_FLOATING_POINT && config->rule.fpu_occupancy)
        earliest = wait_for(passage, REASON_fpu_occupancy, earliest, p->fp_free);
    if (!config->rule.fpu_result_latency)
        return earliest;
    if (instruction->fp_reads & p->fp_pending)
        return wait_for(passage, REASON_fpu_result_latency, earliest, p->fp_ready);
    if (instruction->kind == KIND_FP_ACCUMULATE && instruction->fp_writes & p->fp_pending)
        return wait_for(passage, REASON_fpu_result_latency, earliest,
                        p->fp_ready - config->rule.fpu_late_addend);
    return earliest;
}

static void execute_in_core(struct passage *passage, const struct instruction *instruction,
                            const struct outcome *outcome)
{
    struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    bool can_fold = instruction->size_bytes == 2 && instruction->kind <= KIND_NOP &&
                    !(instruction->writes & SP) && !(instruction->traits & TRAIT_ENDS_IT_BLOCK);

    p->execute_free = p->entered + 1;
    if (instruction->kind == KIND_DIVIDE && config->rule.divide)
        p->execute_free += outcome->extra_cycles;
    if (instruction->may_raise_priority && config->rule.raised_priority)
        p->execute_free += outcome->extra_cycles;
    if (instruction->kind == KIND_FP_MOVE_PAIR && config->rule.fpu_move_pair)
        p->execute_free++;
    if (instruction->kind >= KIND_FP_ARITHMETIC && instruction->kind <= KIND_FP_DIVIDE) {
        p->fp_free = p->entered + fpu_cycles(instruction->kind);
        p->fp_ready = p->fp_free + 1;
        p->fp_pending = instruction->fp_writes;
    }
    p->written_ready = p->execute_free + 1;
    p->predecessor = can_fold ? AFTER_NARROW_ALU : AFTER_OTHER;
}

static bool resolves_in_decode(const struct passage *passage, const struct instruction *instruction)
{
    if (!passage->config->rule.early_branch)
        return false;
    return instruction->kind == KIND_BRANCH_IMMEDIATE ||
           (instruction->kind == KIND_BRANCH_LINK_REGISTER && !(passage->pipeline->written & LR));
}

/* Whether the fetch unit expects the instruction to keep the next one in decode. */
static bool holds_next(const struct passage *passage, const struct instruction *instruction,
                       bool has_waited)
{
    return accesses_memory(instruction) || (instruction->traits & TRAIT_FLOATING_POINT &&
                                            !has_waited && passage->config->rule.fpu_holds_fetch);
}

/* An instruction that is held in decode frees its place in the queue only when it leaves. */
static void leave_queue(struct passage *passage, const struct instruction *instruction,
                        const struct outcome *outcome, bool held, int decoded)
{
    const struct config *config = passage->config;

    if (!held || !config->rule.held_fetch)
        fetch_consume(passage, instruction, decoded);
    else if (outcome->flash_misses || !config->rule.branch_before_refill)
        fetch_consume(passage, instruction, passage->pipeline->entered);
    else
        fetch_consume_late(passage, instruction, passage->pipeline->entered);
}

static void take_branch(struct passage *passage, const struct instruction *instruction, bool early,
                        int decoded)
{
    struct pipeline *p = passage->pipeline;
    int request = p->entered - early;

    if (accesses_memory(instruction))
        request = p->execute_free + (instruction->kind == KIND_TABLE_BRANCH);
    if (!passage->config->rule.branch_refill)
        request = p->execute_free - FETCH_TO_EXECUTE;
    fetch_branch(p, early && passage->config->rule.branch_refill ? decoded : request, request);
    p->target_is_unconfirmed = early && instruction->traits & TRAIT_CONDITIONAL;
    p->execute_free = request + FETCH_TO_EXECUTE;
    p->entered = p->execute_free - 1;
    p->written = 0;
}

static enum cause cause_of(const struct instruction *instruction, bool skipped)
{
    if (may_branch(instruction) && !accesses_memory(instruction))
        return CAUSE_BRANCH;
    return accesses_memory(instruction) && !skipped ? CAUSE_MEMORY : CAUSE_EXECUTION;
}

static enum reason own_reason(const struct instruction *instruction)
{
    switch (instruction->kind) {
    case KIND_DIVIDE:
        return REASON_divide;
    case KIND_SYSTEM:
        return instruction->may_raise_priority ? REASON_raised_priority : REASON_fetch_queue;
    case KIND_FP_MOVE_PAIR:
        return REASON_fpu_move_pair;
    case KIND_LOAD:
    case KIND_TABLE_BRANCH:
        return REASON_load_pipelining;
    case KIND_STORE:
        return instruction->traits & TRAIT_REGISTER_OFFSET ? REASON_register_offset_store
                                                           : REASON_write_buffer;
    case KIND_LOAD_MULTIPLE:
    case KIND_STORE_MULTIPLE:
        return REASON_multiple_transfer;
    default:
        return may_branch(instruction) ? REASON_branch_refill : REASON_fetch_queue;
    }
}

static void blame_fetch(const struct passage *passage, int cycles, int flash_wait, bool is_target)
{
    flash_wait = sooner(cycles, flash_wait);
    blame(passage, REASON_flash_wait_states, flash_wait);
    blame(passage,
          passage->code_region & ON_SYSTEM_BUS ? REASON_system_bus_fetch
          : is_target                          ? REASON_fetch_queue
                                               : REASON_held_fetch,
          cycles - flash_wait);
}

/* Drops what other work hid, and puts what is unexplained down to the instruction's own kind. */
static void settle_stalls(uint16_t stalls[REASONS], const struct instruction *instruction,
                          int cycles)
{
    for (int reason = 0; reason < REASONS; reason++) {
        stalls[reason] = sooner(stalls[reason], cycles);
        cycles -= stalls[reason];
    }
    stalls[own_reason(instruction)] += cycles;
}

static void step(struct passage *passage, const struct instruction *instruction,
                 const struct outcome *outcome, bool taken, uint16_t cycles[CAUSES])
{
    struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    bool is_target = p->predecessor == AFTER_BRANCH;
    bool skipped = outcome->skipped && config->rule.skipped_instruction;
    bool is_split = instruction->size_bytes == 4 && instruction->address & 2;
    bool early = resolves_in_decode(passage, instruction);
    int start = p->execute_free;

    if (is_target)
        fetch_fill(passage, instruction, taken);
    if (p->owes_line)
        fetch_owed_line(passage, taken && early && p->queue[1 + is_split].ready <= p->entered);
    struct queued_word word = p->queue[is_split];
    if (!config->rule.fetch_queue)
        word.ready = p->entered - 1;

    if (instruction->kind == KIND_IT && p->predecessor == AFTER_NARROW_ALU &&
        word.ready < p->entered && config->rule.it_folding && !config->folding_off) {
        fetch_consume(passage, instruction, p->entered - 1);
        p->predecessor = AFTER_OTHER;
        return;
    }

    int earliest = earliest_execution(passage, instruction, outcome, skipped);
    int decoded = later(word.ready, p->entered);
    int starved = later(decoded + 1 - later(earliest, start), 0);
    int flash_wait = sooner(starved, word.flash_wait);
    int refill = is_target ? starved - flash_wait : 0;

    int previous_entered = p->entered;
    p->entered = later(decoded + 1, earliest);
    blame_fetch(passage, p->entered - earliest, word.flash_wait, is_target);
    bool held = p->entered > decoded + 1 ||
                (p->holds_decode && decoded < later(start, previous_entered + 1));
    if (early && !taken)
        fetch_speculate(passage, p->entered - 1);
    if (!taken)
        leave_queue(passage, instruction, outcome, held, decoded);

    if (skipped) {
        p->execute_free = p->entered + 1;
        p->predecessor = AFTER_OTHER;
    } else if (accesses_memory(instruction)) {
        flash_wait += load_store_execute(passage, instruction, outcome);
    } else {
        execute_in_core(passage, instruction, outcome);
    }
    p->holds_decode = !skipped && !taken && holds_next(passage, instruction, earliest > start);
    p->written = skipped ? 0 : instruction->writes;
    p->execute_free = later(p->execute_free, start);
    int executed = p->execute_free;
    if (taken)
        take_branch(passage, instruction, early, decoded);

    blame(passage, REASON_branch_refill, p->execute_free - executed);
    if (passage->stalls)
        settle_stalls(passage->stalls, instruction, later(p->execute_free - start - 1, 0));
    flash_wait = sooner(flash_wait, executed - start - refill);
    cycles[CAUSE_FLASH] += flash_wait;
    cycles[CAUSE_BRANCH] += refill + p->execute_free - executed;
    cycles[cause_of(instruction, skipped)] += executed - start - refill - flash_wait;
}

/* Times that are too old to matter are made equal, so that equivalent states are identical. */
static void shift_times(struct pipeline *p, int cycles)
{
    enum {
        LONG_AGO = -FETCH_TO_EXECUTE,
        LONGEST_INSTRUCTION_CYCLES = 64
    };

#define SHIFT(time, oldest) (time = later(time - cycles, oldest))
    for (int i = 0; i < QUEUE_WORDS; i++) {
        SHIFT(p->queue[i].presented, LONG_AGO);
        if (SHIFT(p->queue[i].ready, LONG_AGO) < 0 && p->predecessor != AFTER_BRANCH)
            p->queue[i].flash_wait = 0;
    }
    /* A request that is owed must still find the flash as it was. */
    int oldest_request = LONG_AGO;
    if (p->owes_line)
        oldest_request = sooner(SHIFT(p->owed_request, -LONGEST_INSTRUCTION_CYCLES) - 1, LONG_AGO);
    SHIFT(p->next_presented, oldest_request);
    SHIFT(p->next_request, oldest_request);
    SHIFT(p->flash_free, oldest_request);
    SHIFT(p->prefetch_ready, oldest_request);
    SHIFT(p->entered, LONG_AGO);
    SHIFT(p->data_bus_free, LONG_AGO);
    SHIFT(p->store_accepted, -1);
    SHIFT(p->store_done, -1);
    SHIFT(p->written_ready, -1);
    SHIFT(p->fp_free, -1);
    if (SHIFT(p->fp_ready, -1) < 0)
        p->fp_pending = 0;
#undef SHIFT
    p->system_bus_taken = cycles < 32 ? p->system_bus_taken >> cycles : 0;
    p->execute_free = 0;
}

void pipeline_run(struct pipeline *p, const struct config *config, const struct segment *segment,
                  uint16_t cycles[CAUSES])
{
    struct passage passage = {
        .pipeline = p,
        .config = config,
        .code_region = region_of(config, segment->instructions->address),
        .clock_phase = segment->clock_phase,
        .lines = segment->lines,
        .stalls = segment->stalls,
    };

    for (unsigned i = 0; i < segment->count; i++) {
        step(&passage, &segment->instructions[i], &segment->outcomes[i],
             segment->branch_taken && i + 1 == segment->count, cycles);
        passage.clock_phase += p->execute_free;
        shift_times(p, p->execute_free);
    }
}

void pipeline_wait(struct pipeline *p, uint64_t cycles)
{
    shift_times(p, cycles < INT16_MAX ? (int)cycles : INT16_MAX);
    if (cycles > 0 && p->predecessor != AFTER_BRANCH)
        p->predecessor = AFTER_OTHER;
}

void pipeline_redirect(struct pipeline *p)
{
    fetch_branch(p, -FETCH_TO_EXECUTE, -FETCH_TO_EXECUTE);
    p->holds_decode = false;
    p->entered = -1;
    p->written = 0;
}
