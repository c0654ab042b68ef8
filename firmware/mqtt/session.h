/* An MQTT session with one message in flight: acknowledgements, resends and keep-alive. */
#pragma once

#include "client.h"

/* Mosquitto has up to 20 messages in flight to a client. */
#define MAX_UNRELEASED 20

/* What has to outlast a reset. */
struct session_state {
    /* Of the message in flight, or of the last one. */
    uint16_t packet_id;
    /* Incoming QoS 2 messages that were delivered and not yet released; 0 where unused. */
    uint16_t unreleased[MAX_UNRELEASED];
    bool is_subscribed;
};

struct session_hooks {
    /* Returns false if the message could not be judged. The broker will then send it again. */
    bool (*deliver)(struct span topic, struct span payload);
    /* The broker has the QoS 2 message in flight, so only its release may be sent again. */
    void (*received)(void);
    /* The broker had no session, so it knows nothing of the message in flight. */
    void (*began_afresh)(void);
    /* The state has changed, and the broker is about to be told. */
    void (*save)(void);
};

/* Connects, and subscribes if the node is a subscriber. `resumed` says whether the broker still
 * had the session. On failure, as on every other, the transport is closed. */
bool session_open(const struct transport *transport, struct session_state *state,
                  const struct session_hooks *hooks, bool *resumed);
bool session_is_open(void);
void session_close(void);

/* Gives the next message an id of its own. */
void session_begin_message(void);
enum session_step {
    SEND_FIRST,
    SEND_AGAIN,
    SEND_RELEASE
};
/* Returns true once the message is delivered. If the session is still open after a failure, the
 * acknowledgement is only late, and `session_await_delivery` can go on waiting for it. */
bool session_send(enum session_step step, struct span topic, struct span payload, uint8_t qos);
bool session_await_delivery(uint32_t timeout_ms);
void session_abandon(const char *reason);

/* Handles one packet if any has come, so that a busy topic cannot keep the node from publishing. */
void session_check(void);
/* Pings if it is time to. */
void session_keep_alive(void);
uint64_t session_ping_due_ms(void);
bool session_has_news(void);
/* Returns true once the broker has read all that was sent, and sent all that it was holding. */
bool session_drain(void);
