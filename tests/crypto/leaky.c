/* Functions that leak in each way, and some that do not. */
#include <stddef.h>
#include <stdint.h>

#include "declassify.h"

static const uint8_t table[256] = {1, 2, 3};
static unsigned calls = 1;

int compare_with_early_exit(const uint8_t *secret, const uint8_t *guess, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (secret[i] != guess[i])
            return 1;
    }
    return 0;
}

int compare(const uint8_t *secret, const uint8_t *guess, size_t length)
{
    uint8_t difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= secret[i] ^ guess[i];
    return difference;
}

uint8_t look_up(const uint8_t *secret)
{
    return table[secret[0]];
}

uint32_t divide(uint32_t secret, uint32_t divisor)
{
    return secret / divisor + 1;
}

/* Its loop would grow from call to call if its variable were not reset. */
uint32_t count_calls(const volatile uint32_t *secret)
{
    uint32_t sum = 0;
    calls++;
    for (unsigned i = 0; i < calls; i++)
        sum += *secret;
    return sum;
}

uint8_t look_up_declassified(const uint8_t *secret)
{
    uint8_t index = secret[0];
    pqrig_declassify(&index, sizeof index);
    return table[index];
}

uint8_t leak_after_declassifying(const uint8_t *secret)
{
    return look_up_declassified(secret) + table[secret[1]];
}

void spin(const volatile uint8_t *secret)
{
    for (;;)
        __asm__ volatile("udiv r1, r1, r1" : : "r"(*secret) : "r1");
}

void crash(void)
{
    __builtin_trap();
}

uint8_t use_stack(const uint8_t *secret)
{
    volatile uint8_t copy[60000];
    copy[0] = secret[0];
    return copy[0];
}
