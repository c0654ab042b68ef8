/* What the pipeline needs to know of a Thumb instruction. */
#ifndef TIMING_INSTRUCTION_H
#define TIMING_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum kind {
    KIND_ALU, /* with shifts, multiplies and the DSP extension */
    KIND_NOP,
    KIND_IT,
    KIND_DIVIDE,
    KIND_SYSTEM,  /* MRS, MSR, CPS, hints, SVC, and whatever is undefined */
    KIND_BARRIER, /* DMB, DSB */
    KIND_FP_MOVE,
    KIND_FP_MOVE_PAIR,
    KIND_FP_ARITHMETIC,
    KIND_FP_ACCUMULATE,
    KIND_FP_DIVIDE,
    KIND_BRANCH_IMMEDIATE, /* B, BL */
    KIND_BRANCH_LINK_REGISTER,
    KIND_BRANCH_LATE, /* any other register, CBZ, ISB */
    KIND_LOAD,
    KIND_STORE,
    KIND_LOAD_MULTIPLE, /* with LDRD */
    KIND_STORE_MULTIPLE,
    KIND_TABLE_BRANCH,
};

enum trait {
    TRAIT_CONDITIONAL = 1 << 0,
    TRAIT_ENDS_IT_BLOCK = 1 << 1,
    TRAIT_REGISTER_OFFSET = 1 << 2,
    TRAIT_SIGNED = 1 << 3,
    TRAIT_CALL = 1 << 4,
    TRAIT_EXCLUSIVE = 1 << 5,
    TRAIT_FLOATING_POINT = 1 << 6,
    TRAIT_BRANCHES_TO_NEXT = 1 << 7, /* so where it leads does not show whether it was taken */
};

enum {
    SP = 1 << 13,
    LR = 1 << 14,
    PC = 1 << 15
};

enum {
    ALWAYS = 14 /* as a condition */
};

/* Sets of registers are masks: bit n is Rn, or Sn. */
struct instruction {
    uint32_t address;
    uint32_t fp_reads;
    uint32_t fp_writes;
    uint16_t address_reads;
    uint16_t writes; /* a base that is written back too */
    uint8_t size_bytes;
    uint8_t kind;
    uint8_t traits;
    uint8_t access_bytes;
    uint8_t transfers;
    uint8_t it_state;
    bool may_raise_priority; /* CPSID, or an MSR to a mask */
    uint8_t padding;         /* named, so that it is zero when hashed */
};

/* `it_state` is the ITSTATE in which the instruction executes. */
struct instruction decode(uint32_t address, uint16_t first, uint16_t second, uint8_t it_state);

void decode_fpu(struct instruction *instruction, uint32_t opcode);

static inline bool is_wide(uint16_t first_halfword)
{
    return first_halfword >= 0xE800;
}

static inline bool accesses_memory(const struct instruction *instruction)
{
    return instruction->kind >= KIND_LOAD;
}

static inline bool is_store(const struct instruction *instruction)
{
    return instruction->kind == KIND_STORE || instruction->kind == KIND_STORE_MULTIPLE;
}

static inline bool may_branch(const struct instruction *instruction)
{
    return instruction->writes & PC;
}

static inline uint32_t end_of(const struct instruction *instruction)
{
    return instruction->address + instruction->size_bytes;
}

static inline uint32_t bits(uint32_t value, unsigned high, unsigned low)
{
    return value >> low & ((2u << (high - low)) - 1);
}

#endif
