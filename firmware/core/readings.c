#include "readings.h"

#include <stdlib.h>

#include "message.h"
#include "os.h"
#include "settings.h"

void sample_encode(uint8_t *to, uint32_t sequence, uint32_t timestamp_s, uint16_t counts)
{
    store16(store32(store32(to, sequence), timestamp_s), counts);
}

uint8_t *samples_render(uint8_t *to, struct span samples, size_t reading_bytes)
{
    for (size_t at = 0; at < samples.length; at += SAMPLE_BYTES, to += reading_bytes) {
        memset(to, 0, reading_bytes);
        memcpy(to, samples.bytes + at, SAMPLE_BYTES);
    }
    return to;
}

bool readings_skip(struct last_sent *last, uint16_t counts, uint64_t now_ms)
{
    if (settings.skip_unchanged && last->exists && now_ms - last->at_ms < settings.heartbeat_ms &&
        (uint32_t)abs(counts - last->counts) <= settings.deadband_counts)
        return true;
    *last = (struct last_sent){.at_ms = now_ms, .counts = counts, .exists = true};
    return false;
}

bool batch_accepts(const struct batch *batch, uint16_t reading_bytes)
{
    return batch->count == 0 || batch->reading_bytes == reading_bytes;
}

void batch_add(struct batch *batch, const uint8_t *sample, uint16_t reading_bytes, uint64_t now_ms)
{
    if (batch->count == 0) {
        batch->opened_ms = now_ms;
        batch->reading_bytes = reading_bytes;
    }
    memcpy(batch->samples + SAMPLE_BYTES * batch->count++, sample, SAMPLE_BYTES);
}

uint64_t batch_due_ms(const struct batch *batch)
{
    if (batch->count == 0)
        return NEVER_MS;
    if (batch->count >= MIN(settings.aggregate_count, MAX_BATCH_SAMPLES) ||
        (batch->count + 1) * batch->reading_bytes > MAX_PAYLOAD_BYTES)
        return batch->opened_ms;
    return settings.aggregate_within_ms ? batch->opened_ms + settings.aggregate_within_ms
                                        : NEVER_MS;
}
