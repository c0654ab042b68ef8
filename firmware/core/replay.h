/* A bounded record of the messages accepted. What no longer fits raises a floor, at or below which
 * every timestamp is refused, so a full record can refuse a fresh message but never admit a replay.
 */
#pragma once

#include "message.h"

#define REPLAY_CAPACITY 64
#define REPLAY_IDENTITY_BYTES 8

struct replay_record {
    /* The lowest timestamp that can still be judged. */
    uint32_t known_from_s;
    uint32_t count;
    struct {
        uint32_t timestamp_s;
        uint8_t identity[REPLAY_IDENTITY_BYTES];
    } seen[REPLAY_CAPACITY];
};

/* Records an authentic message, unless it is a duplicate or may be one. */
enum reason replay_admit(struct replay_record *record, struct span covered, uint32_t timestamp_s);
void replay_forget_until(struct replay_record *record, uint32_t timestamp_s);
