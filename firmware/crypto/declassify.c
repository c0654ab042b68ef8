#include "declassify.h"

/* A real call, so that the machine code which is checked is the machine code which is shipped.
 * `pqrig leaks` writes a branch over the NOP. */
__attribute__((weak, noipa)) void pqrig_declassify(void *bytes, size_t length)
{
    (void)bytes;
    (void)length;
    __asm__ volatile("nop.w" ::: "memory");
}
