#include "rig.h"

static volatile uint32_t ticks;

static void tick(void)
{
    ticks++;
}

static void count_ticks(uint32_t reload, uint32_t count)
{
    ticks = 0;
    on_interrupt(SYSTICK, tick);
    say("start", 0);
    SYST_RVR = reload - 1;
    SYST_CVR = 0;
    SYST_CSR = 7;
    while (ticks < count)
        sleep();
    SYST_CSR = 0;
    say("end", 0);
}

CASE(one_second)
{
    run_at_168_mhz();
    count_ticks(168000, 1000);
}

CASE(change_of_clock)
{
    run_at_168_mhz();
    count_ticks(168000, 100);
    RCC_CFGR |= 9 << 4;
    count_ticks(168000, 100);
}

CASE(busy_delays)
{
    run_at_168_mhz();
    DWT_CYCCNT = -1000000;
    say("start", 0);
    wait_cycles(168000 * 100);
    say("end", 0);

    SYST_RVR = 168000 - 1;
    SYST_CSR = 5;
    say("start", 0);
    for (uint32_t wraps = 0, before = SYST_CVR, now; wraps < 100; before = now) {
        now = SYST_CVR;
        wraps += now > before;
    }
    say("end", 0);
}

CASE(too_few_wait_states)
{
    run_at_168_mhz();
    FLASH_ACR = 2;
}

CASE(clock_gate)
{
    TIM2->PSC = 7;
    say("gated", TIM2->PSC);
    RCC_APB1ENR |= BIT(0);
    TIM2->PSC = 7;
    say("running", TIM2->PSC);
    REG(0x40023820) = BIT(0);
    REG(0x40023820) = 0;
    say("after_reset", TIM2->PSC);
}

CASE(random_words)
{
    run_at_168_mhz();
    RCC_AHB2ENR = BIT(6);
    REG(0x50060800) = BIT(2);
    for (int i = 0; i < 32; i++) {
        while (!(REG(0x50060804) & (BIT(0) | BIT(2))))
            ;
        if (REG(0x50060804) & BIT(2))
            return say("seed_error", REG(0x50060804));
        say("word", REG(0x50060808));
    }
    for (int i = 0; i < 3; i++)
        say("id", REG(0x1FFF7A10 + 4 * i));
    say("flash_kb", *(volatile uint16_t *)0x1FFF7A22);
    say("device", REG(0xE0042000));
}

/* Zephyr's order: the PLL first, and the bus dividers after it, if the argument has any. */
CASE(dividers_last)
{
    run_at_168_mhz();
    RCC_CFGR = 2;
    wait_cycles(50);
    RCC_CFGR |= argument;
}

CASE(low_voltage_scale)
{
    RCC_APB1ENR |= BIT(28);
    PWR_CR = 0;
    run_at_168_mhz();
}

CASE(shared_pll_input)
{
    RCC_CR |= BIT(26);
    RCC_PLLCFGR = 7 << 24 | BIT(22) | 336 << 6 | 8;
    say("config", RCC_PLLCFGR & 0x0FFFFFFF);
}
