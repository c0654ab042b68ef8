/* An open byte stream to the broker. One transport may wrap another, to encrypt for instance. */
#pragma once

#include "bytes.h"

#define TRANSPORT_CLOSED (-1)

struct transport {
    /* Sends all of it, or fails for good. */
    bool (*send)(const uint8_t *bytes, size_t length);
    /* Returns how many bytes it read, 0 at the deadline (in `os_now_ms`), or TRANSPORT_CLOSED. */
    int (*receive)(uint8_t *bytes, size_t max_bytes, uint64_t deadline_ms);
    /* Whether `receive` has news. Never waits. If not, news wakes the task from `os_wait_until`. */
    bool (*is_readable)(void);
    void (*close)(void);
};
