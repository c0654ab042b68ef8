#include "letters.h"

#include <inttypes.h>
#include <stdio.h>

#include "calendar.h"
#include "os.h"
#include "report.h"
#include "settings.h"
#include "state.h"

#define SEQUENCE_BYTES 4

struct span letter_topic(const struct letter *letter, char *to)
{
    static const char *const readings[CRITICALITY_COUNT] = {"telemetry/reading", "status/reading",
                                                            "alert/reading", "critical/reading"};
    const char *suffix = letter->kind == LETTER_READINGS ? readings[letter->channel]
                         : letter->kind == LETTER_KEY    ? KEY_TOPIC_SUFFIX
                                                         : "alert/downgrades";
    snprintf(to, MAX_TOPIC_BYTES + 1, "device/%s/%s", settings.device_id, suffix);
    return span_of(to);
}

static void post(struct letter *letter, const uint8_t *content, size_t payload_bytes)
{
    char topic[MAX_TOPIC_BYTES + 1];
    letter->criticality = topic_criticality(letter_topic(letter, topic));
    letter->timestamp_s = calendar_now_s();
    letter->queued_ms = (uint32_t)os_now_ms();
    letter->algorithm = ALGORITHM_NONE;
    report("queued seq=%" PRIu32 " criticality=%s payload_bytes=%u", letter->sequence,
           criticality_names[letter->criticality], (unsigned)payload_bytes);
    outbox_add(&state.outbox, letter, content);
    state_save();
}

void letters_post_readings(enum criticality channel, struct span samples, uint16_t reading_bytes)
{
    struct letter letter = {
        .sequence = load32(samples.bytes),
        .kind = LETTER_READINGS,
        .channel = channel,
        .content_bytes = (uint16_t)samples.length,
        .reading_bytes = reading_bytes,
    };
    post(&letter, samples.bytes, samples.length / SAMPLE_BYTES * reading_bytes);
}

void letters_post_downgrade_alert(uint32_t count)
{
    char text[sizeof "downgrades=4294967295"];
    struct letter letter = {
        .sequence = state.next_sequence++,
        .kind = LETTER_DOWNGRADE_ALERT,
        .content_bytes = (uint16_t)snprintf(text, sizeof text, "downgrades=%" PRIu32, count),
    };
    post(&letter, (const uint8_t *)text, SEQUENCE_BYTES + letter.content_bytes);
}

void letters_post_key(enum algorithm algorithm)
{
    struct letter letter = {
        .sequence = state.next_sequence++,
        .kind = LETTER_KEY,
        .content_bytes = 1,
    };
    size_t key_bytes = PUBLIC_KEY_HEADER_BYTES + algorithms[algorithm].scheme->public_key_bytes;
    post(&letter, &(uint8_t){algorithm}, SEQUENCE_BYTES + key_bytes);
}

void letter_resolve_times(struct letter *letter)
{
    letter->timestamp_s = calendar_resolve(letter->timestamp_s);
    if (letter->kind != LETTER_READINGS)
        return;
    for (size_t at = SAMPLE_TIMESTAMP_OFFSET; at < letter->content_bytes; at += SAMPLE_BYTES)
        store32(letter->content + at, calendar_resolve(load32(letter->content + at)));
}

struct span letter_payload(const struct letter *letter, const struct key_set *announced,
                           uint8_t *to)
{
    struct span content = {letter->content, letter->content_bytes};
    uint8_t *end;
    if (letter->kind == LETTER_READINGS) {
        end = samples_render(to, content, letter->reading_bytes);
    } else if (letter->kind == LETTER_KEY) {
        struct public_key key = keys_public(announced, letter->content[0]);
        end = public_key_encode(store32(to, letter->sequence), &key);
    } else {
        end = store_span(store32(to, letter->sequence), content);
    }
    return (struct span){to, (size_t)(end - to)};
}
