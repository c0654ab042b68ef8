/* Two tasks that SysTick switches between, each with known calls. One of them signs. */
#include "board.h"
#include "schemes.h"

#define NOINLINE __attribute__((noipa))
#define REGISTER(address) (*(volatile uint32_t *)(address))

enum {
    STACK_WORDS = 10000,
    SAVED_WORDS = 8,
    FRAME_WORDS = 8
};

static uint32_t stacks[2][STACK_WORDS] __attribute__((aligned(8)));
static uint32_t *saved[3];
static unsigned current = 2;
static volatile uint32_t sink;

/* 4 cycles a turn, less 1 for the last branch, plus 2 to return. */
__attribute__((naked, aligned(16))) void spin(__attribute__((unused)) unsigned turns)
{
    __asm("1: nop\n subs r0, #1\n bne 1b\n bx lr");
}

__attribute__((naked)) void tail_caller(void)
{
    __asm("movw r0, #1000\n b spin");
}

__attribute__((naked)) void deep_leaf(void)
{
    __asm("push {r4-r7}\n sub sp, #48\n str r0, [sp]\n add sp, #48\n pop {r4-r7}\n bx lr");
}

NOINLINE void recurse(unsigned depth)
{
    if (depth)
        recurse(depth - 1);
    else
        deep_leaf();
    sink++;
}

NOINLINE void counting_task(void)
{
    for (int round = 0; round < 20; round++) {
        tail_caller();
        recurse(3);
    }
    for (;;)
        __asm("wfi");
}

NOINLINE void signing_task(void)
{
    static uint8_t public_key[1312], secret_key[2560], signature[2420], seed[SCHEME_SEED_BYTES];

    scheme_mldsa44.keypair(public_key, secret_key, seed);
    scheme_mldsa44.sign(signature, &(struct signed_data){seed, 4, 0, 0}, secret_key, seed);
    plain_console_write("signed\n", 7);
    for (;;)
        __asm("wfi");
}

NOINLINE uint32_t *next_task(uint32_t *stack)
{
    saved[current] = stack;
    current = current == 0;
    return saved[current];
}

__attribute__((naked)) void systick_handler(void)
{
    __asm("mrs r0, psp\n stmdb r0!, {r4-r11}\n bl next_task\n ldmia r0!, {r4-r11}\n"
          "msr psp, r0\n mvn lr, #2\n bx lr");
}

static void prepare(unsigned task, void (*entry)(void))
{
    uint32_t *frame = &stacks[task][STACK_WORDS - FRAME_WORDS];

    frame[6] = (uint32_t)entry & ~1u;
    frame[7] = 1u << 24;
    saved[task] = frame - SAVED_WORDS;
}

int main(void)
{
    clock_start(BOARD_MAX_CLOCK_HZ);
    plain_console_start();
    prepare(0, counting_task);
    prepare(1, signing_task);
    __asm volatile("msr psp, %0" ::"r"(&stacks[0][64]));
    REGISTER(0xE000E014) = 2999;
    REGISTER(0xE000E010) = 7;
    for (;;)
        __asm("wfi");
}
