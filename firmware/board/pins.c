#include "board.h"

#define MODE_OUTPUT 1u
#define MODE_ALTERNATE 2u
#define MODE_ANALOG 3u
#define PULL_UP 1u
#define FUNCTION_USART 7u

static struct gpio *port_of(enum pin pin)
{
    enable_clock(&RCC_AHB1ENR, BIT(pin / 16));
    return GPIO(pin / 16);
}

static void set_field(volatile uint32_t *address, unsigned index, unsigned bits, uint32_t value)
{
    *address = (*address & ~((BIT(bits) - 1) << index * bits)) | value << index * bits;
}

void pin_use_for_usart(enum pin pin)
{
    struct gpio *port = port_of(pin);
    set_field(&port->AFR[pin % 16 / 8], pin % 8, 4, FUNCTION_USART);
    set_field(&port->PUPDR, pin % 16, 2, PULL_UP);
    set_field(&port->MODER, pin % 16, 2, MODE_ALTERNATE);
}

void pin_use_for_adc(enum pin pin)
{
    set_field(&port_of(pin)->MODER, pin % 16, 2, MODE_ANALOG);
}

bool pin_drive(enum pin pin, bool high)
{
    struct gpio *port = port_of(pin);
    port->BSRR = BIT(pin % 16 + (high ? 0 : 16));
    set_field(&port->MODER, pin % 16, 2, MODE_OUTPUT);
    return port->MODER != 0;
}
