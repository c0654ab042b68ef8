/* How each kind of message enters the outbox, and what topic and payload it has. */
#pragma once

#include "keys.h"
#include "outbox.h"

/* Call these with the state locked. Each saves it. */
void letters_post_readings(enum criticality channel, struct span samples, uint16_t reading_bytes);
void letters_post_downgrade_alert(uint32_t count);
void letters_post_key(enum algorithm algorithm);

/* `to` has room for MAX_TOPIC_BYTES and a NUL. */
struct span letter_topic(const struct letter *letter, char *to);
/* Gives a letter that was queued before the time was known its Unix times. */
void letter_resolve_times(struct letter *letter);
/* `announced` is the set whose keys are being announced. */
struct span letter_payload(const struct letter *letter, const struct key_set *announced,
                           uint8_t *to);
