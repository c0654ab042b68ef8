/* Prints as pqm4's speed tests do. Signing repeats a random number of times. */
#include "board.h"
#include "print.h"

__attribute__((noipa)) void work(uint32_t rounds)
{
    while (rounds--)
        __asm__ volatile("");
}

__attribute__((noipa)) void fixed_work(void)
{
    work(1000);
    __asm__ volatile("");
}

static void report(const char *label, uint32_t rounds)
{
    uint32_t start = cycle_count();
    work(rounds);
    print_decimal(label, cycle_count() - start);
    print_text("\n");
}

static uint32_t attempts(void)
{
    enable_clock(&RCC_AHB2ENR, RCC_AHB2ENR_RNGEN);
    RNG_CR = RNG_CR_RNGEN;
    while (!(RNG_SR & RNG_SR_DRDY))
        ;
    return 1 + (uint32_t)__builtin_ctz(RNG_DR | BIT(31));
}

void systick_handler(void)
{
}

int main(void)
{
    __asm__ volatile("cpsid i");
    clock_start(24000000);
    plain_console_start();
    print_text("==========================\n");
    report("keypair cycles:\n", 10000);
    report("sign cycles:\n", 20000 * attempts());
    report("verify cycles:\n", 30000);
    fixed_work();
#ifdef ENDLESS
    REGISTER(0xE000E014) = BIT(24) - 1;
    SYST_CSR = 7;
    for (;;)
        __asm__ volatile("cpsie i; wfi");
#endif
    print_text("#\n");
    return 0;
}
