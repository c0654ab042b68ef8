/* Counts the instructions in calls of watched functions. QEMU's own count cannot be read between
 * two blocks, so blocks are added up. A block that accesses a peripheral counts a few too many. */
#include "plugin.h"

#define MAX_WATCHED 256
#define MAX_OPEN_CALLS 64

static uint32_t watched[MAX_WATCHED];
static unsigned watched_count;

static struct call {
    uint32_t function, return_address, stack_pointer;
    uint64_t start_instructions;
    int64_t start_ns;
} calls[MAX_OPEN_CALLS];
static unsigned open_calls;

static uint64_t instructions, instructions_at_poll;
static int64_t poll_ns;

static int64_t estimated_now_ns(void)
{
    return poll_ns + (int64_t)(instructions - instructions_at_poll) * INSTRUCTION_NS;
}

static void close_calls(uint32_t pc)
{
    for (unsigned i = open_calls; i-- > 0;) {
        struct call *call = &calls[i];
        if (call->return_address == pc && call->stack_pointer == read_register("R13=")) {
            fprintf(replies, "span %" PRIu32 " %" PRId64 " %" PRId64 " %" PRIu64 "\n",
                    call->function, call->start_ns, estimated_now_ns(),
                    instructions - call->start_instructions);
            memmove(call, call + 1, (--open_calls - i) * sizeof *call);
        }
    }
}

static void on_block(unsigned cpu, void *pc_and_length)
{
    (void)cpu;
    close_calls((uint32_t)(uintptr_t)pc_and_length);
    instructions += (uintptr_t)pc_and_length >> 32;
}

static void on_entry(unsigned cpu, void *function)
{
    (void)cpu;
    struct call call = {(uint32_t)(uintptr_t)function, read_register("R14=") & ~1u,
                        read_register("R13="), instructions, estimated_now_ns()};
    for (unsigned i = 0; i < open_calls; i++) {
        /* A loop may branch back to the first instruction. */
        if (calls[i].function == call.function && calls[i].stack_pointer == call.stack_pointer) {
            return;
        }
    }
    if (open_calls < MAX_OPEN_CALLS) {
        calls[open_calls++] = call;
    }
}

void spans_watch(uint32_t function)
{
    if (watched_count < MAX_WATCHED) {
        watched[watched_count++] = function;
    }
}

void spans_instrument(struct qemu_plugin_tb *block)
{
    uintptr_t pc = qemu_plugin_tb_vaddr(block);
    for (unsigned i = 0; i < watched_count; i++) {
        if (watched[i] == pc) {
            qemu_plugin_register_vcpu_tb_exec_cb(block, on_entry, PLUGIN_READS_REGISTERS,
                                                 (void *)pc);
        }
    }
    if (watched_count > 0) {
        uintptr_t pc_and_length = pc | qemu_plugin_tb_n_insns(block) << 32;
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, PLUGIN_READS_REGISTERS,
                                             (void *)pc_and_length);
    }
}

void spans_poll(int64_t now_ns)
{
    poll_ns = now_ns;
    instructions_at_poll = instructions;
}
