#include "packets.h"

#include "os.h"

/* The type, and two bytes of length. */
#define HEADER_ROOM 3
#define MAX_LENGTH_BYTES 4
#define QOS_BITS 0x06

static const struct transport *stream;
static uint32_t stream_patience_ms;
static void (*observer)(const struct packet *packet);
static bool is_broken = true;
static uint8_t buffer[MAX_PACKET_BYTES];

void packets_open(const struct transport *transport, uint32_t patience_ms,
                  void (*observe)(const struct packet *packet))
{
    stream = transport;
    stream_patience_ms = patience_ms;
    observer = observe;
    is_broken = false;
}

bool packets_are_broken(void)
{
    return is_broken;
}

void packets_break(void)
{
    is_broken = true;
}

bool packets_send(const uint8_t *bytes, size_t length)
{
    is_broken = is_broken || !stream->send(bytes, length);
    return !is_broken;
}

static void read_exactly(uint8_t *to, size_t length)
{
    while (length > 0 && !is_broken) {
        int count = stream->receive(to, length, os_now_ms() + stream_patience_ms);
        if (count <= 0) {
            is_broken = true;
            return;
        }
        to += count;
        length -= (size_t)count;
    }
}

/* Reads `length` of the `left` bytes, keeps up to `limit` of them, and returns their end. */
static uint8_t *read_part(uint8_t *to, size_t length, size_t limit, size_t *left)
{
    if (length > *left) {
        is_broken = true;
        return to;
    }
    *left -= length;
    size_t kept = MIN(length, limit);
    read_exactly(to, kept);
    uint8_t discarded[64];
    for (length -= kept; length > 0 && !is_broken; length -= MIN(length, sizeof discarded))
        read_exactly(discarded, MIN(length, sizeof discarded));
    return to + kept;
}

static size_t read_length(void)
{
    size_t length = 0;
    for (unsigned i = 0; i < MAX_LENGTH_BYTES; i++) {
        uint8_t byte = 0;
        read_exactly(&byte, 1);
        length |= (size_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80)
            return length;
    }
    is_broken = true;
    return 0;
}

static uint8_t *read_publish(uint8_t *body, uint8_t flags, size_t left)
{
    uint8_t *topic = read_part(body, 2, 2, &left);
    uint8_t *end = read_part(topic, load16(body), MAX_TOPIC_BYTES + 1, &left);
    store16(body, (uint32_t)(end - topic));
    if (flags & QOS_BITS)
        end = read_part(end, 2, 2, &left);
    if ((flags & QOS_BITS) == QOS_BITS)
        is_broken = true;
    return read_part(end, left, MAX_MESSAGE_BYTES + 1, &left);
}

/* The length that every other packet from a broker has, with one filter to a SUBSCRIBE. */
static bool has_its_length(enum packet_type type, size_t length)
{
    if (type == PACKET_SUBACK)
        return length == 3;
    if (type == PACKET_PINGRESP)
        return length == 0;
    return type >= PACKET_CONNACK && type <= PACKET_PUBCOMP && length == 2;
}

bool packets_receive(struct packet *packet, uint64_t deadline_ms)
{
    uint8_t first;
    int count = is_broken ? TRANSPORT_CLOSED : stream->receive(&first, 1, deadline_ms);
    is_broken = count < 0;
    if (count <= 0)
        return false;

    packet->type = first >> 4;
    size_t length = read_length();
    uint8_t *body = buffer + HEADER_ROOM;
    if (packet->type == PACKET_PUBLISH)
        length = (size_t)(read_publish(body, first, length) - body);
    else if (has_its_length(packet->type, length))
        read_exactly(body, length);
    else
        is_broken = true;
    if (is_broken)
        return false;

    uint8_t *start = body;
    if (length >= 0x80)
        *--start = (uint8_t)(length >> 7);
    *--start = (uint8_t)(length >= 0x80 ? length | 0x80 : length);
    *--start = first;
    packet->body = (struct span){body, length};
    packet->whole = (struct span){start, (size_t)(body - start) + length};
    observer(packet);
    return true;
}
