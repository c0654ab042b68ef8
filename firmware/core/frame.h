/* Everything in flash is framed alike: magic, version, length, entries, CRC-32. An entry is a tag,
 * a length and a value. The CRC is written last, so a frame is either whole or ignored. */
#pragma once

#include "flash.h"

#define FRAME_HEADER_BYTES 12
#define ENTRY_HEADER_BYTES 4

/* The room that a frame takes: a whole number of words. */
size_t frame_bytes(size_t body_bytes);
/* Finds the body of the frame at the start of `memory`, without checking its CRC. */
bool frame_peek(struct span memory, const char *magic, struct span *body);
/* `body` comes from `frame_peek`. */
bool frame_is_intact(struct span body);
uint32_t frame_checksum(struct span body);

/* Takes the next entry off the front of `rest`. */
bool frame_next(struct span *rest, uint16_t *tag, struct span *value);
/* The same, skipping entries with other tags. */
bool frame_find(struct span *rest, uint16_t tag, struct span *value);

struct frame_writer {
    enum sector sector;
    size_t offset;
    uint32_t crc;
    uint8_t word[4];
    bool failed;
};

void frame_begin(struct frame_writer *writer, enum sector sector, size_t offset, const char *magic,
                 size_t body_bytes);
void frame_begin_entry(struct frame_writer *writer, uint16_t tag, size_t value_bytes);
void frame_write(struct frame_writer *writer, const uint8_t *bytes, size_t length);
/* Returns whether all of the frame was written. */
bool frame_end(struct frame_writer *writer);
