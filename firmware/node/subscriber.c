#include "subscriber.h"

#include <inttypes.h>

#include "acceptance.h"
#include "board.h"
#include "calendar.h"
#include "report.h"
#include "settings.h"
#include "state.h"

/* A product does its work here. The message is authentic and has not been seen before. */
static void act(struct span topic, const struct message *message, uint32_t cycles)
{
    uint32_t sequence = message->payload.length >= 4 ? load32(message->payload.bytes) : 0;
    report_with(REPORT_TEXT, topic,
                "accepted seq=%" PRIu32 " algorithm=%s key_id=%u payload_bytes=%u cycles=%" PRIu32
                " topic=",
                sequence, algorithms[message->algorithm].name, message->key_id,
                (unsigned)message->payload.length, cycles);
}

bool subscriber_deliver(struct span topic, struct span data)
{
    /* What was accepted before this state was born may have been stamped a little ahead. */
    replay_forget_until(&state.replay, calendar_unix_s(state.born_ms) + settings.skew_s);
    struct message message;
    uint32_t start = cycle_count();
    enum reason reason = acceptance_judge(topic, data, calendar_now_s(), &state.replay, &message);
    uint32_t cycles = cycle_count() - start;
    if (reason == REASON_NO_MEMORY) {
        report_problem("crypto", reason_name(reason));
        return false;
    }
    /* Also for a duplicate: a reset may have come between accepting it and storing its key. */
    if (reason == REASON_NONE || reason == REASON_DUPLICATE)
        acceptance_learn(topic, &message);
    if (reason) {
        report_with(REPORT_TEXT, topic, "rejected reason=%s topic=", reason_name(reason));
        return true;
    }
    /* Before acting, so that a reset cannot make the node act twice. */
    state_save();
    act(topic, &message, cycles);
    return true;
}
