/* The way to the broker: modem, Wi-Fi, time, transport and session, with back-off. */
#pragma once

#include "bytes.h"

/* Returns whether the session is open. If not, the next attempt is at `state.retry_due_ms`. */
bool connection_open(void);
/* Lets the next failure start from the shortest back-off. */
void connection_note_success(void);
/* Whether the modem has been woken since the last rest. */
bool connection_is_awake(void);
/* Puts the modem to sleep as the duty cycle says. Returns when it next needs attention. */
uint64_t connection_rest(uint64_t planned_wake_ms);
