/* The provisioning record, read in place. `pqrig provision` has checked its values. */
#pragma once

#include "algorithms.h"

enum role {
    ROLE_PUBLISHER,
    ROLE_SUBSCRIBER,
    ROLE_BOTH
};
enum duty_cycle {
    DUTY_ALWAYS_ON,
    DUTY_LIGHT_SLEEP,
    DUTY_DEEP_SLEEP
};
/* A lower policy is a fixed `enum algorithm`. */
enum {
    POLICY_ADAPTIVE = ALGORITHM_UNSIGNED + 1,
    POLICY_ADAPTIVE_LITERAL
};

/* An absent text is empty. BYTES holds the part of the record from the first such entry to the
 * last, because there may be several: see `settings_next`. */
struct settings {
#define NUMBER(tag, name, absent) uint32_t name;
#define TEXT(tag, name) const char *name;
#define BYTES(tag, name) struct span name;
#include "settings.def"
#undef NUMBER
#undef TEXT
#undef BYTES
    uint32_t checksum;
};

extern struct settings settings;

/* Returns false, leaving the defaults, unless `sector` starts with an intact record. */
bool settings_load(struct span sector);

/* Takes the next value off a copy of a BYTES setting. */
bool settings_next(struct span *entries, struct span *value);
/* Returns the first value of a BYTES setting, or an empty one. */
struct span settings_value(struct span entries);
/* Returns the text that follows `offset` bytes of a value, or NULL if there is none. */
const char *settings_text(struct span value, size_t offset);
