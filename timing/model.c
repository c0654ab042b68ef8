/* What happens between blocks: exceptions, sleep, reset and changes of configuration. */
#include "model.h"

#include "calls/calls.h"
#include "costs.h"
#include "hash.h"

static uint32_t pc_of(const struct timing_model *model)
{
    return model->registers[15];
}

/* Returns the pipeline's state for changing. Call state_changed afterwards. */
static struct pipeline *edit_state(struct timing_model *model)
{
    model->unremembered.state = model->last->state;
    model->last = &model->unremembered;
    return &model->unremembered.state;
}

static void state_changed(struct timing_model *model)
{
    memo_entry_seal(&model->unremembered);
}

static void redirect(struct timing_model *model)
{
    pipeline_redirect(edit_state(model));
    state_changed(model);
}

static void config_changed(struct timing_model *model)
{
    model->config_hash = hash_bytes(0, &model->config, sizeof model->config) | 1;
    model->accelerator.epoch++;
    model->is_stepwise = model->config.stepwise || model->ledger.is_open;
}

static void pass_time(struct timing_model *model, uint64_t cycles)
{
    model->cycles += cycles;
    model->latest = NULL;
    pipeline_wait(edit_state(model), cycles);
    state_changed(model);
}

static void stall(struct timing_model *model, enum reason reason, uint64_t cycles)
{
    if (model->ledger.is_open)
        ledger_note_gap(&model->ledger, reason, cycles);
    pass_time(model, cycles);
}

void model_init(struct timing_model *model, const uint32_t *registers)
{
    model->registers = registers;
    model->last = &model->unremembered;
    config_init(&model->config);
    timing_reset(model);
}

static void finish_return(struct timing_model *model)
{
    model->returning = false;
    if (model->config.rule.exception_exit)
        stall(model, REASON_exception_exit, EXIT_CYCLES - RETURN_BRANCH_CYCLES);
    if (model->suspended_cycles)
        stall(model, REASON_exception_exit, model->suspended_cycles);
    model->suspended_cycles = 0;
    if (model->return_frame_is_extended && model->config.rule.fp_stacking)
        stall(model, REASON_fp_stacking, FP_STACKING_CYCLES);
    if (model->calls)
        calls_leave_handler(model->calls);
}

void model_save_fp_context(struct timing_model *model)
{
    model->fp_context_unsaved = false;
    stall(model, REASON_lazy_fp_stacking, FP_STACKING_CYCLES);
}

static __attribute__((noinline)) void prepare_for(struct timing_model *model,
                                                  const struct block *block)
{
    if (model->returning)
        finish_return(model);
    if (model->calls)
        calls_begin(model->calls, block->address);
    model->needs_attention = false;
    if (block->address != model->next_address)
        redirect(model);
    model->next_address = block->address;
}

void model_begin_block(struct timing_model *model, struct block *block)
{
    if (model->needs_attention || block->address != model->next_address)
        prepare_for(model, block);
    model->running = block;
    model->retired = 0;
}

void model_stop_at_pc(struct timing_model *model)
{
    struct block *block = model->running;

    if (block)
        model_retire(model, block, model->retired,
                     block_index_of(block, pc_of(model), model->retired), pc_of(model));
    model->running = NULL;
}

void timing_settle(struct timing_model *model)
{
    model_finish_block(model, pc_of(model));
}

void timing_abandon_block(struct timing_model *model)
{
    if (model->running && model->retired > 0)
        model->instructions--;
    model->running = NULL;
}

void timing_stall(struct timing_model *model, uint64_t cycles)
{
    stall(model, REASON_PERIPHERAL, cycles);
}

/* The matrix serves its masters in turn (RM0090 section 2.1.10), so a clash costs a cycle. */
void timing_note_dma(struct timing_model *model, uint32_t address)
{
    const struct pipeline *state = &model->last->state;
    enum region region = region_of(&model->config, address);
    bool is_sram = region & ON_SYSTEM_BUS && !(region & PERIPHERAL);

    if (!is_sram || !model->latest || !accesses_memory(model->latest) ||
        state->data_region != region || state->data_bus_free < -1 ||
        !model->config.rule.dma_contention)
        return;
    /* As a wait state, it leaves the pipeline as it is. */
    if (model->ledger.is_open)
        ledger_note_gap(&model->ledger, REASON_dma_contention, 1);
    model->cycles++;
    model->latest = NULL;
}

void timing_watch_flash(struct timing_model *model, uint8_t *flags, uint32_t word_count)
{
    model->flash_watch = (struct flash_watch){flags, word_count};
    model->config.watches_flash = true;
    config_changed(model);
}

void timing_idle(struct timing_model *model, uint64_t cycles)
{
    model->idle_cycles += cycles;
    model->ledger.counters[COUNTER_SLEEP] += cycles;
    pass_time(model, cycles);
}

void timing_wake(struct timing_model *model)
{
    if (model->config.rule.wake_up)
        stall(model, REASON_wake_up, WAKE_CYCLES);
}

void timing_reset(struct timing_model *model)
{
    model->running = NULL;
    model->latest = NULL;
    model->suspended_cycles = 0;
    model->returning = model->fp_context_unsaved = false;
    model->unremembered.state = (struct pipeline){0};
    model->last = &model->unremembered;
    redirect(model);
    accelerator_clear_instructions(&model->accelerator);
    accelerator_clear_data(&model->accelerator);
    config_reset(&model->config);
    config_changed(model);
    if (model->calls)
        timing_end_calls(model->calls);
}

/* The vector is read over the instruction bus, through the accelerator. */
static unsigned vector_wait_cycles(struct timing_model *model, uint32_t address)
{
    const struct config *config = &model->config;

    if (!flash_wait_states(config) || region_of(config, address) != REGION_FLASH)
        return 0;
    return accelerator_fetch_word(&model->accelerator, config, address) * flash_wait_states(config);
}

void timing_note_interrupt(struct timing_model *model, uint64_t cycle)
{
    model->interrupt_cycle = cycle;
    model->noted_cycle = model->cycles;
}

/*
 * Silicon does not wait for a division or a multiple transfer (Cortex-M4 manual, section 3.9.1).
 * Here it has ended, so the cycles that it took after the interrupt count towards the entry.
 */
static unsigned suspend_latest(struct timing_model *model)
{
    const struct instruction *latest = model->latest;
    uint64_t late_cycles = model->cycles - model->interrupt_cycle;

    if (!latest || model->noted_cycle != model->cycles ||
        !(latest->kind == KIND_DIVIDE || latest->kind == KIND_LOAD_MULTIPLE ||
          latest->kind == KIND_STORE_MULTIPLE))
        return 0;
    unsigned cycles = late_cycles < ENTRY_CYCLES ? late_cycles : ENTRY_CYCLES;
    model->suspended_cycles += cycles;
    return cycles;
}

void timing_enter_exception(struct timing_model *model, uint32_t number, uint32_t vector_address,
                            enum fp_stacking stacking)
{
    const struct config *config = &model->config;

    timing_settle(model);
    flash_watch_read(&model->flash_watch, config, vector_address, 4);
    int vector_wait = vector_wait_cycles(model, vector_address);
    if (model->returning && !config->rule.tail_chaining)
        finish_return(model);
    if (model->calls) {
        if (model->returning)
            calls_leave_handler(model->calls);
        calls_enter_handler(model->calls, number);
    }
    if (model->returning) {
        model->returning = false;
        stall(model, REASON_tail_chaining, TAIL_CHAIN_CYCLES - RETURN_BRANCH_CYCLES + vector_wait);
    } else if (config->rule.exception_entry) {
        stall(model, REASON_exception_entry,
              ENTRY_CYCLES - suspend_latest(model) + later(vector_wait - VECTOR_SLACK_CYCLES, 0));
        if (stacking == STACKING_IMMEDIATE && config->rule.fp_stacking)
            stall(model, REASON_fp_stacking, FP_STACKING_CYCLES);
    }
    if (stacking == STACKING_LAZY && config->rule.lazy_fp_stacking)
        model->fp_context_unsaved = true;
    model->needs_attention = true;
    redirect(model);
}

/* Its cost is known only once the core has either resumed or chained to another handler. */
void timing_return_from_exception(struct timing_model *model, int extended_frame)
{
    timing_settle(model);
    model->needs_attention = model->returning = true;
    model->return_frame_is_extended = extended_frame && !model->fp_context_unsaved;
    if (extended_frame)
        model->fp_context_unsaved = false;
}

uint32_t timing_read_counter(const struct timing_model *model, enum counter counter)
{
    return model->ledger.counters[counter];
}

const struct ledger_line *timing_ledger(const struct timing_model *model, uint32_t *count)
{
    *count = model->ledger.capacity;
    return model->ledger.lines;
}

int timing_configure(struct timing_model *model, const char *name, uint32_t value)
{
    enum {
        ICRST = 1 << 11,
        DCRST = 1 << 12
    };

    if (!ledger_set(&model->ledger, name, value) && !config_set(&model->config, name, value))
        return 0;
    if (strcmp(name, "flash_acr") == 0) {
        if (value & ICRST && !model->config.instruction_cache_on)
            accelerator_clear_instructions(&model->accelerator);
        if (value & DCRST && !model->config.data_cache_on)
            accelerator_clear_data(&model->accelerator);
    }
    config_changed(model);
    return 1;
}
