/* Samples, and the two ways to send fewer of the low class: skipping and aggregating. */
#pragma once

#include "bytes.h"

/* A sequence number, a timestamp and ADC counts. On the wire, zeros pad it to a reading. */
#define SAMPLE_BYTES 10
#define SAMPLE_TIMESTAMP_OFFSET 4
#define MAX_BATCH_SAMPLES 100

struct last_sent {
    uint64_t at_ms;
    uint16_t counts;
    bool exists;
};

struct batch {
    uint64_t opened_ms;
    uint16_t count;
    uint16_t reading_bytes;
    uint8_t samples[MAX_BATCH_SAMPLES * SAMPLE_BYTES];
};

void sample_encode(uint8_t *to, uint32_t sequence, uint32_t timestamp_s, uint16_t counts);
/* Pads each sample, and returns the end of what it wrote. */
uint8_t *samples_render(uint8_t *to, struct span samples, size_t reading_bytes);

/* Returns whether to skip a value. If not, it becomes the one to compare with. */
bool readings_skip(struct last_sent *last, uint16_t counts, uint64_t now_ms);

/* An open batch takes only readings of its own size. */
bool batch_accepts(const struct batch *batch, uint16_t reading_bytes);
void batch_add(struct batch *batch, const uint8_t *sample, uint16_t reading_bytes, uint64_t now_ms);
/* When the batch is to be sent: at once if it is full, never if it is empty. */
uint64_t batch_due_ms(const struct batch *batch);
