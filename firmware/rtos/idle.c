/* Tickless idle. Short sleeps are timed by SysTick, in FreeRTOS's own port; long ones and Stop
 * mode by the RTC. In both, an interrupt that readies no task goes straight back to sleep. */
#include "FreeRTOS.h"
#include "task.h"

#include "os.h"
#include "power.h"
#include "rtc.h"
#include "rtos.h"
#include "serial.h"

/* Restarting the crystal takes 2 ms. */
#define MIN_STOP_TICKS 10
#define MIN_RTC_TICKS 750

void vPortSuppressTicksAndSleep(TickType_t ticks);

static volatile bool may_stop;

void rtos_allow_stop(bool is_allowed)
{
    may_stop = is_allowed;
}

static bool serve_interrupts_and_stay_idle(void)
{
    __asm__ volatile("cpsie i; isb; cpsid i" ::: "memory");
    return eTaskConfirmSleepModeStatus() != eAbortSleep;
}

void rtos_sleep_until_needed(void)
{
    do
        power_sleep();
    while (serve_interrupts_and_stay_idle());
}

static void sleep_on_rtc(uint32_t ticks)
{
    __asm__ volatile("cpsid i" ::: "memory");
    SYST_CSR &= ~SYST_CSR_ENABLE;
    uint64_t start_ms = rtc_now_ms();
    rtc_set_alarm(ticks);
    while (serve_interrupts_and_stay_idle() && !rtc_alarm_has_rung()) {
        if (may_stop && serial_is_idle(SERIAL_CONSOLE))
            power_stop();
        else
            power_sleep();
    }
    rtc_cancel_alarm();
    uint64_t slept_ms = rtc_now_ms() - start_ms;
    vTaskStepTick((TickType_t)MIN(slept_ms, ticks));
    SYST_CSR |= SYST_CSR_ENABLE;
    __asm__ volatile("cpsie i" ::: "memory");
}

void rtos_idle(uint32_t ticks)
{
    if (!rtc_is_running())
        rtc_take_over(os_now_ms());
    if (rtc_is_running() && ticks >= (may_stop ? MIN_STOP_TICKS : MIN_RTC_TICKS))
        sleep_on_rtc(ticks);
    else
        vPortSuppressTicksAndSleep(ticks);
}

/* For the last tick of a wait, which is too short for tickless idle. */
void vApplicationIdleHook(void)
{
    power_sleep();
}
