#include "rig.h"

static uint32_t state;

static uint32_t next(void)
{
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

/* Reads and writes at random, but for the console's clock, the watchdogs and the flash keys. */
CASE(scribble)
{
    static const struct {
        uint32_t base, words;
    } blocks[] = {
        {0x40000000, 21}, {0x40000C00, 21}, {0x40001000, 21}, {0x40010000, 21}, {0x40014000, 21},
        {0x40002800, 21}, {0x40004800, 7},  {0x40011000, 7},  {0x40005400, 9},  {0x40013000, 9},
        {0x40012000, 20}, {0x40012100, 20}, {0x40012300, 3},  {0x40013C00, 6},  {0x40013808, 4},
        {0x40020000, 10}, {0x40020400, 10}, {0x40026000, 52}, {0x40026400, 52}, {0x50060800, 3},
    };

    state = argument;
    RCC_AHB1ENR = RCC_AHB2ENR = RCC_APB1ENR = RCC_APB2ENR = ~0u;
    PWR_CR = BIT(8);
    RCC_CSR = 1;
    RCC_BDCR = BIT(15) | BIT(9);
    for (int i = 0; i < 30000; i++) {
        uint32_t block = next() % (sizeof blocks / sizeof *blocks);
        uint32_t address = blocks[block].base + 4 * (next() % blocks[block].words);
        uint32_t choice = next() % 8, value = next();

        /* Small values make short periods; the others make everything else. */
        value &= choice == 0 ? 3 : choice == 1 ? 0xFF : choice == 2 ? next() & next() : ~0u;
        REG(0x40002824) = 0xCA;
        REG(0x40002824) = 0x53;
        if (choice < 6)
            REG(address) = value;
        else
            (void)REG(address);
    }
}
