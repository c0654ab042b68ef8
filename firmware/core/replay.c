#include "replay.h"

#include "sha256.h"

void replay_forget_until(struct replay_record *record, uint32_t timestamp_s)
{
    record->known_from_s = MAX(record->known_from_s, timestamp_s + 1);
}

enum reason replay_admit(struct replay_record *record, struct span covered, uint32_t timestamp_s)
{
    /* Not the signature: a resent message is signed afresh, and ECDSA's can be altered. */
    uint8_t identity[SHA256_BYTES];
    sha256_digest(identity, covered.bytes, covered.length);

    size_t oldest = 0;
    for (size_t i = 0; i < record->count; i++) {
        if (memcmp(record->seen[i].identity, identity, REPLAY_IDENTITY_BYTES) == 0)
            return REASON_DUPLICATE;
        if (record->seen[i].timestamp_s < record->seen[oldest].timestamp_s)
            oldest = i;
    }
    if (timestamp_s < record->known_from_s)
        return REASON_FORGOTTEN;

    size_t place = oldest;
    if (record->count < REPLAY_CAPACITY) {
        place = record->count++;
    } else {
        replay_forget_until(record, MIN(timestamp_s, record->seen[oldest].timestamp_s));
        if (timestamp_s < record->seen[oldest].timestamp_s)
            return REASON_NONE;
    }
    record->seen[place].timestamp_s = timestamp_s;
    memcpy(record->seen[place].identity, identity, REPLAY_IDENTITY_BYTES);
    return REASON_NONE;
}
