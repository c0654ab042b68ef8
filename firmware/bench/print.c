#include "print.h"

#include "board.h"

#define NVIC_ICPR(irq) REGISTER(0xE000E280 + 4 * ((irq) / 32))

/* Polling would take an emulator longer than the crypto does. Interrupts are masked, so a pending
 * one only ends the sleep. */
static void sleep_until_transmitter_is_free(void)
{
    while (!(USART2->SR & USART_SR_TXE)) {
        NVIC_ISER(IRQ_USART2) = BIT(IRQ_USART2 % 32);
        USART2->CR1 |= USART_CR1_TXEIE;
        __asm__ volatile("dsb; wfi");
        USART2->CR1 &= ~USART_CR1_TXEIE;
        (void)USART2->CR1;
        NVIC_ICPR(IRQ_USART2) = BIT(IRQ_USART2 % 32);
    }
}

static void print_character(char character)
{
    sleep_until_transmitter_is_free();
    USART2->DR = (uint8_t)character;
}

void print_text(const char *text)
{
    while (*text)
        print_character(*text++);
}

void print_decimal(const char *label, uint64_t value)
{
    char digits[21] = "";
    char *first = &digits[sizeof digits - 1];
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    print_text(label);
    print_text(first);
}

void print_hex(const char *label, uint64_t value, unsigned digits)
{
    print_text(label);
    while (digits--)
        print_character("0123456789abcdef"[value >> 4 * digits & 15]);
}
