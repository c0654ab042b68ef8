/* What every image has: start-up, the clock, pins and a polled console. None of it needs an RTOS.
 */
#pragma once

#include <stddef.h>

#include "registers.h"

#define BOARD_MIN_CLOCK_HZ 24000000
#define BOARD_MAX_CLOCK_HZ 168000000

/* From the linker script. */
extern uint32_t bss_end[], stack_top[];

/* Runs the core at a whole number of MHz from 24 to 168, with the flash caches and prefetch on and
 * the fewest wait states. Falls back on the internal oscillator if the 8 MHz crystal is dead.
 * Call it at reset and after Stop mode. It also starts the cycle counter. */
void clock_start(uint32_t wanted_hz);
uint32_t clock_hz(void);
uint32_t clock_apb1_hz(void);

/* Stays 0 where there is no DWT. */
static inline uint32_t cycle_count(void)
{
    return DWT_CYCCNT;
}

_Noreturn void board_reset(void);

/* Sixteen times the port, plus the pin's number. */
enum pin {
    PIN_SENSOR = 0x01,
    PIN_CONSOLE_TX = 0x02,
    PIN_CONSOLE_RX = 0x03,
    PIN_MODEM_ENABLE = 0x10,
    PIN_MODEM_WAKE = 0x11,
    PIN_MODEM_TX = 0x1A,
    PIN_MODEM_RX = 0x1B,
    PIN_BATTERY = 0x21,
};

void pin_use_for_usart(enum pin pin);
void pin_use_for_adc(enum pin pin);
/* Makes the pin an output. Returns false if its port does not answer. */
bool pin_drive(enum pin pin, bool high);

/* USART2 at 115,200 baud, for images without the node's serial driver. */
void plain_console_start(void);
/* Returns once the last byte has left. */
void plain_console_write(const char *text, size_t length);
uint8_t plain_console_read(void);

static inline uint32_t usart_divisor(uint32_t baud)
{
    return (clock_apb1_hz() + baud / 2) / baud;
}
