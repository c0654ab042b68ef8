/* The node's surroundings on the host: a clock that jumps, flash in RAM, and scripted wires. */
#pragma once

#include "flash.h"
#include "transport.h"

#define SECTOR_BYTES (128 * 1024)
#define DATA_SECTORS 5

extern uint8_t host_flash[DATA_SECTORS][SECTOR_BYTES];
/* Called halfway through each erase and each programmed word, and again after it. */
extern void (*host_flash_observer)(void);

extern uint64_t host_now_ms;
extern size_t host_free_bytes;
extern char host_console[1 << 16];
void host_clear_console(void);

/* In a script, this byte is a pause that lasts until the code waits. Twice is the byte itself. */
#define SCRIPT_PAUSE 0xFE

/* What the modem's port and `host_transport` will read. What is written to either is kept. */
void host_play(const uint8_t *script, size_t length);
extern const struct transport host_transport;
extern bool host_transport_fails;
extern uint8_t host_written[1 << 16];
extern size_t host_written_bytes;
