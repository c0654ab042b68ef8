#include "board.h"

#define BAUD 115200
#define BYTE_ATTEMPTS 100000

void plain_console_start(void)
{
    enable_clock(&RCC_APB1ENR, RCC_APB1ENR_USART2EN);
    pin_use_for_usart(PIN_CONSOLE_TX);
    pin_use_for_usart(PIN_CONSOLE_RX);
    USART2->BRR = usart_divisor(BAUD);
    USART2->CR1 = USART_CR1_UE | USART_CR1_TE | USART_CR1_RE;
}

void plain_console_write(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        wait_for(&USART2->SR, USART_SR_TXE, USART_SR_TXE, BYTE_ATTEMPTS);
        USART2->DR = (uint8_t)text[i];
    }
    wait_for(&USART2->SR, USART_SR_TC, USART_SR_TC, BYTE_ATTEMPTS);
}

uint8_t plain_console_read(void)
{
    while (!(USART2->SR & USART_SR_RXNE))
        ;
    return (uint8_t)USART2->DR;
}
