/* Echoes USART2 from its interrupt, counts 10 ms ticks, and obeys a few letters. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define USART_DR REGISTER(0x40004404)
#define TICKS REGISTER(0x20000000)
#define USART2_IRQ 38

__attribute__((noinline)) void crash(void)
{
    __asm volatile("udf #0");
}

/* Its loop branches to its own entry. */
__attribute__((naked)) void count_down(__attribute__((unused)) uint32_t count)
{
    __asm volatile("1: subs r0, #1; bne 1b; bx lr");
}

void reset(void)
{
    REGISTER(0x40004408) = 365;
    REGISTER(0x4000440C) = 0x202C;
    REGISTER(0xE000E104) = 1u << (USART2_IRQ - 32);
    REGISTER(0xE000E014) = 1680000 - 1;
    REGISTER(0xE000E010) = 7;
    USART_DR = REGISTER(0x080E0000) & 0xFF;
    for (;;) {
        __asm volatile("wfi");
    }
}

static void on_byte(void)
{
    uint32_t byte = USART_DR;
    if (byte == 'L') {
        __asm volatile("cpsid f");
    }
    if (byte == 'F' || byte == 'L') {
        crash();
    }
    if (byte == 'C') {
        count_down(1000);
    }
    if (byte == 'S') {
        REGISTER(0xE000E010) = 0;
    }
    USART_DR = byte;
}

static void on_tick(void)
{
    TICKS++;
}

static void on_fault(void)
{
    for (;;) {
    }
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20020000, reset, [3] = on_fault, [15] = on_tick, [16 + USART2_IRQ] = on_byte};
