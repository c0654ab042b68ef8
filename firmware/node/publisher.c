#include "publisher.h"

#include <inttypes.h>

#include "adaptation.h"
#include "board.h"
#include "calendar.h"
#include "letters.h"
#include "os.h"
#include "report.h"
#include "rotation.h"
#include "settings.h"
#include "state.h"

static struct {
    bool is_ready;
    uint32_t sequence;
    uint16_t key_set_id;
    enum algorithm algorithm;
    char topic[MAX_TOPIC_BYTES + 1];
    struct span covered, message;
    /* The covered bytes and then the signature. The message starts after the topic. */
    uint8_t bytes[MAX_COVERED_BYTES + MAX_SIGNATURE_BYTES];
} outgoing;

static struct letter *letter_in_flight(void)
{
    struct letter *letter = outbox_first(&state.outbox);
    while (letter && letter->stage == LETTER_NEW)
        letter = outbox_next(&state.outbox, letter);
    return letter;
}

static bool wait_for_want_of(struct letter *letter, const char *reason)
{
    if (!letter->wait_reported)
        report("waiting seq=%" PRIu32 " reason=%s", letter->sequence, reason);
    letter->wait_reported = true;
    return false;
}

static bool decide(struct letter *letter, struct decision *decision)
{
    if (!calendar_is_set())
        return wait_for_want_of(letter, "time");
    adaptation_decide(letter_topic(letter, outgoing.topic), decision);
    if (letter->stage != LETTER_NEW)
        decision->algorithm = letter->algorithm;
    else if (letter->kind == LETTER_KEY)
        decision->algorithm = ALGORITHM_ML_DSA_87;
    enum algorithm algorithm = decision->algorithm;
    if (algorithm == ALGORITHM_UNSIGNED)
        return true;
    if (algorithm == ALGORITHM_NONE || os_largest_free_bytes() < stack_needs[algorithm].sign_bytes)
        return wait_for_want_of(letter, "memory");
    return own_keys.current.secret_keys[algorithm] || wait_for_want_of(letter, "key");
}

/* After a long outage, a subscriber retires each old key as soon as it learns the new one. So
 * nothing else may be signed between announcements that are overdue. */
static struct letter *overdue_announcement(void)
{
    if (!own_keys.next.is_present || calendar_now_s() < own_keys.next.active_from_s)
        return NULL;
    struct letter *letter = outbox_first(&state.outbox);
    while (letter && letter->kind != LETTER_KEY)
        letter = outbox_next(&state.outbox, letter);
    return letter;
}

/* A letter that has to wait holds up no other, unless it is in flight. */
static struct letter *choose(struct decision *decision)
{
    struct letter *letter = letter_in_flight();
    if (letter)
        return decide(letter, decision) ? letter : NULL;
    letter = overdue_announcement();
    if (letter && decide(letter, decision))
        return letter;
    letter = outbox_first(&state.outbox);
    while (letter && !decide(letter, decision))
        letter = outbox_next(&state.outbox, letter);
    return letter;
}

static uint16_t key_id_for(enum algorithm algorithm)
{
    if (algorithm == ALGORITHM_UNSIGNED)
        return 0;
    return algorithm == ALGORITHM_HMAC_SHA256 ? settings.mac_key_id : own_keys.current.key_id;
}

static void compose(struct letter *letter, const struct decision *decision)
{
    struct span topic = span_of(outgoing.topic);
    letter_resolve_times(letter);
    struct message message = {
        .payload =
            letter_payload(letter, &own_keys.next, outgoing.bytes + message_payload_offset(topic)),
        .algorithm = decision->algorithm,
        .key_id = key_id_for(decision->algorithm),
        .timestamp_s = letter->timestamp_s,
    };
    outgoing.covered = message_write_covered(outgoing.bytes, topic, &message);
    outgoing.message = span_from(outgoing.covered, 2 + topic.length);
    outgoing.sequence = letter->sequence;
    outgoing.algorithm = decision->algorithm;
    outgoing.key_set_id = own_keys.current.key_id;

    bool is_first_time = letter->algorithm == ALGORITHM_NONE;
    letter->algorithm = decision->algorithm;
    adaptation_log(letter->sequence, decision);
    if (is_first_time)
        adaptation_count(decision);
}

static bool sign(void)
{
    enum algorithm algorithm = outgoing.algorithm;
    uint32_t start = cycle_count();
    if (algorithm != ALGORITHM_UNSIGNED) {
        if (crypto_sign(algorithm, outgoing.bytes + outgoing.covered.length, outgoing.covered,
                        own_keys.current.secret_keys[algorithm]) != CRYPTO_OK) {
            report_problem("crypto", "signing-failed");
            return false;
        }
        outgoing.message.length += algorithms[algorithm].scheme->signature_bytes;
    }
    uint32_t cycles = cycle_count() - start;
    report("signed seq=%" PRIu32 " algorithm=%s key_id=%u cycles=%" PRIu32 " message_bytes=%u",
           outgoing.sequence, algorithms[algorithm].name, key_id_for(algorithm), cycles,
           (unsigned)outgoing.message.length);
    return true;
}

bool publisher_prepare(void)
{
    state_lock();
    outgoing.is_ready = outgoing.is_ready && outgoing.key_set_id == own_keys.current.key_id &&
                        outbox_find(&state.outbox, outgoing.sequence);
    struct decision decision;
    struct letter *letter = outgoing.is_ready ? NULL : choose(&decision);
    if (letter)
        compose(letter, &decision);
    state_unlock();
    if (letter)
        outgoing.is_ready = sign();
    return outgoing.is_ready;
}

/* Saves that the letter is in flight before any of it is. Returns false if it was displaced. */
static bool begin_attempt(enum session_step *step, uint8_t *qos)
{
    static const enum session_step steps[] = {[LETTER_NEW] = SEND_FIRST,
                                              [LETTER_PUBLISHED] = SEND_AGAIN,
                                              [LETTER_RECEIVED] = SEND_RELEASE};
    state_lock();
    struct letter *letter = outbox_find(&state.outbox, outgoing.sequence);
    if (letter) {
        *step = steps[letter->stage];
        /* Subscribers cannot do without an announcement. */
        *qos = (uint8_t)MAX(settings.qos, (uint32_t)(letter->kind == LETTER_KEY));
        if (letter->stage == LETTER_NEW) {
            session_begin_message();
            letter->stage = LETTER_PUBLISHED;
            state_save();
        }
    }
    state_unlock();
    return letter;
}

static void end_letter(bool is_delivered)
{
    state_lock();
    struct letter *letter = letter_in_flight();
    if (is_delivered) {
        state.keys_announced += letter->kind == LETTER_KEY;
        outbox_remove(&state.outbox, letter);
        report("delivered seq=%" PRIu32, outgoing.sequence);
    } else {
        outbox_drop(&state.outbox, letter, "unsent");
    }
    state_save();
    state_unlock();
}

bool publisher_send(void)
{
    uint32_t pause_ms = settings.backoff_ms;
    enum session_step step;
    uint8_t qos;
    for (uint32_t retry = 0; session_is_open() && begin_attempt(&step, &qos); retry++) {
        /* At most once: a reset interrupted this one. */
        if (qos == 0 && step != SEND_FIRST) {
            end_letter(false);
            return false;
        }
        report("publishing seq=%" PRIu32 " qos=%u resend=%u", outgoing.sequence, qos,
               step != SEND_FIRST);
        bool is_delivered = session_send(step, span_of(outgoing.topic), outgoing.message, qos);
        if (!is_delivered && session_is_open() && retry < settings.retries) {
            report("backoff duration_ms=%" PRIu32, pause_ms);
            is_delivered = session_await_delivery(pause_ms);
            pause_ms = MIN(2 * pause_ms, settings.max_backoff_ms);
        }
        if (is_delivered || qos == 0) {
            end_letter(is_delivered);
            return is_delivered;
        }
        if (retry == settings.retries)
            session_abandon("no-acknowledgement");
    }
    return false;
}

static void set_stage(enum letter_stage stage)
{
    state_lock();
    struct letter *letter = letter_in_flight();
    if (letter) {
        letter->stage = stage;
        state_save();
    }
    state_unlock();
}

void publisher_note_received(void)
{
    set_stage(LETTER_RECEIVED);
}

void publisher_note_new_session(void)
{
    set_stage(LETTER_PUBLISHED);
}
