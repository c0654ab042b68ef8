/* Every handshake message and record is a frame: a type, a length and a body. */
#pragma once

#include "certificate.h"

#define WIRE_HEADER_BYTES 3
#define WIRE_MAX_BYTES (WIRE_HEADER_BYTES + CERTIFICATE_MAX_BYTES)

enum wire_type {
    WIRE_CLIENT_HELLO = 1,
    WIRE_BROKER_HELLO,
    WIRE_CERTIFICATE,
    WIRE_SIGNATURE,
    WIRE_KEY_EXCHANGE,
    WIRE_RENEWAL,
    WIRE_FINISHED,
    WIRE_ALERT,
    WIRE_RECORD,
    /* Not a frame: what a broker that speaks plain MQTT would begin with. */
    WIRE_MQTT_CONNACK = 0x20,
};

static inline size_t wire_body_bytes(const uint8_t *frame)
{
    return (size_t)frame[1] << 8 | frame[2];
}

static inline size_t wire_bytes(const uint8_t *frame)
{
    return WIRE_HEADER_BYTES + wire_body_bytes(frame);
}

static inline void wire_set_header(uint8_t *frame, enum wire_type type, size_t body_bytes)
{
    frame[0] = (uint8_t)type;
    frame[1] = (uint8_t)(body_bytes >> 8);
    frame[2] = (uint8_t)body_bytes;
}

/* Judges a header, before the body is read into a buffer that holds `capacity` with the header. */
static inline enum refusal wire_check_header(const uint8_t *frame, size_t capacity)
{
    if (frame[0] == WIRE_MQTT_CONNACK)
        return REFUSAL_DOWNGRADE;
    bool is_known = frame[0] >= WIRE_CLIENT_HELLO && frame[0] <= WIRE_RECORD;
    return is_known && wire_bytes(frame) <= capacity ? REFUSAL_NONE : REFUSAL_MALFORMED;
}
