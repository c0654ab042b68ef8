#include "rig.h"

static volatile uint32_t updates;

static void start_timers(void)
{
    run_at_168_mhz();
    RCC_APB1ENR |= 0xF;
    RCC_APB2ENR |= 1;
}

static void count_tim1(void)
{
    TIM1->SR = ~1u;
    updates++;
}

static void count_tim3(void)
{
    TIM3->SR = ~1u;
    updates++;
}

static void time_ten_updates(volatile struct timer *timer, uint32_t control)
{
    timer->PSC = 83;
    timer->ARR = 999;
    timer->CR1 = control | BIT(2);
    timer->EGR = 1;
    timer->DIER = 1;
    updates = 0;
    say("start", 0);
    timer->CR1 |= 1;
    while (updates < 10)
        sleep();
    timer->CR1 = 0;
    say("end", 0);
}

CASE(periods)
{
    start_timers();
    on_interrupt(25, count_tim1);
    on_interrupt(29, count_tim3);
    time_ten_updates(TIM3, 0);
    time_ten_updates(TIM3, BIT(4));
    time_ten_updates(TIM3, BIT(5));
    time_ten_updates(TIM1, 0);
    TIM1->RCR = 3;
    time_ten_updates(TIM1, 0);
}

static void nothing(void)
{
}

CASE(free_running)
{
    start_timers();
    TIM2->PSC = TIM3->PSC = 83;
    TIM3->ARR = 6999;
    TIM3->EGR = 1;
    TIM2->CR1 = TIM3->CR1 = 1;
    on_interrupt(SYSTICK, nothing);
    SYST_RVR = 168000000 / 8 / 2 - 1;
    SYST_CSR = 3;
    sleep();
    uint32_t unloaded = TIM2->CNT, wrapped = TIM3->CNT;
    say("unloaded", unloaded);
    say("wrapped", wrapped);
}

CASE(one_pulse)
{
    start_timers();
    TIM3->ARR = 41999;
    say("start", 0);
    TIM3->CR1 = BIT(3) | 1;
    while (TIM3->CR1 & 1)
        ;
    say("end", 0);
}

CASE(pwm)
{
    start_timers();
    TIM3->PSC = 83;
    TIM3->ARR = 999;
    TIM3->CCR[0] = 250;
    TIM3->CCMR[0] = 6 << 4 | BIT(3);
    TIM3->CCER = 1;
    TIM3->EGR = 1;
    set_pin_mode('C', 6, ALTERNATE, 2);
    TIM3->CR1 = 1;
}

static uint32_t captured_period(volatile struct timer *timer, int channel)
{
    uint32_t times[2];

    timer->CCER = BIT(4 * channel);
    timer->EGR = 1;
    timer->CR1 = 1;
    for (int i = 0; i < 2; i++) {
        while (!(timer->SR & BIT(channel + 1)))
            ;
        times[i] = timer->CCR[channel];
    }
    return times[1] - times[0];
}

CASE(capture)
{
    start_timers();
    RCC_CSR |= 1;
    TIM5->OR = 1 << 6;
    TIM5->CCMR[1] = 3 << 10 | 1 << 8;
    say("lsi", captured_period(TIM5, 3));
    set_pin_mode('A', 5, ALTERNATE, 1);
    TIM2->PSC = 83;
    TIM2->CCMR[0] = 1;
    say("pin", captured_period(TIM2, 0));
}

CASE(chained)
{
    start_timers();
    TIM3->ARR = 8399;
    TIM3->CR2 = 2 << 4;
    TIM2->SMCR = 2 << 4 | 7;
    TIM2->CR1 = TIM3->CR1 = 1;
    wait_cycles(168000 * 5 + 8000);
    say("count", TIM2->CNT);
}
