/* The two USARTs. The modem's side is modem_port.h, and the console's is report.h. */
#pragma once

#include "board.h"

/* DMA falls back on interrupts, and those on polling, where the hardware lacks them. */
enum uart_mode {
    UART_INTERRUPT,
    UART_DMA,
    UART_POLLED
};

enum serial_port {
    SERIAL_CONSOLE,
    SERIAL_MODEM,
    SERIAL_PORT_COUNT
};

void serial_start(enum serial_port port, uint32_t baud, enum uart_mode mode);
void serial_set_baud(enum serial_port port, uint32_t baud);
/* The port must be idle, and the bytes must stay until it is idle again. */
void serial_send(enum serial_port port, const void *bytes, size_t length);
void serial_await_idle(enum serial_port port);
bool serial_is_idle(enum serial_port port);

/* Only the modem's port receives. Input wakes the task that started it. */
bool serial_receive(uint8_t *byte);
