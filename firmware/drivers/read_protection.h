#pragma once

#include <stdbool.h>

/* Sets level 1, unless a level is set already. A debugger can then erase the flash but not read it.
 * Level 2, which cannot be undone, is never set. */
bool read_protection_enable(void);
