/* Commands and their replies, and what the modem announces unasked in between. */
#pragma once

#include "at_parser.h"

#define AT_REPLY_TIMEOUT_MS 2000

enum at_result {
    AT_OK,
    AT_ERROR,
    /* The modem was silent or busy, or restarted. Only a reset puts it in a known state again. */
    AT_LOST,
};

struct at_status {
    /* Set by `ready`. */
    bool has_booted;
    /* Set by whoever has configured the modem; cleared by `ready` and by AT_LOST. */
    bool is_configured;
    bool is_joined;
    bool is_connected;
    bool has_data_waiting;
    /* The last `+NAME:...` line of the latest command. */
    char information[AT_MAX_LINE_BYTES + 1];
    /* Socket data from the latest command that read any. */
    uint8_t data[AT_MAX_DATA_BYTES];
    size_t data_bytes;
};

extern struct at_status at;

/* Takes in what has arrived, without waiting. */
void at_poll(void);
/* Throws away what has arrived, which may have been cut by a sleep or a reset. */
void at_discard(void);
enum at_result at_command(uint32_t timeout_ms, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* One AT+CIPSEND. */
enum at_result at_send(const uint8_t *bytes, size_t length);
