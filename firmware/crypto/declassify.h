#pragma once

#include <stddef.h>

/* Declares that some bytes which were computed from secrets may be known to anyone, so code may
 * branch on them. It does nothing, except under `pqrig leaks`. */
void pqrig_declassify(void *bytes, size_t length);
