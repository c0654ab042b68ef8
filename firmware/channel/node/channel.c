#include "channel.h"

#include "credentials.h"
#include "os.h"
#include "report.h"
#include "settings.h"
#include "wipe.h"

/* What a step needs around its scheme: hashing, HKDF and the calls that lead there. */
#define STEP_STACK_BYTES 1536

static const char *const refusal_names[REFUSAL_COUNT] = {
    "none",          "malformed",    "unexpected",    "downgrade",  "untrusted",
    "not-an-issuer", "expired",      "not-yet-valid", "wrong-peer", "unknown-peer",
    "bad-signature", "bad-finished", "bad-record",
};

/* It exists while the channel is open. */
static struct channel {
    const struct transport *stream;
    bool is_broken;
    struct record_cipher ciphers[2];
    /* How much of the next frame has arrived. */
    size_t arrived_bytes;
    /* Plaintext in `incoming` that MQTT has not read yet. */
    struct span unread;
    size_t outgoing_bytes;
    uint8_t incoming[RECORD_FRAME_BYTES];
    uint8_t outgoing[RECORD_FRAME_BYTES];
} *channel;

/* It exists during the handshake. */
struct attempt {
    struct handshake_policy policy;
    struct handshake handshake;
    enum refusal refusal;
    uint32_t cycles;
    size_t deepest_stack_bytes;
};

static void flush(void)
{
    if (channel->outgoing_bytes > 0 && !channel->is_broken)
        channel->is_broken = !channel->stream->send(channel->outgoing, channel->outgoing_bytes);
    channel->outgoing_bytes = 0;
}

/* Gathers a flight, because each send is a command to the modem and a packet of its own. */
static void queue(const uint8_t *frame)
{
    for (size_t done = 0, part; done < wire_bytes(frame); done += part) {
        part = MIN(wire_bytes(frame) - done, sizeof channel->outgoing - channel->outgoing_bytes);
        memcpy(channel->outgoing + channel->outgoing_bytes, frame + done, part);
        channel->outgoing_bytes += part;
        if (channel->outgoing_bytes == sizeof channel->outgoing)
            flush();
    }
}

static void refuse(enum refusal refusal)
{
    report("refused reason=%s by_peer=0", refusal_names[refusal]);
    const uint8_t alert[] = {WIRE_ALERT, 0, 1, (uint8_t)refusal};
    channel->stream->send(alert, sizeof alert);
    channel->is_broken = true;
}

static void take_alert(const uint8_t *frame)
{
    const uint8_t *code = frame + WIRE_HEADER_BYTES;
    if (wire_body_bytes(frame) != 1 || *code == REFUSAL_NONE || *code >= REFUSAL_COUNT) {
        refuse(REFUSAL_MALFORMED);
        return;
    }
    report("refused reason=%s by_peer=1", refusal_names[*code]);
    channel->is_broken = true;
}

/* Returns true once a frame is whole. After a deadline, the next call carries on with it. */
static bool read_frame(uint8_t *frame, size_t capacity, uint64_t deadline_ms)
{
    size_t *arrived = &channel->arrived_bytes;
    while (!channel->is_broken) {
        bool has_header = *arrived >= WIRE_HEADER_BYTES;
        enum refusal refusal = has_header ? wire_check_header(frame, capacity) : REFUSAL_NONE;
        size_t wanted = has_header ? wire_bytes(frame) : WIRE_HEADER_BYTES;
        if (refusal) {
            refuse(refusal);
        } else if (*arrived < wanted) {
            int count = channel->stream->receive(frame + *arrived, wanted - *arrived, deadline_ms);
            channel->is_broken = count < 0;
            if (count <= 0)
                return false;
            *arrived += (size_t)count;
        } else if (frame[0] == WIRE_ALERT) {
            take_alert(frame);
        } else {
            *arrived = 0;
            return true;
        }
    }
    return false;
}

static bool channel_send(const uint8_t *bytes, size_t length)
{
    for (size_t done = 0, part; done < length && !channel->is_broken; done += part) {
        part = MIN(length - done, RECORD_MAX_PLAINTEXT_BYTES);
        record_seal(&channel->ciphers[SIDE_CLIENT], channel->outgoing, bytes + done, part);
        channel->outgoing_bytes = wire_bytes(channel->outgoing);
        flush();
    }
    return !channel->is_broken;
}

static int channel_receive(uint8_t *bytes, size_t max_bytes, uint64_t deadline_ms)
{
    if (channel->unread.length == 0) {
        uint8_t *frame = channel->incoming;
        if (!read_frame(frame, sizeof channel->incoming, deadline_ms))
            return channel->is_broken ? TRANSPORT_CLOSED : 0;
        enum refusal refusal = record_open(&channel->ciphers[SIDE_BROKER], frame);
        if (refusal) {
            refuse(refusal);
            return TRANSPORT_CLOSED;
        }
        channel->unread =
            (struct span){frame + WIRE_HEADER_BYTES, wire_body_bytes(frame) - RECORD_TAG_BYTES};
    }
    size_t length = MIN(max_bytes, channel->unread.length);
    memcpy(bytes, channel->unread.bytes, length);
    channel->unread = span_from(channel->unread, length);
    return (int)length;
}

static bool channel_is_readable(void)
{
    return channel->unread.length > 0 || channel->is_broken || channel->stream->is_readable();
}

static void channel_close(void)
{
    channel->stream->close();
    wipe(channel, sizeof *channel);
    os_free(channel);
    channel = NULL;
}

static size_t stack_for_step(const struct handshake *handshake)
{
    bool signs;
    uint8_t wire_id = handshake_next_scheme(handshake, &signs);
    enum algorithm algorithm = algorithm_of(wire_id);
    if (algorithm < LEVEL_COUNT)
        return STEP_STACK_BYTES +
               (signs ? stack_needs[algorithm].sign_bytes : stack_needs[algorithm].verify_bytes);
    const struct channel_stack_need *need = channel_stack_needs;
    while (need->wire_id != wire_id && need->wire_id != 0)
        need++;
    return STEP_STACK_BYTES + need->bytes;
}

static void run_step(void *argument)
{
    struct attempt *attempt = argument;
    attempt->refusal = handshake_step(&attempt->handshake);
    for (enum side side = SIDE_CLIENT; side <= SIDE_BROKER; side++)
        if (handshake_is_done(&attempt->handshake))
            schedule_record_cipher(&attempt->handshake.schedule, side, &channel->ciphers[side]);
}

static void fail(const char *reason)
{
    report_problem("channel", reason);
    channel->is_broken = true;
}

static void step(struct attempt *attempt)
{
    size_t stack_bytes = stack_for_step(&attempt->handshake);
    attempt->deepest_stack_bytes = MAX(attempt->deepest_stack_bytes, stack_bytes);
    uint32_t start = os_cycles();
    if (!os_run_in_workspace(stack_bytes, run_step, attempt))
        fail("memory");
    else if (attempt->refusal)
        refuse(attempt->refusal);
    attempt->cycles += os_cycles() - start;
}

static void take_renewal(const uint8_t *frame)
{
    struct span certificate = {frame + WIRE_HEADER_BYTES, wire_body_bytes(frame)};
    if (credentials_store_renewal(certificate))
        report("renewed certificate_bytes=%u", (unsigned)certificate.length);
    else
        report_problem("channel", "renewal-not-stored");
}

static void exchange_frames(struct attempt *attempt)
{
    uint8_t *frame = attempt->handshake.frame;
    while (!handshake_is_done(&attempt->handshake) && !channel->is_broken) {
        bool is_incoming = handshake_wants_frame(&attempt->handshake);
        if (is_incoming) {
            flush();
            uint64_t deadline_ms = os_now_ms() + settings.ack_timeout_ms;
            if (!read_frame(frame, WIRE_MAX_BYTES, deadline_ms)) {
                if (!channel->is_broken)
                    fail("timeout");
                return;
            }
        }
        step(attempt);
        if (!channel->is_broken && !is_incoming)
            queue(frame);
        else if (!channel->is_broken && frame[0] == WIRE_RENEWAL)
            take_renewal(frame);
    }
}

static void shake_hands(struct attempt *attempt, const struct key_set *keys, uint32_t now_s)
{
    if (!credentials_load(&attempt->policy, keys)) {
        fail("credentials");
        return;
    }
    uint8_t seed[SCHEME_SEED_BYTES];
    os_random(seed, sizeof seed);
    handshake_begin(&attempt->handshake, &attempt->policy, now_s, seed);
    wipe(seed, sizeof seed);
    attempt->cycles = attempt->deepest_stack_bytes = 0;
    exchange_frames(attempt);
    if (!channel->is_broken)
        report("secured cycles=%u peak_ram_bytes=%u kept_ram_bytes=%u", (unsigned)attempt->cycles,
               (unsigned)(sizeof *channel + sizeof *attempt + attempt->deepest_stack_bytes),
               (unsigned)sizeof *channel);
}

const struct transport *channel_open(const struct transport *stream, const struct key_set *keys,
                                     uint32_t now_s)
{
    static const struct transport secure = {channel_send, channel_receive, channel_is_readable,
                                            channel_close};
    if (settings.channel_method == METHOD_NONE)
        return stream;
    channel = os_allocate(sizeof *channel);
    if (!channel) {
        report_problem("channel", "memory");
        stream->close();
        return NULL;
    }
    memset(channel, 0, offsetof(struct channel, incoming));
    channel->stream = stream;
    struct attempt *attempt = os_allocate(sizeof *attempt);
    if (attempt) {
        shake_hands(attempt, keys, now_s);
        wipe(attempt, sizeof *attempt);
        os_free(attempt);
    } else {
        fail("memory");
    }
    if (!channel->is_broken)
        return &secure;
    channel_close();
    return NULL;
}
