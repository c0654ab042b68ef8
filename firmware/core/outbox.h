/* Messages that wait for the broker, oldest first. They are kept unsigned, which is what lets
 * dozens fit in backup SRAM; the signature is made when a message's turn comes. */
#pragma once

#include "algorithms.h"

#define OUTBOX_BYTES 2048

enum letter_kind {
    /* The content is samples; see readings.h. */
    LETTER_READINGS,
    /* The content is text. */
    LETTER_DOWNGRADE_ALERT,
    /* The content is the `enum algorithm` whose next key is announced. */
    LETTER_KEY,
};

enum letter_stage {
    LETTER_NEW,
    /* The broker may have it. */
    LETTER_PUBLISHED,
    /* At QoS 2: the broker has it, and awaits its release. */
    LETTER_RECEIVED,
};

struct letter {
    uint32_t sequence;
    uint32_t timestamp_s;
    /* The low half of `os_now_ms`. */
    uint32_t queued_ms;
    uint16_t content_bytes;
    /* What each reading is padded to. */
    uint16_t reading_bytes;
    uint8_t kind;
    /* The class that picks the topic, and the class that the topic has. */
    uint8_t channel : 2;
    uint8_t criticality : 2;
    uint8_t stage : 2;
    uint8_t wait_reported : 1;
    /* ALGORITHM_NONE until first signed. A resent message has the same one, so that a subscriber
     * can tell that it is a duplicate. */
    uint8_t algorithm;
    uint8_t content[];
};

struct outbox {
    uint32_t used_bytes;
    _Alignas(4) uint8_t letters[OUTBOX_BYTES];
};

/* Pointers to letters last until the next addition or removal. Both return NULL at the end. */
struct letter *outbox_first(struct outbox *outbox);
struct letter *outbox_next(struct outbox *outbox, struct letter *letter);
struct letter *outbox_find(struct outbox *outbox, uint32_t sequence);

/* Makes room by dropping unsent letters of lower classes, or else drops the new one. Each drop is
 * reported. */
bool outbox_add(struct outbox *outbox, const struct letter *header, const uint8_t *content);
void outbox_remove(struct outbox *outbox, struct letter *letter);
void outbox_drop(struct outbox *outbox, struct letter *letter, const char *reason);

/* Drops what is too old, and returns when the next letter will be. */
uint64_t outbox_expire(struct outbox *outbox, uint64_t now_ms);
