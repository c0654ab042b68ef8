/* Unix time: an offset, from SNTP or the record, on the RTC's count since power-on. */
#pragma once

#include "bytes.h"

void calendar_start(void);
bool calendar_is_set(void);
/* Asks SNTP if that is due. Returns whether the time is known afterwards. */
bool calendar_synchronise(void);

/* Until the time is known, this gives seconds since power-on, which `calendar_resolve` turns into
 * Unix time later. */
uint32_t calendar_now_s(void);
uint32_t calendar_resolve(uint32_t time_s);

/* Between Unix time and `os_now_ms`. */
uint32_t calendar_unix_s(uint64_t uptime_ms);
uint64_t calendar_uptime_ms(uint64_t unix_s);
