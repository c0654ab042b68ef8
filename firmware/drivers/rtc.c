#include "rtc.h"

#include "bytes.h"
#include "date.h"
#include "rtos.h"

#define SUBSECONDS 4096u
#define ASYNCHRONOUS_DIVIDER (32768 / SUBSECONDS)
#define ALARM_HZ 2048
#define MAX_ALARM_COUNT 65536u
#define FIRST_YEAR 2000
#define FIRST_UNIX_S 946684800u
#define JANUARY_FIRST 0x2101
/* A few periods of the crystal. */
#define ATTEMPTS 50000

static bool is_running;
/* The uptime at which the calendar started. RTC_BKP0R keeps it plus one, so 0 means never. */
static uint32_t start_ms;
static volatile bool has_rung;

static void use_rtc(void)
{
    start_ms = RTC_BKP0R - 1;
    rtc_cancel_alarm();
    EXTI_RTSR |= EXTI_RTC_WKUP;
    EXTI_IMR |= EXTI_RTC_WKUP;
    rtos_enable_interrupt(IRQ_RTC_WKUP);
    is_running = true;
}

static void unlock(void)
{
    RTC_WPR = 0xCA;
    RTC_WPR = 0x53;
}

bool rtc_start(void)
{
    enable_clock(&RCC_APB1ENR, RCC_APB1ENR_PWREN);
    PWR_CR |= PWR_CR_DBP;
    (void)PWR_CR;
    RCC_BDCR |= RCC_BDCR_LSEON;
    if (RCC_BDCR & RCC_BDCR_RTCEN && RCC_BDCR & RCC_BDCR_LSERDY && RTC_BKP0R != 0) {
        unlock();
        use_rtc();
    }
    return is_running;
}

void rtc_take_over(uint64_t now_ms)
{
    if (is_running || !(RCC_BDCR & RCC_BDCR_LSERDY))
        return;
    RCC_BDCR |= RCC_BDCR_RTCSEL_LSE | RCC_BDCR_RTCEN;
    unlock();
    RTC_ISR |= RTC_ISR_INIT;
    if (!wait_for(&RTC_ISR, RTC_ISR_INITF, RTC_ISR_INITF, ATTEMPTS))
        return;
    /* RM0090 asks for two writes. */
    RTC_PRER = SUBSECONDS - 1;
    RTC_PRER = (ASYNCHRONOUS_DIVIDER - 1) << 16 | (SUBSECONDS - 1);
    RTC_TR = 0;
    RTC_DR = JANUARY_FIRST;
    /* The shadow registers would be stale after Stop. */
    RTC_CR = RTC_CR_BYPSHAD;
    RTC_ISR &= ~RTC_ISR_INIT;
    RTC_BKP0R = (uint32_t)now_ms + 1;
    use_rtc();
}

bool rtc_is_running(void)
{
    return is_running;
}

static uint32_t decimal(uint32_t bcd)
{
    return 10 * (bcd >> 4) + (bcd & 15);
}

uint64_t rtc_now_ms(void)
{
    uint32_t countdown, time, day;
    do {
        countdown = RTC_SSR;
        time = RTC_TR;
        day = RTC_DR;
    } while (countdown != RTC_SSR);
    struct date date = {
        .year = FIRST_YEAR + decimal(day >> 16 & 0xFF),
        .month = decimal(day >> 8 & 0x1F),
        .day = decimal(day & 0x3F),
        .hour = decimal(time >> 16 & 0x3F),
        .minute = decimal(time >> 8 & 0x7F),
        .second = decimal(time & 0x7F),
    };
    uint32_t fraction_ms = (SUBSECONDS - 1 - MIN(countdown, SUBSECONDS - 1)) * 1000 / SUBSECONDS;
    return start_ms + (date_to_unix_s(&date) - FIRST_UNIX_S) * UINT64_C(1000) + fraction_ms;
}

static void clear_alarm(void)
{
    RTC_ISR = ~(RTC_ISR_WUTF | RTC_ISR_INIT);
    EXTI_PR = EXTI_RTC_WKUP;
}

void rtc_cancel_alarm(void)
{
    RTC_CR = RTC_CR_BYPSHAD;
    clear_alarm();
}

void rtc_set_alarm(uint64_t delay_ms)
{
    uint64_t count = (delay_ms * ALARM_HZ + 999) / 1000;
    bool in_seconds = count > MAX_ALARM_COUNT;
    if (in_seconds)
        count = MIN(delay_ms / 1000, MAX_ALARM_COUNT);
    rtc_cancel_alarm();
    wait_for(&RTC_ISR, RTC_ISR_WUTWF, RTC_ISR_WUTWF, ATTEMPTS);
    has_rung = false;
    RTC_WUTR = (uint32_t)count - 1;
    RTC_CR = RTC_CR_BYPSHAD | (in_seconds ? RTC_CR_WUCKSEL_SECONDS : 0);
    RTC_CR |= RTC_CR_WUTIE | RTC_CR_WUTE;
}

bool rtc_alarm_has_rung(void)
{
    return has_rung;
}

void rtc_wakeup_handler(void)
{
    clear_alarm();
    has_rung = true;
}
