#include "connection.h"

#include <inttypes.h>

#include "calendar.h"
#include "channel.h"
#include "modem.h"
#include "os.h"
#include "publisher.h"
#include "report.h"
#include "rotation.h"
#include "settings.h"
#include "state.h"
#include "subscriber.h"

static bool is_awake;
static bool was_open;

/* Up to a quarter more, so that a fleet does not come back all at once. */
static void back_off(void)
{
    uint32_t doubled_ms = state.backoff_ms ? 2 * state.backoff_ms : settings.backoff_ms;
    state.backoff_ms = MIN(doubled_ms, MAX(settings.max_backoff_ms, settings.backoff_ms));
    uint32_t random;
    os_random((uint8_t *)&random, sizeof random);
    uint32_t duration_ms = state.backoff_ms + random % (state.backoff_ms / 4 + 1);
    state.retry_due_ms = os_now_ms() + duration_ms;
    state_save();
    report("backoff duration_ms=%" PRIu32, duration_ms);
}

void connection_note_success(void)
{
    state.backoff_ms = 0;
}

static const struct transport *open_transport(void)
{
    const struct transport *tcp = modem_connect(settings.mqtt_host, (uint16_t)settings.mqtt_port);
    return tcp ? channel_open(tcp, &own_keys.current, calendar_now_s()) : NULL;
}

static bool connect(void)
{
    static const struct session_hooks hooks = {subscriber_deliver, publisher_note_received,
                                               publisher_note_new_session, state_save};
    state.modem_wakes_ms = 0;
    state_save();
    if (!modem_join() || !calendar_synchronise())
        return false;
    const struct transport *transport = open_transport();
    bool resumed;
    if (!transport || !session_open(transport, &state.session, &hooks, &resumed))
        return false;
    report("online session_present=%u", resumed);
    return true;
}

bool connection_open(void)
{
    if (session_is_open()) {
        is_awake = true;
        modem_rouse();
        session_check();
    }
    if (session_is_open())
        return calendar_synchronise();
    if (was_open) {
        was_open = false;
        back_off();
    }
    if (os_now_ms() < state.retry_due_ms)
        return false;
    is_awake = true;
    was_open = connect();
    if (!was_open)
        back_off();
    return was_open;
}

bool connection_is_awake(void)
{
    return is_awake;
}

uint64_t connection_rest(uint64_t planned_wake_ms)
{
    is_awake = false;
    if (settings.duty_cycle == DUTY_LIGHT_SLEEP) {
        modem_doze();
        return NEVER_MS;
    }
    if (os_now_ms() >= state.modem_wakes_ms) {
        /* Without acknowledgements, the last message may not have left the modem. */
        if (settings.qos == 0)
            session_drain();
        session_close();
        was_open = false;
        uint64_t now_ms = os_now_ms();
        state.modem_wakes_ms = modem_shut_down(MAX(planned_wake_ms, now_ms + 1) - now_ms);
        state_save();
    }
    return state.modem_wakes_ms;
}
