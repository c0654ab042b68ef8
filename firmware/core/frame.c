#include "frame.h"

#define FORMAT_VERSION 1
#define MAGIC_BYTES 4
#define CRC_BYTES 4

/* zlib's CRC-32, four bits at a time. */
#define CRC_STEP(crc) ((crc) >> 1 ^ ((crc) & 1 ? 0xEDB88320u : 0))
#define CRC_NIBBLE(n) CRC_STEP(CRC_STEP(CRC_STEP(CRC_STEP(n##u))))

static uint32_t crc32(uint32_t crc, const uint8_t *bytes, size_t length)
{
    static const uint32_t table[16] = {
        CRC_NIBBLE(0),  CRC_NIBBLE(1),  CRC_NIBBLE(2),  CRC_NIBBLE(3),
        CRC_NIBBLE(4),  CRC_NIBBLE(5),  CRC_NIBBLE(6),  CRC_NIBBLE(7),
        CRC_NIBBLE(8),  CRC_NIBBLE(9),  CRC_NIBBLE(10), CRC_NIBBLE(11),
        CRC_NIBBLE(12), CRC_NIBBLE(13), CRC_NIBBLE(14), CRC_NIBBLE(15),
    };
    crc = ~crc;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

size_t frame_bytes(size_t body_bytes)
{
    return (FRAME_HEADER_BYTES + body_bytes + CRC_BYTES + 3) & ~(size_t)3;
}

bool frame_peek(struct span memory, const char *magic, struct span *body)
{
    if (memory.length < frame_bytes(0) || memcmp(memory.bytes, magic, MAGIC_BYTES) != 0 ||
        load32(memory.bytes + 4) != FORMAT_VERSION)
        return false;
    *body = (struct span){memory.bytes + FRAME_HEADER_BYTES, load32(memory.bytes + 8)};
    return body->length <= memory.length && frame_bytes(body->length) <= memory.length;
}

uint32_t frame_checksum(struct span body)
{
    return load32(body.bytes + body.length);
}

bool frame_is_intact(struct span body)
{
    const uint8_t *start = body.bytes - FRAME_HEADER_BYTES;
    return crc32(0, start, FRAME_HEADER_BYTES + body.length) == frame_checksum(body);
}

bool frame_next(struct span *rest, uint16_t *tag, struct span *value)
{
    if (rest->length < ENTRY_HEADER_BYTES)
        return false;
    *tag = load16(rest->bytes);
    *value = (struct span){rest->bytes + ENTRY_HEADER_BYTES, load16(rest->bytes + 2)};
    if (value->length > rest->length - ENTRY_HEADER_BYTES)
        return false;
    *rest = span_from(*rest, ENTRY_HEADER_BYTES + value->length);
    return true;
}

bool frame_find(struct span *rest, uint16_t tag, struct span *value)
{
    uint16_t found;
    while (frame_next(rest, &found, value))
        if (found == tag)
            return true;
    return false;
}

void frame_begin(struct frame_writer *writer, enum sector sector, size_t offset, const char *magic,
                 size_t body_bytes)
{
    *writer = (struct frame_writer){.sector = sector, .offset = offset};
    uint8_t header[FRAME_HEADER_BYTES];
    memcpy(header, magic, MAGIC_BYTES);
    store32(store32(header + MAGIC_BYTES, FORMAT_VERSION), body_bytes);
    frame_write(writer, header, sizeof header);
}

void frame_begin_entry(struct frame_writer *writer, uint16_t tag, size_t value_bytes)
{
    uint8_t header[ENTRY_HEADER_BYTES];
    store16(store16(header, tag), value_bytes);
    frame_write(writer, header, sizeof header);
}

void frame_write(struct frame_writer *writer, const uint8_t *bytes, size_t length)
{
    writer->crc = crc32(writer->crc, bytes, length);
    for (size_t i = 0; i < length; i++) {
        writer->word[writer->offset++ % 4] = bytes[i];
        if (writer->offset % 4 == 0 && !writer->failed)
            writer->failed = !flash_program(writer->sector, writer->offset - 4, writer->word);
    }
}

bool frame_end(struct frame_writer *writer)
{
    uint8_t ending[CRC_BYTES + 3] = {0, 0, 0, 0, 0xFF, 0xFF, 0xFF};
    store32(ending, writer->crc);
    frame_write(writer, ending, CRC_BYTES + (4 - writer->offset % 4) % 4);
    return !writer->failed;
}
