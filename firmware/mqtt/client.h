/* What the node needs of an MQTT 3.1.1 library: to write packets, and to answer those that come.
 * It reads and writes through packets.h. The session (session.c) keeps the timeouts and the state,
 * which have to outlast a reset, and sees the broker's replies itself.
 *
 * A call that fails breaks the stream. */
#pragma once

#include "packets.h"

struct client_login {
    const char *client_id;
    /* Empty for none. */
    const char *username;
    const char *password;
    bool clean_session;
    uint16_t keep_alive_s;
    uint32_t timeout_ms;
};

struct client_message {
    struct span topic;
    struct span payload;
    uint8_t qos;
    uint16_t packet_id;
    bool is_duplicate;
};

extern const char client_name[];
/* Whether calls wait for the reply, up to the login's timeout. */
extern const bool client_waits;

/* `deliver` gets each incoming message before it is acknowledged. */
void client_connect(const struct client_login *login,
                    void (*deliver)(const struct client_message *message));
void client_subscribe(const char *filter, uint8_t qos, uint16_t packet_id);
void client_publish(const struct client_message *message);
/* Sends a PUBREL again. */
void client_release(uint16_t packet_id);
void client_ping(void);
void client_disconnect(void);
/* Waits for one packet and answers it. */
void client_serve(uint64_t deadline_ms);
