/* Ten instructions, for ever, at 168 MHz. */
#include "board.h"

static uint32_t words[2];

int main(void)
{
    clock_start(BOARD_MAX_CLOCK_HZ);
    __asm volatile("1: ldr r0, [%0]\n"
                   "adds r0, #1\n"
                   "eors r1, r0\n"
                   "lsls r2, r1, #3\n"
                   "adds r1, r2\n"
                   "str r0, [%0]\n"
                   "muls r2, r1\n"
                   "str r2, [%0, #4]\n"
                   "cmp r0, r0\n"
                   "beq 1b"
                   :
                   : "l"(words)
                   : "r0", "r1", "r2", "cc", "memory");
    return 0;
}
