/* The node's own keys: one set per flash sector, with a pair for each algorithm.
 *
 * The flash alone says how far a rotation has come. With two intact sets, the older is in use and
 * the newer is being announced. Erasing the older activates the newer. The set in use is never
 * written to, so a power cut at any point leaves one. */
#pragma once

#include "flash.h"
#include "message.h"

struct key_set {
    bool is_present;
    enum sector sector;
    uint16_t key_id;
    uint32_t active_from_s;
    /* In flash. NULL where the set lacks the algorithm. */
    const uint8_t *secret_keys[KEYED_ALGORITHM_COUNT];
    const uint8_t *public_keys[KEYED_ALGORITHM_COUNT];
};

struct keys {
    struct key_set current;
    struct key_set next;
};

void keys_load(struct keys *keys);
/* A set provisioned for a node that makes its own keys holds only the MAC key. */
bool keys_can_sign(const struct key_set *set);
struct public_key keys_public(const struct key_set *set, enum algorithm algorithm);

/* Makes the next set. The MAC key is shared with subscribers, so it is carried over. */
enum crypto_result keys_generate(struct keys *keys, uint32_t active_from_s);
bool keys_activate(struct keys *keys);
