/* What the hardware-free code needs from its surroundings. firmware/rtos provides it on the board,
 * and the tests do on the host. */
#pragma once

#include "bytes.h"

#define NEVER_MS UINT64_MAX

/* Since power-on. With an RTC, it carries on through reset and Standby. */
uint64_t os_now_ms(void);
/* Sleeps until the deadline, or until the task is woken. Callers check again for what they want. */
void os_wait_until(uint64_t deadline_ms);

static inline void os_sleep_ms(uint32_t duration_ms)
{
    uint64_t deadline_ms = os_now_ms() + duration_ms;
    while (os_now_ms() < deadline_ms)
        os_wait_until(deadline_ms);
}

void *os_allocate(size_t bytes);
void os_free(void *block);
size_t os_largest_free_bytes(void);

/* Calls `work` on a stack taken from the heap, and wipes that stack afterwards.
 * Returns false if there is no room for it. */
bool os_run_in_workspace(size_t stack_bytes, void (*work)(void *), void *argument);

/* It wraps, and stays at 0 without a cycle counter. */
uint32_t os_cycles(void);

void os_random(uint8_t *output, size_t length);
