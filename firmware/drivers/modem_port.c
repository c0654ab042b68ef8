#include "modem_port.h"

#include "serial.h"

void modem_port_write(const void *bytes, size_t length)
{
    serial_send(SERIAL_MODEM, bytes, length);
    serial_await_idle(SERIAL_MODEM);
}

bool modem_port_read(uint8_t *byte)
{
    return serial_receive(byte);
}

void modem_port_set_baud(uint32_t baud)
{
    serial_set_baud(SERIAL_MODEM, baud);
}

bool modem_port_enable(bool on)
{
    return pin_drive(PIN_MODEM_ENABLE, on);
}

bool modem_port_wake(bool awake)
{
    return pin_drive(PIN_MODEM_WAKE, awake);
}
