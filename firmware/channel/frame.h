/* Every handshake message and record is a frame: a type, a length and a body. */
#pragma once

#include "certificate.h"

#define FRAME_HEADER_BYTES 3
#define FRAME_MAX_BYTES (FRAME_HEADER_BYTES + CERTIFICATE_MAX_BYTES)

enum frame_type {
    FRAME_CLIENT_HELLO = 1,
    FRAME_BROKER_HELLO,
    FRAME_CERTIFICATE,
    FRAME_SIGNATURE,
    FRAME_KEY_EXCHANGE,
    FRAME_RENEWAL,
    FRAME_FINISHED,
    FRAME_ALERT,
    FRAME_RECORD,
};

static inline size_t frame_body_bytes(const uint8_t *frame)
{
    return (size_t)frame[1] << 8 | frame[2];
}

static inline size_t frame_bytes(const uint8_t *frame)
{
    return FRAME_HEADER_BYTES + frame_body_bytes(frame);
}

static inline void frame_set_header(uint8_t *frame, enum frame_type type, size_t body_bytes)
{
    frame[0] = (uint8_t)type;
    frame[1] = (uint8_t)(body_bytes >> 8);
    frame[2] = (uint8_t)body_bytes;
}

/* Judges a header, before the body is read into a buffer that holds `capacity` with the header. */
static inline bool frame_header_is_valid(const uint8_t *frame, size_t capacity)
{
    return frame[0] >= FRAME_CLIENT_HELLO && frame[0] <= FRAME_RECORD &&
           frame_bytes(frame) <= capacity;
}
