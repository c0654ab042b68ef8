/* The MCU's low-power modes, and why it started. */
#pragma once

#include "board.h"

/* Call it once, after `rtc_start`: it clears the flags. */
const char *power_reset_cause(void);

/* With interrupts masked, waits until one is pending. After Stop, the clock runs as before. */
void power_sleep(void);
void power_stop(void);
/* Ends in a reset, at the RTC's alarm. */
_Noreturn void power_standby(void);
