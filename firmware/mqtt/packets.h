/* Whole MQTT packets over a transport, so that no client library meets a short read or write.
 * After any failure the stream stays broken: what followed would be out of step. */
#pragma once

#include "message.h"
#include "transport.h"

enum packet_type {
    PACKET_CONNACK = 2,
    PACKET_PUBLISH,
    PACKET_PUBACK,
    PACKET_PUBREC,
    PACKET_PUBREL,
    PACKET_PUBCOMP,
    PACKET_SUBACK = 9,
    PACKET_PINGRESP = 13,
};

/* A longer topic or payload is cut to one byte over its limit. The packet can then still be
 * acknowledged, and its message is rejected as oversized. */
#define MAX_PACKET_BYTES (3 + 2 + MAX_TOPIC_BYTES + 1 + 2 + MAX_MESSAGE_BYTES + 1)

struct packet {
    enum packet_type type;
    struct span whole;
    /* What follows the fixed header. */
    struct span body;
};

/* A packet that has begun must go on within `patience_ms`. `observe` sees each one received. */
void packets_open(const struct transport *transport, uint32_t patience_ms,
                  void (*observe)(const struct packet *packet));
bool packets_are_broken(void);
void packets_break(void);

bool packets_send(const uint8_t *bytes, size_t length);
/* The packet lasts until the next call. Returns false if none began by the deadline. */
bool packets_receive(struct packet *packet, uint64_t deadline_ms);
