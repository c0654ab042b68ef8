/* The keys that a subscriber trusts: those in its record, and those it has learnt since.
 *
 * Learnt keys are appended to one of two sectors. When that is full, each device's last two
 * versions move to the other, which takes over only once its header is written, last of all. */
#pragma once

#include "message.h"

struct peer_lookup {
    /* NULL if the key is unknown. */
    const uint8_t *material;
    /* When the first later version became active; UINT32_MAX if there is none. */
    uint32_t replaced_at_s;
    unsigned later_versions;
};

struct peer_lookup peers_find(struct span device, enum algorithm algorithm, uint16_t key_id);
/* `encoded` is a key as `public_key_encode` writes it. */
bool peers_add(struct span device, struct span encoded);
