/* Making the node's keys and replacing them: generate, announce, wait out the overlap, activate. */
#pragma once

#include "keys.h"

extern struct keys own_keys;

void rotation_start(bool is_restored);
/* Returns when to call again. */
uint64_t rotation_step(void);
