#include "message.h"

enum {
    TYPE_UNSIGNED,
    TYPE_SIGNED
};

const char *reason_name(enum reason reason)
{
#define AS_TEXT(name, text) text,
    static const char *const names[] = {REASONS(AS_TEXT)};
    return names[reason];
}

enum reason message_decode(struct span data, struct message *message)
{
    if (data.length > MAX_MESSAGE_BYTES)
        return REASON_OVERSIZED;
    if (data.length < MESSAGE_HEADER_BYTES || data.bytes[0] > TYPE_SIGNED)
        return REASON_MALFORMED;
    size_t payload_bytes = load16(data.bytes + 1);
    if (payload_bytes > MAX_PAYLOAD_BYTES)
        return REASON_OVERSIZED;
    *message = (struct message){
        .payload = {data.bytes + MESSAGE_HEADER_BYTES, payload_bytes},
        .algorithm = ALGORITHM_UNSIGNED,
    };
    size_t end = MESSAGE_HEADER_BYTES + payload_bytes;
    if (data.bytes[0] == TYPE_UNSIGNED)
        return data.length == end ? REASON_NONE : REASON_MALFORMED;
    if (data.length < end + MESSAGE_TRAILER_BYTES)
        return REASON_MALFORMED;

    const uint8_t *trailer = data.bytes + end;
    message->algorithm = algorithm_of(trailer[0]);
    if (message->algorithm == ALGORITHM_NONE)
        return REASON_UNKNOWN_ALGORITHM;
    message->key_id = load16(trailer + 1);
    message->timestamp_s = load32(trailer + 3);
    message->signature = span_from(data, end + MESSAGE_TRAILER_BYTES);
    size_t expected_bytes = algorithms[message->algorithm].scheme->signature_bytes;
    if (load16(trailer + 7) != expected_bytes || message->signature.length != expected_bytes)
        return REASON_MALFORMED;
    return REASON_NONE;
}

size_t message_payload_offset(struct span topic)
{
    return 2 + topic.length + MESSAGE_HEADER_BYTES;
}

struct span message_write_covered(uint8_t *to, struct span topic, const struct message *message)
{
    bool is_signed = message->algorithm != ALGORITHM_UNSIGNED;
    uint8_t *end = store_span(store16(to, topic.length), topic);
    *end++ = is_signed ? TYPE_SIGNED : TYPE_UNSIGNED;
    end = store16(end, message->payload.length);
    if (end != message->payload.bytes)
        store_span(end, message->payload);
    end += message->payload.length;
    if (is_signed) {
        const struct algorithm_info *algorithm = &algorithms[message->algorithm];
        *end++ = algorithm->wire_id;
        end = store32(store16(end, message->key_id), message->timestamp_s);
        end = store16(end, algorithm->scheme->signature_bytes);
    }
    return (struct span){to, (size_t)(end - to)};
}

bool public_key_decode(struct span *rest, struct public_key *key)
{
    if (rest->length < PUBLIC_KEY_HEADER_BYTES)
        return false;
    *key = (struct public_key){
        .algorithm = algorithm_of(rest->bytes[0]),
        .key_id = load16(rest->bytes + 1),
        .active_from_s = load32(rest->bytes + 3),
        .material = rest->bytes + PUBLIC_KEY_HEADER_BYTES,
    };
    if (key->algorithm == ALGORITHM_NONE)
        return false;
    size_t bytes = PUBLIC_KEY_HEADER_BYTES + algorithms[key->algorithm].scheme->public_key_bytes;
    if (rest->length < bytes)
        return false;
    *rest = span_from(*rest, bytes);
    return true;
}

uint8_t *public_key_encode(uint8_t *to, const struct public_key *key)
{
    const struct algorithm_info *algorithm = &algorithms[key->algorithm];
    *to++ = algorithm->wire_id;
    to = store32(store16(to, key->key_id), key->active_from_s);
    return store_span(to, (struct span){key->material, algorithm->scheme->public_key_bytes});
}
