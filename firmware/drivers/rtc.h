/* The RTC, on the 32,768 Hz crystal. It is never set: it counts from power-on. */
#pragma once

#include "board.h"

/* Returns whether it was already running, as it is after a reset or Standby. */
bool rtc_start(void);
/* The crystal takes seconds to start. Once it has, this lets the RTC count on from `now_ms`. */
void rtc_take_over(uint64_t now_ms);
bool rtc_is_running(void);
uint64_t rtc_now_ms(void);

/* Raises an interrupt that also ends Stop and Standby. A long delay ends up to a second early, and
 * none is longer than 18 hours. */
void rtc_set_alarm(uint64_t delay_ms);
bool rtc_alarm_has_rung(void);
void rtc_cancel_alarm(void);
