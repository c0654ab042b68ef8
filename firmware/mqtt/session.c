#include "session.h"

#include "os.h"
#include "report.h"
#include "settings.h"

#define SUBSCRIPTION_REFUSED 0x80
#define CONNACK_SESSION_PRESENT 1

static const struct transport *stream;
static struct session_state *state;
static const struct session_hooks *hooks;

/* The reply that is awaited, and its body once it has come. */
static enum packet_type awaited;
static uint16_t awaited_id;
static bool has_reply;
static uint8_t reply[3];

static uint64_t last_request_ms;
static unsigned delivered_count;

static uint16_t *find_unreleased(uint16_t packet_id)
{
    for (size_t i = 0; i < MAX_UNRELEASED; i++)
        if (state->unreleased[i] == packet_id)
            return &state->unreleased[i];
    return NULL;
}

static void observe(const struct packet *packet)
{
    bool has_id = packet->type > PACKET_PUBLISH && packet->type != PACKET_PINGRESP;
    uint16_t packet_id = has_id ? load16(packet->body.bytes) : 0;
    uint16_t *unreleased = find_unreleased(packet_id);
    if (packet->type == awaited && packet_id == awaited_id) {
        has_reply = true;
        memcpy(reply, packet->body.bytes, packet->body.length);
    } else if (packet->type == PACKET_PUBREC && awaited == PACKET_PUBCOMP &&
               packet_id == awaited_id) {
        hooks->received();
    } else if (packet->type == PACKET_PUBREL && unreleased) {
        *unreleased = 0;
        hooks->save();
    }
}

static void deliver(const struct client_message *message)
{
    delivered_count++;
    if (message->qos == 2 && find_unreleased(message->packet_id))
        return;
    if (!hooks->deliver(message->topic, message->payload)) {
        packets_break();
        return;
    }
    /* Without a free place, it is the replay record that stops a second delivery. */
    uint16_t *place = find_unreleased(0);
    if (message->qos == 2 && place)
        *place = message->packet_id;
    hooks->save();
}

bool session_is_open(void)
{
    return stream != NULL;
}

static void close_stream(void)
{
    packets_break();
    stream->close();
    stream = NULL;
}

void session_abandon(const char *reason)
{
    if (!stream)
        return;
    report_problem("broker", packets_are_broken() ? "connection-lost" : reason);
    close_stream();
}

static void expect(enum packet_type type, uint16_t packet_id)
{
    awaited = type;
    awaited_id = packet_id;
    has_reply = false;
    last_request_ms = os_now_ms();
}

static bool await_reply(uint32_t timeout_ms)
{
    uint64_t deadline_ms = os_now_ms() + timeout_ms;
    while (!has_reply && !packets_are_broken() && os_now_ms() < deadline_ms)
        client_serve(deadline_ms);
    return has_reply;
}

/* A library that waits for replies itself has used some of the time. */
static uint32_t time_left_ms(void)
{
    uint64_t waited_ms = client_waits ? os_now_ms() - last_request_ms : 0;
    return settings.ack_timeout_ms - (uint32_t)MIN(waited_ms, settings.ack_timeout_ms);
}

static bool require_reply(const char *failure)
{
    if (!await_reply(time_left_ms()))
        session_abandon(failure);
    return has_reply;
}

static uint16_t id_after(uint16_t packet_id)
{
    return packet_id == UINT16_MAX ? 1 : packet_id + 1;
}

static bool subscribe(void)
{
    struct span entries = settings.subscription, value;
    while (settings_next(&entries, &value)) {
        const char *filter = settings_text(value, 0);
        expect(PACKET_SUBACK, id_after(state->packet_id));
        client_subscribe(filter ? filter : "", (uint8_t)settings.qos, awaited_id);
        if (!require_reply("no-suback"))
            return false;
        if (reply[2] == SUBSCRIPTION_REFUSED) {
            session_abandon("subscription-refused");
            return false;
        }
    }
    state->is_subscribed = true;
    return true;
}

bool session_open(const struct transport *transport, struct session_state *kept,
                  const struct session_hooks *node_hooks, bool *resumed)
{
    stream = transport;
    state = kept;
    hooks = node_hooks;
    packets_open(transport, settings.ack_timeout_ms, observe);
    expect(PACKET_CONNACK, 0);
    struct client_login login = {
        .client_id = settings.device_id,
        .username = settings.mqtt_username,
        .password = settings.mqtt_password,
        .clean_session = !settings.persistent_session,
        .keep_alive_s = (uint16_t)settings.keep_alive_s,
        .timeout_ms = settings.ack_timeout_ms,
    };
    client_connect(&login, deliver);
    if (!require_reply("no-connack"))
        return false;
    if (reply[1] != 0) {
        report_problem("broker", "refused");
        close_stream();
        return false;
    }
    *resumed = reply[0] & CONNACK_SESSION_PRESENT;
    if (!*resumed) {
        *state = (struct session_state){.packet_id = state->packet_id};
        hooks->began_afresh();
    }
    bool is_ready = settings.role == ROLE_PUBLISHER || state->is_subscribed || subscribe();
    hooks->save();
    return is_ready;
}

void session_close(void)
{
    if (!stream)
        return;
    client_disconnect();
    close_stream();
}

void session_begin_message(void)
{
    state->packet_id = id_after(state->packet_id);
}

bool session_await_delivery(uint32_t timeout_ms)
{
    bool is_delivered = await_reply(timeout_ms);
    if (packets_are_broken())
        session_abandon("");
    return is_delivered;
}

bool session_send(enum session_step step, struct span topic, struct span payload, uint8_t qos)
{
    expect(qos == 2 ? PACKET_PUBCOMP : PACKET_PUBACK, state->packet_id);
    if (step == SEND_RELEASE)
        client_release(state->packet_id);
    else
        client_publish(&(struct client_message){topic, payload, qos, qos ? state->packet_id : 0,
                                                step == SEND_AGAIN});
    if (qos == 0)
        has_reply = !packets_are_broken();
    return session_await_delivery(time_left_ms());
}

static void ping(void)
{
    expect(PACKET_PINGRESP, 0);
    client_ping();
    require_reply("no-pingresp");
}

bool session_has_news(void)
{
    return stream && stream->is_readable();
}

void session_check(void)
{
    if (session_has_news())
        client_serve(os_now_ms());
    if (packets_are_broken())
        session_abandon("");
}

uint64_t session_ping_due_ms(void)
{
    return stream && settings.keep_alive_s ? last_request_ms + 1000 * settings.keep_alive_s
                                           : NEVER_MS;
}

void session_keep_alive(void)
{
    if (os_now_ms() >= session_ping_due_ms())
        ping();
}

bool session_drain(void)
{
    /* A broker answers in order, and each acknowledgement may let another message through. */
    do {
        delivered_count = 0;
        if (stream)
            ping();
    } while (delivered_count > 0);
    return session_is_open();
}
