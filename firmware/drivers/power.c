#include "power.h"

const char *power_reset_cause(void)
{
    uint32_t flags = RCC_CSR;
    bool was_in_standby = PWR_CSR & PWR_CSR_SBF;
    RCC_CSR |= RCC_CSR_RMVF;
    PWR_CR |= PWR_CR_CSBF;
    /* Every reset but the end of Standby also pulls the pin low. */
    return flags & RCC_CSR_WDGRSTF   ? "watchdog"
           : flags & RCC_CSR_SFTRSTF ? "software"
           : flags & RCC_CSR_PORRSTF ? "power-on"
           : flags & RCC_CSR_PINRSTF ? "pin"
           : was_in_standby          ? "standby"
                                     : "unknown";
}

void power_sleep(void)
{
    __asm__ volatile("dsb; wfi; isb" ::: "memory");
}

void power_stop(void)
{
    uint32_t running_hz = clock_hz();
    PWR_CR |= PWR_CR_LPDS | PWR_CR_FPDS;
    SCB_SCR |= SCB_SCR_SLEEPDEEP;
    power_sleep();
    SCB_SCR &= ~SCB_SCR_SLEEPDEEP;
    /* If an interrupt was already pending, the clock never stopped. */
    if ((RCC_CFGR & RCC_CFGR_SWS) != RCC_CFGR_SWS_PLL && running_hz >= BOARD_MIN_CLOCK_HZ)
        clock_start(running_hz);
}

void power_standby(void)
{
    __asm__ volatile("cpsid i");
    SYST_CSR = 0;
    PWR_CR |= PWR_CR_PDDS | PWR_CR_CWUF;
    (void)PWR_CR;
    SCB_SCR |= SCB_SCR_SLEEPDEEP;
    power_sleep();
    /* An interrupt was pending. Starting afresh comes to the same as a short Standby. */
    board_reset();
}
