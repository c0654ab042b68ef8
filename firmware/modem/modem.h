/* An ESP32 with ESP-AT: its power, Wi-Fi, time and one TCP connection. Failures are reported. */
#pragma once

#include "transport.h"

/* Wakes, resets, configures and joins, as far as each is needed. */
bool modem_join(void);
bool modem_has_address(void);
/* Asks SNTP. */
bool modem_read_time(uint32_t *unix_s);
/* Returns NULL on failure. */
const struct transport *modem_connect(const char *host, uint16_t port);
/* Catches up on what the modem may have said while the MCU was asleep or stalled. */
void modem_catch_up(void);

/* Light sleep keeps Wi-Fi and the connection. */
void modem_doze(void);
bool modem_is_dozing(void);
void modem_rouse(void);

/* Deep sleep keeps nothing. `modem_join` ends it, with the enable pin; on a board without one, the
 * modem sleeps only for `planned_ms`. Returns when the modem will wake by itself. */
uint64_t modem_shut_down(uint64_t planned_ms);
