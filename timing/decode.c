/* The integer encodings of ARMv7E-M (Architecture Reference Manual, A5.2 and A5.3). */
#include "instruction.h"

static uint16_t register_in(uint32_t opcode, unsigned high, unsigned low)
{
    return 1u << bits(opcode, high, low);
}

/* In most wide encodings, register 15 means "none". */
static uint16_t optional_register_at(uint32_t opcode, unsigned low)
{
    return register_in(opcode, low + 3, low) & ~PC;
}

static void single(struct instruction *it, bool load, unsigned bytes, uint16_t data, uint16_t base)
{
    it->kind = load ? KIND_LOAD : KIND_STORE;
    it->access_bytes = bytes;
    it->transfers = 1;
    it->address_reads = base;
    it->writes = load ? data : 0;
}

static void multiple(struct instruction *it, bool load, uint16_t list, uint16_t base, bool update)
{
    it->kind = load ? KIND_LOAD_MULTIPLE : KIND_STORE_MULTIPLE;
    it->access_bytes = 4;
    it->transfers = __builtin_popcount(list);
    it->address_reads = base;
    it->writes = (load ? list : 0) | (update ? base : 0);
}

static void offset_by(struct instruction *it, uint16_t index)
{
    it->address_reads |= index;
    it->traits |= TRAIT_REGISTER_OFFSET;
}

static void branch(struct instruction *it, enum kind kind, bool call)
{
    it->kind = kind;
    it->writes = call ? PC | LR : PC;
    it->traits |= call ? TRAIT_CALL : 0;
}

static void decode_high_registers(struct instruction *it, uint16_t opcode)
{
    enum {
        ADD,
        CMP,
        MOV,
        BX
    } operation = bits(opcode, 9, 8);
    uint16_t destination = 1u << (bits(opcode, 7, 7) << 3 | bits(opcode, 2, 0));
    bool from_lr = register_in(opcode, 6, 3) == LR && operation != ADD;

    if (operation == BX || (operation != CMP && destination == PC)) {
        branch(it, from_lr ? KIND_BRANCH_LINK_REGISTER : KIND_BRANCH_LATE,
               operation == BX && bits(opcode, 7, 7));
    } else if (operation != CMP) {
        it->writes = destination;
    }
}

static void decode_narrow_miscellaneous(struct instruction *it, uint16_t opcode)
{
    switch (bits(opcode, 11, 8)) {
    case 0x0:
        it->writes = SP;
        break;
    case 0x1:
    case 0x3:
    case 0x9:
    case 0xB:
        branch(it, KIND_BRANCH_LATE, false);
        it->traits |= TRAIT_CONDITIONAL;
        break;
    case 0x2:
    case 0xA:
        it->writes = register_in(opcode, 2, 0);
        break;
    case 0x4:
    case 0x5:
        multiple(it, false, bits(opcode, 7, 0) | (opcode & 0x100 ? LR : 0), SP, true);
        break;
    case 0xC:
    case 0xD:
        multiple(it, true, bits(opcode, 7, 0) | (opcode & 0x100 ? PC : 0), SP, true);
        break;
    case 0xF:
        it->kind = bits(opcode, 3, 0) ? KIND_IT : bits(opcode, 7, 4) ? KIND_SYSTEM : KIND_NOP;
        break;
    default:
        it->kind = KIND_SYSTEM;
        it->may_raise_priority = opcode >> 4 == 0xB67;
    }
}

static void decode_narrow(struct instruction *it, uint16_t opcode)
{
    static const uint8_t register_offset_bytes[] = {4, 2, 1, 1, 4, 2, 1, 2};
    enum {
        TST_CMP_CMN = 1 << 8 | 1 << 10 | 1 << 11
    };
    uint16_t low = register_in(opcode, 2, 0);
    uint16_t middle = register_in(opcode, 5, 3);
    uint16_t high = register_in(opcode, 10, 8);
    bool load = bits(opcode, 11, 11);

    switch (bits(opcode, 15, 12)) {
    case 0x0:
    case 0x1:
        it->writes = low;
        break;
    case 0x2:
    case 0x3:
        it->writes = bits(opcode, 12, 11) == 1 ? 0 : high;
        break;
    case 0x4:
        if (load)
            single(it, true, 4, high, 0);
        else if (bits(opcode, 10, 10))
            decode_high_registers(it, opcode);
        else if (!(TST_CMP_CMN >> bits(opcode, 9, 6) & 1))
            it->writes = low;
        break;
    case 0x5:
        single(it, bits(opcode, 11, 9) > 2, register_offset_bytes[bits(opcode, 11, 9)], low,
               middle);
        offset_by(it, register_in(opcode, 8, 6));
        break;
    case 0x6:
        single(it, load, 4, low, middle);
        break;
    case 0x7:
        single(it, load, 1, low, middle);
        break;
    case 0x8:
        single(it, load, 2, low, middle);
        break;
    case 0x9:
        single(it, load, 4, high, SP);
        break;
    case 0xA:
        it->writes = high;
        break;
    case 0xB:
        decode_narrow_miscellaneous(it, opcode);
        break;
    case 0xC:
        multiple(it, load, bits(opcode, 7, 0), high, true);
        break;
    case 0xD:
        if (bits(opcode, 11, 9) == 7) {
            it->kind = KIND_SYSTEM;
            break;
        }
        it->traits |= TRAIT_CONDITIONAL;
        /* fall through */
    default:
        branch(it, KIND_BRANCH_IMMEDIATE, false);
    }
}

static void decode_dual_or_exclusive(struct instruction *it, uint32_t opcode)
{
    uint16_t base = optional_register_at(opcode, 16);
    uint16_t data = register_in(opcode, 15, 12);
    bool load = bits(opcode, 20, 20);
    bool update = bits(opcode, 21, 21);
    bool word = !bits(opcode, 23, 23);

    if (bits(opcode, 24, 24) || update) {
        multiple(it, load, data | register_in(opcode, 11, 8), base, update);
        it->transfers = 2;
    } else if (!word && load && bits(opcode, 7, 5) == 0) {
        single(it, true, 1 + bits(opcode, 4, 4), PC, base);
        offset_by(it, register_in(opcode, 3, 0));
        it->kind = KIND_TABLE_BRANCH;
    } else {
        single(it, load, word ? 4 : 1 + bits(opcode, 4, 4), data, base);
        it->traits |= TRAIT_EXCLUSIVE;
        if (!load)
            it->writes = optional_register_at(opcode, word ? 8 : 0);
    }
}

static void decode_wide_single(struct instruction *it, uint32_t opcode)
{
    uint16_t base = optional_register_at(opcode, 16);
    uint16_t data = register_in(opcode, 15, 12);
    unsigned bytes = 1u << bits(opcode, 22, 21);
    bool load = bits(opcode, 20, 20);

    if (load && data == PC && bytes < 4) {
        it->kind = KIND_NOP; /* PLD, PLI */
        return;
    }
    single(it, load, bytes, data, base);
    if (!base || bits(opcode, 23, 23))
        return;
    if (!bits(opcode, 11, 11))
        offset_by(it, register_in(opcode, 3, 0));
    else if (bits(opcode, 8, 8))
        it->writes |= base;
}

static void decode_branch_or_control(struct instruction *it, uint32_t opcode)
{
    if (bits(opcode, 12, 12)) {
        branch(it, KIND_BRANCH_IMMEDIATE, bits(opcode, 14, 14));
    } else if (bits(opcode, 25, 23) != 7) {
        branch(it, KIND_BRANCH_IMMEDIATE, false);
        it->traits |= TRAIT_CONDITIONAL;
    } else if (opcode == 0xF3AF8000) {
        it->kind = KIND_NOP;
    } else if (opcode >> 4 == 0xF3BF8F6) {
        branch(it, KIND_BRANCH_LATE, false); /* ISB refetches what follows */
    } else if (opcode >> 5 == 0xF3BF8F4 >> 1) {
        it->kind = KIND_BARRIER;
    } else {
        it->kind = KIND_SYSTEM;
        it->writes = bits(opcode, 26, 21) == 0x1F ? optional_register_at(opcode, 8) : 0; /* MRS */
        it->may_raise_priority = bits(opcode, 26, 21) == 0x1C && bits(opcode, 7, 2) == 4;
    }
}

static void decode_wide(struct instruction *it, uint32_t opcode)
{
    unsigned group = bits(opcode, 28, 25);

    if (bits(opcode, 27, 26) == 3) {
        decode_fpu(it, opcode);
    } else if (group == 0x4 && bits(opcode, 22, 22)) {
        decode_dual_or_exclusive(it, opcode);
    } else if (group == 0x4) {
        multiple(it, bits(opcode, 20, 20), bits(opcode, 15, 0), register_in(opcode, 19, 16),
                 bits(opcode, 21, 21));
    } else if (group == 0xC) {
        decode_wide_single(it, opcode);
    } else if (bits(opcode, 28, 27) == 2 && bits(opcode, 15, 15)) {
        decode_branch_or_control(it, opcode);
    } else {
        it->writes = optional_register_at(opcode, 8);
        if (bits(opcode, 28, 23) != 0x37)
            return;
        if (bits(opcode, 7, 4) == 0xF) {
            it->kind = KIND_DIVIDE;
            it->traits |= bits(opcode, 21, 21) ? 0 : TRAIT_SIGNED;
        } else {
            it->writes |= optional_register_at(opcode, 12); /* a long multiply */
        }
    }
}

/* The four encodings of B, with the offset that reaches the next instruction. */
static bool branches_to_next(uint16_t first, uint16_t second)
{
    if (!is_wide(first))
        return (first & 0xF0FF) == 0xD0FF || first == 0xE7FF;
    return ((first & 0xFC3F) == 0xF000 && second == 0x8000) ||
           (first == 0xF000 && second == 0xB800);
}

struct instruction decode(uint32_t address, uint16_t first, uint16_t second, uint8_t it_state)
{
    enum {
        ALWAYS = 0xE
    };
    struct instruction it = {.address = address, .size_bytes = is_wide(first) ? 4 : 2};

    if (is_wide(first))
        decode_wide(&it, (uint32_t)first << 16 | second);
    else
        decode_narrow(&it, first);
    if (bits(it_state, 3, 0) && bits(it_state, 7, 4) < ALWAYS)
        it.traits |= TRAIT_CONDITIONAL;
    if (it.kind == KIND_BRANCH_IMMEDIATE && it.traits & TRAIT_CONDITIONAL &&
        branches_to_next(first, second))
        it.traits |= TRAIT_BRANCHES_TO_NEXT;
    if (bits(it_state, 3, 0) == 8)
        it.traits |= TRAIT_ENDS_IT_BLOCK;
    return it;
}
