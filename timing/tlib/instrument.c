/*
 * Renode's hooks show neither data addresses nor operands, or cost a call for each. So the probes
 * are plain stores, added to a block's intermediate code before tlib compiles it.
 */
#include <stdlib.h>
#include <string.h>

#include "core/traps.h"
#include "tlib/attachment.h"
#include "tlib/intermediate.h"

struct rewrite {
    const struct translator *tlib;
    struct attachment *attachment;
    /* A copy of the original code. */
    struct operation *operations;
    unsigned count;
    uint64_t highest_temporary; /* that it writes */
    /* Temporaries that the original does not use. */
    uint64_t pointer, second_pointer, window_pointer, flag;
    unsigned pointed_window; /* as in `operation`, while `window_pointer` holds its start */
    struct translated_block *translated;
    struct window_plan *plan;
    /* The header's test of what its call returned, and where that now leads. */
    const uint64_t *entry_test;
    uint64_t detour_label;
};

static uint64_t call_parameter(const struct operation *call, unsigned index)
{
    return call->arguments[1 + call_results(call) + index];
}

static unsigned count_arguments(const struct translator *tlib, uint32_t code,
                                const uint64_t *arguments)
{
    if (code == tlib->code.call)
        return 3 + (arguments[0] >> 16) + (arguments[0] & 0xFFFF);
    return code == tlib->code.nopn ? arguments[0] : tlib->definitions[code].arguments;
}

static void emit(const struct rewrite *r, struct operation operation)
{
    translator_emit(r->tlib, operation.code, operation.arguments, operation.argument_count);
}

#define EMIT(r, name, ...) TRANSLATOR_EMIT(r->tlib, name, __VA_ARGS__)

/* A load or store of the host's own memory. */
static void emit_move(const struct rewrite *r, uint32_t code, uint64_t temporary, const void *place)
{
    intptr_t from_cpu = (uintptr_t)place - (uintptr_t)*r->tlib->cpu;
    /* The CPU's address is in a register already, which halves the host's code. */
    bool is_near = from_cpu == (int32_t)from_cpu;

    if (!is_near)
        EMIT(r, movi_i64, r->pointer, (uintptr_t)place);
    translator_emit(r->tlib, code,
                    (uint64_t[]){temporary,
                                 is_near ? (uint64_t)*r->tlib->cpu_temporary : r->pointer,
                                 is_near ? from_cpu : 0},
                    3);
}

static void emit_probe(const struct rewrite *r, unsigned slot, uint64_t temporary)
{
    emit_move(r, r->tlib->code.st_i32, temporary, &r->attachment->model.probes[slot]);
}

static void emit_through_window(struct rewrite *r, const struct operation *access)
{
    unsigned index = access->window - 1;
    uint32_t offset = access->address.offset - r->plan->windows[index].offset;

    if (r->pointed_window != access->window)
        emit_move(r, r->tlib->code.ld_i64, r->window_pointer, &r->attachment->windows.hosts[index]);
    r->pointed_window = access->window;
    translator_emit(r->tlib, direct_access_of(r->tlib, access)->host_code,
                    (uint64_t[]){access->arguments[0], r->window_pointer, offset}, 3);
}

static void emit_rewritten(struct rewrite *r, const struct instruction *instruction,
                           const struct operation *operation)
{
    enum {
        LEAVES_REGISTERS_ALONE = 0x20 /* tlib's flag for a call */
    };

    if (operation->window)
        return emit_through_window(r, operation);
    emit(r, *operation);
    if (is_calculation(r->tlib, instruction, operation))
        (*r->tlib->arguments_end)[-2] |= LEAVES_REGISTERS_ALONE;
    if (leaves_straight_code(r->tlib, operation))
        r->pointed_window = 0;
}

static void emit_flag(const struct rewrite *r, unsigned slot, bool value)
{
    EMIT(r, movi_i32, r->flag, value);
    emit_probe(r, slot, r->flag);
}

static void emit_priority_probe(const struct rewrite *r, unsigned slot)
{
    emit_flag(r, slot, false);
    EMIT(r, movi_i32, r->flag, slot);
    emit_move(r, r->tlib->code.st_i32, r->flag, &r->attachment->model.priority_probe);
}

static void emit_sum(const struct rewrite *r, unsigned slot, uint64_t temporary, int addend)
{
    EMIT(r, movi_i32, r->flag, addend);
    EMIT(r, add_i32, r->flag, temporary, r->flag);
    emit_probe(r, slot, r->flag);
}

static void emit_address(const struct rewrite *r, struct probe_slots slots, uint64_t address)
{
    if (slots.sharing == SHARES_NOTHING) {
        emit_probe(r, slots.value, address);
    } else if (slots.sharing == WRITES_SHARED) {
        emit_sum(r, slots.value, address, -slots.above_lowest);
        emit_sum(r, slots.value + 1, address, slots.below_highest);
    }
}

/* Returns the operation after which a conditional instruction is known to execute. */
static unsigned end_of_condition(const struct rewrite *r, unsigned from, unsigned to)
{
    uint64_t skip_label = UINT64_MAX; /* the first label that the instruction made */
    unsigned last_test = from;

    for (unsigned at = from; at < to; at++) {
        const struct operation *operation = &r->operations[at];

        if (operation->code == r->tlib->code.brcond_i32 && operation->arguments[3] <= skip_label) {
            skip_label = operation->arguments[3];
            last_test = at;
        }
    }
    /* Conditions made of two tests join again at a label of their own. */
    const struct operation *next = &r->operations[last_test + 1];
    return last_test + (last_test + 1 < to && next->code == r->tlib->code.set_label &&
                        next->arguments[0] != skip_label);
}

/* Before some wide loads and stores, tlib points the PC at their second halfword. */
static bool misplaces_pc(const struct rewrite *r, const struct instruction *instruction,
                         unsigned start, const struct operation *operation)
{
    return instruction->size_bytes == 4 && accesses_memory(instruction) &&
           operation->code == r->tlib->code.movi_i32 &&
           operation->arguments[0] == r->operations[start - 1].arguments[0] &&
           operation->arguments[1] == instruction->address + 2;
}

static void emit_step(const struct rewrite *r, unsigned index)
{
    EMIT(r, movi_i64, r->pointer, (uintptr_t)r->attachment);
    EMIT(r, movi_i32, r->flag, index);
    EMIT(r, movi_i64, r->second_pointer, (uintptr_t)stepping_enter_instruction);
    EMIT(r, call, 3, r->pointer, r->flag, r->second_pointer, 0, 6);
}

static void rewrite_instruction(struct rewrite *r, const struct block *block, unsigned index,
                                unsigned from, unsigned to)
{
    const struct instruction *instruction = &block->instructions[index];
    struct probe_slots slots = block->slots[index];
    const struct translator *tlib = r->tlib;
    unsigned condition_end = slots.executed != NO_PROBE ? end_of_condition(r, from, to) : to;
    /* tlib checks for an exception after every helper, but those of integer code raise none. */
    bool may_raise = instruction->kind == KIND_SYSTEM || may_branch(instruction);

    for (unsigned at = from; at < to; at++) {
        struct operation operation = r->operations[at];

        if (slots.value != NO_PROBE && is_access(tlib, &operation)) {
            emit_address(r, slots, operation.arguments[1]);
            slots.value = NO_PROBE;
        } else if (slots.value != NO_PROBE &&
                   (calls(r->tlib, &r->operations[at], tlib->signed_divide) ||
                    calls(r->tlib, &r->operations[at], tlib->unsigned_divide))) {
            emit_probe(r, slots.value, call_parameter(&operation, 0));
            emit_probe(r, slots.value + 1, call_parameter(&operation, 1));
        }
        if (calls(r->tlib, &r->operations[at], tlib->signed_divide))
            EMIT(r, movi_i64, call_parameter(&operation, 2), (uintptr_t)trapping_signed_divide);
        if (calls(r->tlib, &r->operations[at], tlib->unsigned_divide))
            EMIT(r, movi_i64, call_parameter(&operation, 2), (uintptr_t)trapping_unsigned_divide);
        if (misplaces_pc(r, instruction, from, &operation))
            operation.arguments = r->operations[from - 1].arguments;
        /* These are mostly flags. A twin may be left between any two instructions. */
        if (!is_twin(r->translated) &&
            is_dead_store(tlib, &r->operations[at], &r->operations[r->count]))
            continue;
        if (may_raise || !calls(r->tlib, &r->operations[at], tlib->exit_check))
            emit_rewritten(r, instruction, &operation);
        if (at == from && is_twin(r->translated))
            emit_step(r, index);
        if (at == from && slots.executed != NO_PROBE)
            emit_flag(r, slots.executed, false);
        if (at == from && instruction->may_raise_priority)
            emit_priority_probe(r, slots.value);
        if (at == condition_end)
            emit_flag(r, slots.executed, true);
    }
}

/* The header calls `prepare_block` with the block's address, and leaves unless that returns 0. */
static void rewrite_header(struct rewrite *r, unsigned to, struct block *block)
{
    for (unsigned at = 0; at < to; at++) {
        const struct operation *operation = &r->operations[at];
        const uint64_t *arguments = operation->arguments;

        if (calls(r->tlib, &r->operations[at], r->tlib->prepare_block)) {
            uint64_t function = call_parameter(operation, 1);

            EMIT(r, movi_i64, function,
                 is_twin(r->translated) ? (uintptr_t)stepping_enter_twin
                                        : (uintptr_t)stepping_enter_block);
            EMIT(r, movi_i64, r->pointer, (uintptr_t)block);
            EMIT(r, movi_i64, r->second_pointer, (uintptr_t)r->attachment);
            EMIT(r, movi_i64, r->window_pointer, (uintptr_t)r->plan);
            EMIT(r, call, 1 << 16 | 5, arguments[1], call_parameter(operation, 0), r->pointer,
                 r->second_pointer, r->window_pointer, function, call_parameter(operation, 2), 9);
        } else if (operation->code == r->tlib->code.brcond_i32 && !r->entry_test) {
            r->entry_test = arguments;
            r->detour_label = r->tlib->new_label();
            EMIT(r, brcond_i32, arguments[0], arguments[1], arguments[2], r->detour_label);
        } else {
            emit(r, *operation);
        }
    }
}

/* Out of the way, after the block's own code: jumps to the twin, or else leaves as tlib would. */
static void emit_detour(const struct rewrite *r)
{
    uint64_t result = r->entry_test[0], differs = r->entry_test[2], exit_label = r->entry_test[3];

    EMIT(r, set_label, r->detour_label);
    EMIT(r, movi_i32, r->flag, SENT_TO_TWIN);
    EMIT(r, brcond_i32, result, r->flag, differs, exit_label);
    EMIT(r, movi_i64, r->pointer, (uintptr_t)&r->attachment->stepping.twin_code);
    EMIT(r, ld_i64, r->pointer, r->pointer, 0);
    EMIT(r, jmp, r->pointer);
}

/* tlib hands out freed temporaries first, which may be live where a probe goes. */
static uint64_t unused_temporary(int (*allocate)(int), uint64_t highest_used)
{
    uint64_t temporary;

    while ((temporary = allocate(false)) <= highest_used)
        ;
    return temporary;
}

static void split_operations(struct rewrite *r, const uint64_t *arguments)
{
    const struct translator *tlib = r->tlib;
    uint64_t highest_temporary = 0;

    for (unsigned at = 0; at < r->count; at++) {
        uint32_t code = (*tlib->generator)->operations[at];
        struct operation operation = {
            .code = code, count_arguments(tlib, code, arguments), arguments};
        bool is_call = code == tlib->code.call;
        unsigned outputs = is_call ? call_results(&operation) : tlib->definitions[code].outputs;

        for (unsigned i = 0; i < outputs; i++) {
            if (arguments[is_call + i] > highest_temporary)
                highest_temporary = arguments[is_call + i];
        }
        r->operations[at] = operation;
        arguments += operation.argument_count;
    }
    r->highest_temporary = highest_temporary;
    r->pointer = unused_temporary(tlib->new_temporary_64, highest_temporary);
    r->second_pointer = unused_temporary(tlib->new_temporary_64, highest_temporary);
    r->window_pointer = unused_temporary(tlib->new_temporary_64, highest_temporary);
    r->flag = unused_temporary(tlib->new_temporary_32, highest_temporary);
}

static struct instruction decode_at(const struct translator *tlib, const struct operation *start)
{
    uint32_t address = start->arguments[0];
    uint16_t first = tlib->read_halfword(address);
    struct instruction instruction = decode(
        address, first, is_wide(first) ? tlib->read_halfword(address + 2) : 0, start->arguments[1]);

    instruction.it_state = start->arguments[1];
    return instruction;
}

void instrument_block(struct attachment *attachment)
{
    const struct translator *tlib = &attachment->core.tlib;
    struct code_generator *generator = *tlib->generator;
    size_t argument_bytes = (*tlib->arguments_end - generator->arguments) * sizeof(uint64_t);
    struct rewrite r = {tlib, attachment, .count = *tlib->operations_end - generator->operations};
    struct instruction instructions[MAX_BLOCK_INSTRUCTIONS];
    unsigned starts[MAX_BLOCK_INSTRUCTIONS + 1], count = 0;
    uint64_t *arguments = malloc(argument_bytes + r.count * sizeof *r.operations);

    if (!arguments)
        abort();
    r.operations = (struct operation *)((char *)arguments + argument_bytes);
    split_operations(&r, memcpy(arguments, generator->arguments, argument_bytes));
    for (unsigned at = 0; at < r.count; at++) {
        if (r.operations[at].code == tlib->code.insn_start) {
            instructions[count] = decode_at(tlib, &r.operations[at]);
            starts[count++] = at;
        }
    }
    starts[count] = r.count;

    /* A block that starts on a breakpoint has no instructions. */
    if (count > 0) {
        struct address_form forms[MAX_BLOCK_INSTRUCTIONS];

        find_address_forms(tlib, r.operations, instructions, starts, count, r.highest_temporary,
                           forms);
        struct block *block =
            block_find_or_add(&attachment->model.blocks, instructions, forms, count);

        r.translated = (struct translated_block *)r.operations[0].arguments[1];
        if (!is_twin(r.translated))
            r.plan =
                windows_plan(&attachment->windows, &attachment->core, block, r.operations, r.count);
        flash_watch_read(&attachment->model.flash_watch, &attachment->model.config, block->address,
                         block->end - block->address);
        *tlib->operations_end = generator->operations;
        *tlib->arguments_end = generator->arguments;
        rewrite_header(&r, starts[0], block);
        for (unsigned i = 0; i < count; i++)
            rewrite_instruction(&r, block, i, starts[i], starts[i + 1]);
        emit_detour(&r);
        if (count == *tlib->longest_block)
            r.translated->is_provisional = false;
    }
    free(arguments);
}
