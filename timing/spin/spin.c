#include "spin/spin.h"

#include "calls/calls.h"
#include "coverage.h"

enum {
    SHORTEST_REST_CYCLES = 128,
    LONGEST_REST_CYCLES = 1 << 16,
    MOST_TURNS = INT32_MAX,
    MOST_LOOKS_DECLINED = 64,
};

/*
 * A turn may pass its head several times, as when it toggles a bit, reads a divided clock, or is
 * out of step with a flash that never stops prefetching.
 */
static const uint8_t VISITS[] = {1, 2, 8, 3, 4, 6, 5, 7};

static void rest(struct spin *spin, unsigned cycles)
{
    spin->phase = SPIN_RESTING;
    spin->rest_cycles = cycles;
    spin->due_cycles = spin->is_off ? UINT64_MAX : spin->core->model->cycles + cycles;
}

static unsigned longer_rest(const struct spin *spin)
{
    return sooner(2 * spin->rest_cycles + SHORTEST_REST_CYCLES, LONGEST_REST_CYCLES);
}

static void give_up(struct spin *spin)
{
    struct block *head = spin->phase > SPIN_SEEKING ? spin->head : NULL;

    if (head) {
        head->spin.failures++;
        head->spin.looks_to_decline =
            sooner(head->spin.failures / sizeof VISITS * 4, MOST_LOOKS_DECLINED);
    }
    rest(spin, longer_rest(spin));
}

void spin_interrupt(struct spin *spin)
{
    bool was_waiting = spin->is_proven || spin->phase != SPIN_RESTING || spin->is_off;

    spin->is_proven = false;
    if (was_waiting)
        rest(spin, sooner(spin->rest_cycles, SHORTEST_REST_CYCLES));
}

void spin_restart(struct spin *spin)
{
    spin->is_proven = false;
    rest(spin, SHORTEST_REST_CYCLES);
}

static uint64_t hash_of_state(const struct spin *spin)
{
    const struct core *core = spin->core;
    const struct timing_model *model = core->model;
    const struct registers *registers = core->registers;
    uint32_t rest[] = {model->accelerator.current_line,
                       model->accelerator.prefetched_line,
                       core->is_exclusive,
                       registers->r[13],
                       registers->saturated,
                       registers->greater_or_equal,
                       core->fpu->fpscr};
    uint64_t hash = hash_bytes(model->last->state_hash + model->config_hash, rest, sizeof rest);

    return hash_bytes(hash_bytes(hash, core->system, sizeof *core->system), core->fpu->s,
                      sizeof core->fpu->s);
}

static uint32_t read_cell(const struct spin *spin, const struct cell *cell)
{
    uint32_t word = spin->core->imports.read_word(cell->address & ~3u);

    return word >> cell->address % 4 * 8 & UINT32_MAX >> (32 - 8 * cell->size_bytes);
}

static void write_cell(const struct spin *spin, const struct cell *cell, uint32_t value)
{
    uint32_t address = cell->address & ~3u,
             change = (value ^ cell->value) & UINT32_MAX >> (32 - 8 * cell->size_bytes);

    spin->core->imports.write_word(address, spin->core->imports.read_word(address) ^
                                                change << cell->address % 4 * 8);
}

static bool add_cells(struct turn *turn, const struct moment *moment)
{
    const struct instruction *store = moment->instruction;

    for (unsigned i = 0; i < store->transfers; i++) {
        struct cell cell = {moment->data_address + 4 * i, store->access_bytes, 0, 0};
        unsigned at = 0;

        while (at < turn->cell_count && (turn->cells[at].address != cell.address ||
                                         turn->cells[at].size_bytes != cell.size_bytes))
            at++;
        if (at == MAX_CELLS || cell.address % cell.size_bytes)
            return false;
        turn->cells[at] = cell;
        turn->cell_count += at == turn->cell_count;
    }
    return true;
}

/* Its address is known once it has run. */
static bool finish_moment(struct spin *spin)
{
    if (!spin->access_slots)
        return true;
    struct moment *moment = &spin->turn.moments[spin->count - 1];
    uint32_t address = probed_address(spin->core->model->probes, spin->access_slots);

    spin->access_slots = NULL;
    if (spin->phase == SPIN_CHECKING)
        return moment->data_address == address;
    moment->data_address = address;
    return !is_store(moment->instruction) || moment->is_on_bus || add_cells(&spin->turn, moment);
}

void spin_before_instruction(struct spin *spin, unsigned index)
{
    struct core *core = spin->core;
    struct block *block = core->model->running;
    const struct instruction *instruction = &block->instructions[index];
    struct moment *moment = &spin->turn.moments[spin->count];
    unsigned condition = bits(instruction->it_state, 3, 0) ? instruction->it_state >> 4 : ALWAYS;
    bool is_skipped = condition < ALWAYS && !core->imports.condition_holds(condition);

    if (!finish_moment(spin) || spin->count == MAX_TURN_INSTRUCTIONS)
        return give_up(spin);
    if (spin->phase == SPIN_LEARNING)
        *moment = (struct moment){.instruction = instruction,
                                  .block = block,
                                  .opcode = core_opcode_at(core, instruction->address),
                                  .is_skipped = is_skipped};
    else if (moment->instruction != instruction || moment->is_skipped != is_skipped)
        return give_up(spin);
    memcpy(moment->r, core->registers->r, sizeof moment->r);
    if (accesses_memory(instruction) && !is_skipped)
        spin->access_slots = &block->slots[index];
    spin->count++;
}

void spin_note_access(struct spin *spin, uint32_t value, const struct forecast *forecast)
{
    if (!forecast) {
        spin->is_proven = false;
        if (spin->phase > SPIN_SEEKING)
            give_up(spin);
    } else if (spin_is_recording(spin) && spin->count) {
        const struct timing_model *model = spin->core->model;
        struct moment *moment = &spin->turn.moments[spin->count - 1];

        if (moment->instruction->transfers > 1)
            return give_up(spin);
        moment->is_on_bus = true;
        moment->forecast = *forecast;
        moment->access_cycle = model->cycles;
        spin->is_fixed &= !forecast->direction;
        spin->bus_hash = hash_add(spin->bus_hash, forecast->direction ? 0 : value);
        /* A turn must also meet an APB clock in the same phase as the one before. */
        spin->bus_hash = hash_add(spin->bus_hash, model->cycles & moment->block->clock_phase_mask);
    }
}

static void begin_turn(struct spin *spin, enum spin_phase phase)
{
    struct timing_model *model = spin->core->model;

    spin->phase = phase;
    spin->visits_left = VISITS[spin->head->spin.failures % sizeof VISITS];
    spin->count = 0;
    spin->start_cycles = model->cycles;
    spin->start_instructions = model->instructions;
    spin->start_apsr = apsr_of(spin->core->registers);
    spin->earlier_bus_hash = spin->bus_hash;
    spin->bus_hash = 0;
    spin->access_slots = NULL;
    spin->is_proven = false;
    spin->is_fixed = true;
}

static void begin_checking(struct spin *spin)
{
    struct turn *turn = &spin->turn;

    turn->count = spin->count;
    turn->cycles = spin->core->model->cycles - spin->start_cycles;
    for (unsigned i = 0; i < turn->cell_count; i++)
        turn->cells[i].value = read_cell(spin, &turn->cells[i]);
    spin->state_hash = hash_of_state(spin);
    if (spin->core->model->calls)
        calls_begin_turn(spin->core->model->calls);
    begin_turn(spin, SPIN_CHECKING);
}

/* Completes the record of the turn, and returns whether it was like the one before. */
static bool end_checking(struct spin *spin)
{
    const struct timing_model *model = spin->core->model;
    struct turn *turn = &spin->turn;

    memcpy(turn->moments[turn->count].r, spin->core->registers->r, sizeof turn->moments->r);
    turn->moments[turn->count].r[15] = turn->moments[0].r[15];
    spin->is_fixed &= apsr_of(spin->core->registers) == spin->start_apsr;
    for (unsigned i = 0; i < 15; i++)
        spin->is_fixed &= !slope_of(turn, i);
    for (struct cell *cell = turn->cells; cell < turn->cells + turn->cell_count; cell++) {
        cell->slope = read_cell(spin, cell) - cell->value;
        cell->value += cell->slope;
        spin->is_fixed &= !cell->slope;
    }
    return spin->count == turn->count && model->cycles - spin->start_cycles == turn->cycles &&
           spin->bus_hash == spin->earlier_bus_hash && hash_of_state(spin) == spin->state_hash &&
           (!model->calls || calls_can_repeat_turn(model->calls));
}

static uint32_t most_repeats(const struct spin *spin, uint64_t wanted)
{
    uint32_t proven = 0, refused = wanted < MOST_TURNS ? wanted : MOST_TURNS;

    if (spin->is_fixed || turn_repeats(&spin->turn, refused))
        return refused;
    if (refused < 2 || !turn_repeats(&spin->turn, proven = 1))
        return 0;
    while (refused - proven > 1) {
        uint32_t middle = proven + (refused - proven) / 2;

        *(turn_repeats(&spin->turn, middle) ? &proven : &refused) = middle;
    }
    return proven;
}

static void add_turns(struct spin *spin, uint32_t count)
{
    struct timing_model *model = spin->core->model;
    const struct turn *turn = &spin->turn;

    for (unsigned i = 0; i < 15; i++)
        spin->core->registers->r[i] += count * slope_of(turn, i);
    for (const struct cell *cell = turn->cells; cell < turn->cells + turn->cell_count; cell++) {
        if (cell->slope)
            write_cell(spin, cell, cell->value + count * cell->slope);
    }
    model->cycles += count * turn->cycles;
    spin->skipped_cycles += count * turn->cycles;
    model->instructions += (uint64_t)count * turn->count;
    if (model->calls)
        calls_repeat_turn(model->calls, count);
    for (unsigned i = 0; model->covering && i < turn->count; i++) {
        const struct moment *moment = &turn->moments[i];
        const struct instruction *instruction = moment->instruction;
        unsigned at = instruction - moment->block->instructions;
        bool is_taken =
            may_branch(instruction) &&
            (moment->block->always_branches ||
             turn->moments[(i + 1) % turn->count].instruction->address != end_of(instruction));

        coverage_add(moment->block, at, at + 1, is_taken, count);
    }
}

static uint64_t skip(struct spin *spin, uint64_t limit_cycles)
{
    uint64_t now = spin->core->model->cycles, period = spin->turn.cycles;
    uint32_t repeats = end_checking(spin) ? most_repeats(spin, (limit_cycles - now) / period) : 0;

    if (!repeats) {
        give_up(spin);
        return 0;
    }
    add_turns(spin, repeats - 1);
    /* What worked is tried first from now on. */
    spin->head->spin.failures %= sizeof VISITS;
    spin->is_proven = true;
    rest(spin, repeats * period >= SPIN_WORTHWHILE_CYCLES ? period : longer_rest(spin));
    return (repeats - 1) * period;
}

static bool is_loop_head(const struct timing_model *model, const struct block *block)
{
    const struct instruction *latest = model->latest;

    return latest && may_branch(latest) && latest->kind <= KIND_BRANCH_IMMEDIATE &&
           !(latest->traits & TRAIT_CALL) && block->address <= latest->address;
}

static void seek(struct spin *spin, struct block *block)
{
    if (!is_loop_head(spin->core->model, block))
        return;
    if (block->spin.looks_to_decline) {
        block->spin.looks_to_decline--;
        return give_up(spin);
    }
    spin->head = block;
    begin_turn(spin, SPIN_CIRCLING);
}

uint64_t spin_before_block(struct spin *spin, struct block *block, uint64_t limit_cycles)
{
    const struct timing_model *model = spin->core->model;

    if (limit_cycles < model->cycles + (spin->phase == SPIN_RESTING ? SPIN_WORTHWHILE_CYCLES : 1) ||
        model->tracing || model->ledger.is_open) {
        rest(spin, later(spin->rest_cycles, SHORTEST_REST_CYCLES));
        return 0;
    }
    if (spin->phase == SPIN_RESTING) {
        spin->phase = SPIN_SEEKING;
        spin->due_cycles = 0;
        spin->start_instructions = model->instructions;
    }
    if (model->instructions - spin->start_instructions > MAX_TURN_INSTRUCTIONS ||
        (spin_is_recording(spin) && !finish_moment(spin)))
        give_up(spin);
    else if (spin->phase == SPIN_SEEKING)
        seek(spin, block);
    else if (block != spin->head || --spin->visits_left)
        return 0;
    else if (spin->phase == SPIN_CHECKING)
        return skip(spin, limit_cycles);
    else if (spin->phase == SPIN_LEARNING)
        begin_checking(spin);
    else {
        spin->turn.cell_count = 0;
        begin_turn(spin, SPIN_LEARNING);
    }
    return 0;
}

uint64_t spin_lasts_until(const struct spin *spin)
{
    return spin->is_proven ? spin->start_cycles + most_repeats(spin, MOST_TURNS) * spin->turn.cycles
                           : 0;
}
