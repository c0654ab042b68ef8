/* Reports the first HardFault. */
#include "plugin.h"

#define XPSR_EXCEPTION 0x1FF
#define VTOR 0xE000ED08
#define CFSR 0xE000ED28
#define HARD_FAULT 3
#define EXC_RETURN_USES_PSP 4
#define STACKED_PC_OFFSET 24

static uint32_t hard_fault_handler;
static bool saw_fault;

static void on_fault_handler(unsigned cpu, void *unused)
{
    (void)cpu;
    (void)unused;
    /* A default handler serves other exceptions too, and may branch to itself for ever. */
    static bool is_reported;
    if (is_reported || (read_register("XPSR=") & XPSR_EXCEPTION) != HARD_FAULT) {
        return;
    }
    /* The process stack's pointer is out of a plugin's reach, and so is a frame on it. */
    bool on_main_stack = !(read_register("R14=") & EXC_RETURN_USES_PSP);
    uint32_t pc = on_main_stack ? read_word(read_register("R13=") + STACKED_PC_OFFSET) : 0;
    fprintf(replies, "fault %" PRIu32 " %" PRIu32 "\n", pc, read_word(CFSR));
    is_reported = saw_fault = true;
}

void faults_instrument(struct qemu_plugin_tb *block)
{
    if (qemu_plugin_tb_vaddr(block) == hard_fault_handler) {
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_fault_handler, PLUGIN_READS_REGISTERS, NULL);
    }
}

bool faults_poll(void)
{
    hard_fault_handler = read_word(read_word(VTOR) + 4 * HARD_FAULT) & ~1u;
    bool result = saw_fault;
    saw_fault = false;
    return result;
}
