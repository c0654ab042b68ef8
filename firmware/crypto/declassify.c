#include "declassify.h"

/* A real call, so that the machine code which is checked is the machine code which is shipped. */
__attribute__((weak)) void pqrig_declassify(void *bytes, size_t length)
{
    (void)bytes;
    (void)length;
}
