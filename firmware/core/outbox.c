#include "outbox.h"

#include <inttypes.h>

#include "os.h"
#include "report.h"
#include "settings.h"

static size_t stored_bytes(const struct letter *letter)
{
    return (offsetof(struct letter, content) + letter->content_bytes + 3) & ~(size_t)3;
}

static size_t offset_of(const struct outbox *outbox, const struct letter *letter)
{
    return (size_t)((const uint8_t *)letter - outbox->letters);
}

static struct letter *letter_at(struct outbox *outbox, size_t offset)
{
    return offset < outbox->used_bytes ? (struct letter *)(outbox->letters + offset) : NULL;
}

struct letter *outbox_first(struct outbox *outbox)
{
    return letter_at(outbox, 0);
}

struct letter *outbox_next(struct outbox *outbox, struct letter *letter)
{
    return letter_at(outbox, offset_of(outbox, letter) + stored_bytes(letter));
}

struct letter *outbox_find(struct outbox *outbox, uint32_t sequence)
{
    struct letter *letter = outbox_first(outbox);
    while (letter && letter->sequence != sequence)
        letter = outbox_next(outbox, letter);
    return letter;
}

void outbox_remove(struct outbox *outbox, struct letter *letter)
{
    size_t bytes = stored_bytes(letter);
    outbox->used_bytes -= bytes;
    memmove(letter, (uint8_t *)letter + bytes, outbox->used_bytes - offset_of(outbox, letter));
}

static void report_drop(const struct letter *letter, const char *reason)
{
    report("dropped seq=%" PRIu32 " reason=%s", letter->sequence, reason);
}

void outbox_drop(struct outbox *outbox, struct letter *letter, const char *reason)
{
    report_drop(letter, reason);
    outbox_remove(outbox, letter);
}

/* Whether a letter fits once those of the classes below `kept_from` have made way. */
static bool fits(struct outbox *outbox, const struct letter *new, unsigned kept_from)
{
    size_t count = 1, bytes = stored_bytes(new);
    for (struct letter *at = outbox_first(outbox); at; at = outbox_next(outbox, at)) {
        if (at->criticality >= kept_from || at->stage != LETTER_NEW) {
            count++;
            bytes += stored_bytes(at);
        }
    }
    return count <= settings.outbox_messages && bytes <= OUTBOX_BYTES;
}

static struct letter *least_valuable(struct outbox *outbox)
{
    struct letter *least = NULL;
    for (struct letter *at = outbox_first(outbox); at; at = outbox_next(outbox, at))
        if (at->stage == LETTER_NEW && (!least || at->criticality < least->criticality))
            least = at;
    return least;
}

bool outbox_add(struct outbox *outbox, const struct letter *header, const uint8_t *content)
{
    if (!fits(outbox, header, header->criticality)) {
        report_drop(header, "full");
        return false;
    }
    while (!fits(outbox, header, CRITICALITY_LOW))
        outbox_drop(outbox, least_valuable(outbox), "displaced");
    struct letter *letter = (struct letter *)(outbox->letters + outbox->used_bytes);
    memcpy(letter, header, offsetof(struct letter, content));
    memcpy(letter->content, content, header->content_bytes);
    outbox->used_bytes += stored_bytes(header);
    return true;
}

uint64_t outbox_expire(struct outbox *outbox, uint64_t now_ms)
{
    for (struct letter *oldest; (oldest = outbox_first(outbox));) {
        uint32_t age_ms = (uint32_t)now_ms - oldest->queued_ms;
        if (age_ms < settings.outbox_max_age_ms)
            return now_ms + (settings.outbox_max_age_ms - age_ms);
        outbox_drop(outbox, oldest, "expired");
    }
    return NEVER_MS;
}
