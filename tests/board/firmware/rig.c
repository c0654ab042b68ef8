#include "rig.h"

extern uint32_t data_load[], data_start[], data_end[], bss_end[], stack_top[];
extern void (*const chosen_case)(void);

static void (*vectors[16 + 82])(void) __attribute__((aligned(512)));

static void put(char letter)
{
    while (!(USART2->SR & TXE))
        ;
    USART2->DR = letter;
}

void say(const char *name, uint32_t value)
{
    RCC_APB1ENR |= BIT(17);
    set_pin_mode('A', 2, ALTERNATE, 7);
    USART2->BRR = 16;
    USART2->CR1 = USART_ON;
    while (*name)
        put(*name++);
    put('=');
    for (int shift = 28; shift >= 0; shift -= 4)
        put("0123456789abcdef"[value >> shift & 15]);
    put('\n');
    while (!(USART2->SR & TC))
        ;
}

void finish(void)
{
    say("finished", 1);
    SYST_CSR = 0;
    for (;;)
        sleep();
}

void run_at_168_mhz(void)
{
    RCC_CR |= BIT(16);
    while (!(RCC_CR & BIT(17)))
        ;
    RCC_PLLCFGR = 7 << 24 | BIT(22) | 336 << 6 | 8;
    RCC_CR |= BIT(24);
    while (!(RCC_CR & BIT(25)))
        ;
    FLASH_ACR = 0x705;
    RCC_CFGR = 4 << 13 | 5 << 10 | 2;
    while ((RCC_CFGR >> 2 & 3) != 2)
        ;
}

void set_pin_mode(char port, unsigned pin, unsigned mode, unsigned function)
{
    RCC_AHB1ENR |= BIT(port - 'A');
    GPIO(port)->AFR[pin / 8] |= function << 4 * (pin % 8);
    GPIO(port)->MODER = (GPIO(port)->MODER & ~(3u << 2 * pin)) | mode << 2 * pin;
}

void on_interrupt(int number, void (*handler)(void))
{
    vectors[16 + number] = handler;
    if (number >= 0)
        REG(0xE000E100 + number / 32 * 4) = BIT(number % 32);
}

void wait_cycles(uint32_t cycles)
{
    for (uint32_t start = DWT_CYCCNT; DWT_CYCCNT - start < cycles;)
        ;
}

void restart(void)
{
    REG(0xE000ED0C) = 0x05FA0004;
    for (;;)
        ;
}

static void unexpected_exception(void)
{
    for (;;)
        ;
}

void reset_handler(void)
{
    for (volatile uint32_t *to = data_start, *from = data_load; to < bss_end; to++)
        *to = to < data_end ? *from++ : 0;
    for (unsigned i = 0; i < 16 + 82; i++)
        vectors[i] = unexpected_exception;
    REG(0xE000ED08) = (uint32_t)vectors;
    REG(0xE000EDFC) = BIT(24);
    REG(0xE0001000) = 1;
    chosen_case();
    finish();
}

__attribute__((section(".vectors"))) void *const first_vectors[] = {stack_top, reset_handler};
