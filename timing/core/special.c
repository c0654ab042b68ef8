#include "core/special.h"

#include "core/memory.h"
#include "isa/float.h"
#include "isa/fpu.h"

/* Below these are the views of xPSR, in which bit 0 adds IPSR and bit 2 leaves out APSR. */
enum special_register {
    MSP = 8,
    PSP = 9,
    PRIMASK = 16,
    BASEPRI = 17,
    BASEPRI_MAX = 18,
    FAULTMASK = 19,
    CONTROL = 20,
};

enum {
    PRIORITY_MASK = 0xF0,
    FPCCR_LSPACT = 1 << 0,
    /* Those that drive the FPU's interrupt (PM0214, section 4.6.7). */
    INTERRUPTING_FLAGS = FPSCR_INVALID | FPSCR_DIVISION_BY_ZERO | FPSCR_OVERFLOW | FPSCR_UNDERFLOW |
        FPSCR_INPUT_DENORMAL,
};

#define FPCCR_ASPEN 0x80000000u
#define FPSCR_BITS 0xF7C0009Fu

static uint32_t *stack_pointer(const struct core *core, bool is_process)
{
    return is_process == core->system->is_on_process_stack ? &core->registers->r[13]
                                                           : &core->system->other_sp;
}

static uint32_t read_special(const struct core *core, unsigned number)
{
    const struct system_registers *system = core->system;

    if (number < MSP)
        return (number & 4 ? 0 : apsr_of(core->registers)) | (number & 1 ? system->exception : 0);
    if (number == CONTROL)
        return system->control;
    switch (core_is_privileged(core) ? number : 0) {
    case MSP:
    case PSP:
        return *stack_pointer(core, number == PSP);
    case PRIMASK:
        return system->primask;
    case BASEPRI:
    case BASEPRI_MAX:
        return system->basepri;
    case FAULTMASK:
        return system->faultmask;
    default:
        return 0;
    }
}

static void write_control(struct core *core, uint32_t value)
{
    struct system_registers *system = core->system;
    bool wants_process_stack = value & CONTROL_SPSEL && !system->exception;
    uint32_t kept = *stack_pointer(core, !wants_process_stack);

    core->registers->r[13] = *stack_pointer(core, wants_process_stack);
    system->other_sp = kept;
    system->is_on_process_stack = wants_process_stack;
    system->control =
        (value & (CONTROL_NPRIV | CONTROL_FPCA)) | (wants_process_stack ? CONTROL_SPSEL : 0);
}

static void write_mask(struct core *core, uint32_t *mask, uint32_t value)
{
    if (*mask == value)
        return;
    /* Of two masks that are set, the lower is the more urgent. */
    if (value && (!*mask || value < *mask))
        core->model->probes[core->model->priority_probe] = 1;
    *mask = value;
    memory_follow_priority(core);
    if (mask != &core->system->primask || !value)
        core->handle(EVENT_MASKS_CHANGED, 0, 0);
}

static void write_privileged(struct core *core, unsigned number, uint32_t value)
{
    struct system_registers *system = core->system;
    uint32_t priority = value & PRIORITY_MASK;

    switch (core_is_privileged(core) ? number : 0) {
    case MSP:
    case PSP:
        *stack_pointer(core, number == PSP) = value & ~3u;
        break;
    case PRIMASK:
        write_mask(core, &system->primask, value & 1);
        break;
    case BASEPRI:
        write_mask(core, &system->basepri, priority);
        break;
    case BASEPRI_MAX:
        if (priority && (priority < system->basepri || !system->basepri))
            write_mask(core, &system->basepri, priority);
        break;
    case FAULTMASK:
        if (!(value & 1) || !core_has_negative_priority(core))
            write_mask(core, &system->faultmask, value & 1);
        break;
    case CONTROL:
        write_control(core, value);
        break;
    }
}

void execute_mrs(struct core *core, uint32_t opcode)
{
    core->registers->r[bits(opcode, 11, 8)] = read_special(core, bits(opcode, 7, 0));
}

void execute_msr(struct core *core, uint32_t opcode)
{
    uint32_t value = core->registers->r[bits(opcode, 19, 16)];
    unsigned number = bits(opcode, 7, 0);
    bool names_apsr = number < 4;

    if (names_apsr && bits(opcode, 11, 11))
        set_nzcvq(core->registers, value);
    if (names_apsr && bits(opcode, 10, 10))
        set_ge(core->registers, value);
    write_privileged(core, number, value);
}

void execute_cps(struct core *core, uint32_t opcode)
{
    if (bits(opcode, 1, 1))
        write_privileged(core, PRIMASK, bits(opcode, 4, 4));
    if (bits(opcode, 0, 0))
        write_privileged(core, FAULTMASK, bits(opcode, 4, 4));
}

/* Unlike BX, it never returns from an exception. */
void execute_blx(struct core *core, uint32_t opcode)
{
    uint32_t *r = core->registers->r, target = r[bits(opcode, 6, 3)];

    r[14] = (r[15] + 2) | 1;
    core_jump(core, target);
}

void execute_bkpt(struct core *core, uint32_t opcode)
{
    if (core->handle(EVENT_BREAKPOINT, opcode, 0))
        core_leave_after(core, HOST_PC, 2);
    core_abandon(core, HOST_PC);
}

void execute_undefined(struct core *core, uint32_t opcode)
{
    (void)opcode;
    core_fault(core, HOST_PC, FAULT_UNDEFINED);
}

void execute_absent_coprocessor(struct core *core, uint32_t opcode)
{
    (void)opcode;
    core_fault(core, HOST_PC, FAULT_NO_COPROCESSOR);
}

void check_exclusive_store(struct core *core, uint32_t opcode)
{
    unsigned size_bytes = !bits(opcode, 23, 23) ? 4 : bits(opcode, 4, 4) ? 2 : 1;

    if (core->registers->r[bits(opcode, 19, 16)] % size_bytes)
        core_fault(core, HOST_PC, FAULT_UNALIGNED);
}

void finish_exclusive_store(struct core *core, uint32_t opcode)
{
    unsigned status = bits(opcode, 23, 23) ? bits(opcode, 3, 0) : bits(opcode, 11, 8);

    core->registers->r[status] = !core->is_exclusive;
    core->is_exclusive = false;
}

static bool fpu_is_on(const struct core *core)
{
    enum {
        PRIVILEGED_ONLY = 1,
        EVERYONE = 3
    };
    unsigned access = bits(core->system->cpacr, 21, 20);

    return access == EVERYONE || (access == PRIVILEGED_ONLY && core_is_privileged(core));
}

static bool raises_interrupt(struct core *core, uint32_t earlier_fpscr)
{
    return !(earlier_fpscr & INTERRUPTING_FLAGS) != !(core->fpu->fpscr & INTERRUPTING_FLAGS) &&
           core->handle(EVENT_FP_FLAGS_CHANGED, 0, 0);
}

/* Returns whether that raises an interrupt. */
static bool write_fpscr(struct core *core, uint32_t value)
{
    uint32_t earlier = core->fpu->fpscr;

    core->fpu->fpscr = value & FPSCR_BITS;
    return raises_interrupt(core, earlier);
}

void prepare_fpu(struct core *core, uint32_t opcode)
{
    struct system_registers *system = core->system;

    (void)opcode;
    if (!fpu_is_on(core))
        core_fault(core, HOST_PC, FAULT_NO_COPROCESSOR);
    if (system->fpccr & FPCCR_LSPACT && core->handle(EVENT_SAVE_FP_STATE, 0, 0))
        core_abandon(core, HOST_PC);
    if (system->fpccr & FPCCR_ASPEN && !(system->control & CONTROL_FPCA)) {
        system->control |= CONTROL_FPCA;
        write_fpscr(core, system->fpdscr); /* which holds no flag */
    }
}

void execute_fpu_undefined(struct core *core, uint32_t opcode)
{
    (void)opcode;
    core_fault(core, HOST_PC, fpu_is_on(core) ? FAULT_UNDEFINED : FAULT_NO_COPROCESSOR);
}

void execute_fpu_arithmetic(struct core *core, uint32_t opcode)
{
    uint32_t earlier = core->fpu->fpscr;

    fpu_execute(core->fpu, opcode);
    if (raises_interrupt(core, earlier))
        core_leave_after(core, HOST_PC, 4);
}

void execute_vmrs(struct core *core, uint32_t opcode)
{
    unsigned number = bits(opcode, 15, 12);

    if (number == 15)
        set_nzcv(core->registers, core->fpu->fpscr);
    else
        core->registers->r[number] = core->fpu->fpscr;
}

void execute_vmsr(struct core *core, uint32_t opcode)
{
    if (write_fpscr(core, core->registers->r[bits(opcode, 15, 12)]))
        core_leave_after(core, HOST_PC, 4);
}
