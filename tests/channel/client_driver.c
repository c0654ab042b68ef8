/* Lets ctypes drive the firmware's handshake and records. One client exists at a time. */
#include <string.h>

#include "handshake.h"

static struct handshake_policy policy;
static struct handshake handshake;
static struct record_cipher ciphers[2];

bool client_begin(int method, unsigned level, const char *broker_name, uint32_t now_s,
                  const uint8_t *root, size_t root_bytes, const uint8_t *own, size_t own_bytes,
                  const uint8_t *secret_key, const uint8_t *seed)
{
    policy = (struct handshake_policy){
        .method = method, .level = level, .broker_name = broker_name, .secret_key = secret_key};
    if (!certificate_parse(&policy.root, root, root_bytes) ||
        (secret_key && !certificate_parse(&policy.own, own, own_bytes)))
        return false;
    handshake_begin(&handshake, &policy, now_s, seed);
    return true;
}

bool client_wants_frame(void)
{
    return handshake_wants_frame(&handshake);
}

bool client_is_done(void)
{
    return handshake_is_done(&handshake);
}

/* `frame` holds WIRE_MAX_BYTES. It is read or written, as the handshake wants. */
enum refusal client_step(uint8_t *frame)
{
    memcpy(handshake.frame, frame, WIRE_MAX_BYTES);
    enum refusal refusal = handshake_step(&handshake);
    memcpy(frame, handshake.frame, WIRE_MAX_BYTES);
    if (handshake_is_done(&handshake))
        for (enum side side = SIDE_CLIENT; side <= SIDE_BROKER; side++)
            schedule_record_cipher(&handshake.schedule, side, &ciphers[side]);
    return refusal;
}

void client_seal(uint8_t *frame, const uint8_t *plaintext, size_t length)
{
    record_seal(&ciphers[SIDE_CLIENT], frame, plaintext, length);
}

enum refusal client_open(uint8_t *frame)
{
    return record_open(&ciphers[SIDE_BROKER], frame);
}

bool parses_as_certificate(const uint8_t *bytes, size_t length)
{
    struct certificate certificate;
    return certificate_parse(&certificate, bytes, length);
}
