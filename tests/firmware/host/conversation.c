#include "conversation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "at_channel.h"
#include "modem.h"
#include "report.h"
#include "session.h"
#include "settings.h"

static bool deliver(struct span topic, struct span payload)
{
    if (topic.length > MAX_TOPIC_BYTES + 1 || payload.length > MAX_MESSAGE_BYTES + 1)
        abort();
    unsigned sum = 0;
    for (size_t i = 0; i < payload.length; i++)
        sum += payload.bytes[i];
    report_with(REPORT_TEXT, topic, "deliver bytes=%zu sum=%u topic=", payload.length, sum);
    return true;
}

static void note_received(void)
{
    report("received");
}

static void ignore(void)
{
}

void converse(const struct transport *transport)
{
    static const struct session_hooks hooks = {deliver, note_received, ignore, ignore};
    struct session_state state = {0};
    bool resumed;
    if (!session_open(transport, &state, &hooks, &resumed))
        return;
    session_begin_message();
    report("sent %u", session_send(SEND_FIRST, span_of("t"), span_of("hi"), (uint8_t)settings.qos));
    session_check();
    report("drained %u", session_drain());
    session_close();
}

void converse_through_modem(void)
{
    at = (struct at_status){0};
    uint32_t unix_s;
    if (!modem_join())
        return;
    if (modem_read_time(&unix_s))
        report("time %" PRIu32, unix_s);
    const struct transport *transport = modem_connect("broker", 1883);
    if (transport)
        converse(transport);
    modem_doze();
    modem_rouse();
    modem_shut_down(1000);
}
