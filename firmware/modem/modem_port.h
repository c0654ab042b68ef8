/* The wires to the modem. firmware/drivers provides them on the board. */
#pragma once

#include "bytes.h"

#define MODEM_BOOT_BAUD 115200

/* Returns once the last byte has left. */
void modem_port_write(const void *bytes, size_t length);
/* Never waits. The end of a line or a prompt wakes the task from `os_wait_until`. */
bool modem_port_read(uint8_t *byte);
void modem_port_set_baud(uint32_t baud);

/* Both return false on a board without the pin. */
bool modem_port_enable(bool on);
bool modem_port_wake(bool awake);
