#include "console.h"

#include <stdarg.h>
#include <stdio.h>

#include "FreeRTOS.h"
#include "semphr.h"

#include "report.h"

#define LINE_BYTES 256
/* An encoded byte, and the line's ending. */
#define RESERVED_BYTES 5

static char line[LINE_BYTES];
static SemaphoreHandle_t mutex;

void console_start(uint32_t baud, enum uart_mode mode)
{
    static StaticSemaphore_t storage;
    mutex = xSemaphoreCreateMutexStatic(&storage);
    serial_start(SERIAL_CONSOLE, baud, mode);
}

void console_flush(void)
{
    xSemaphoreTake(mutex, portMAX_DELAY);
    serial_await_idle(SERIAL_CONSOLE);
    xSemaphoreGive(mutex);
}

static char *encode(char *to, enum report_encoding encoding, uint8_t byte)
{
    static const char digits[] = "0123456789abcdef";
    if (encoding == REPORT_TEXT) {
        bool is_plain = byte > ' ' && byte <= '~' && byte != '%';
        *to++ = is_plain ? (char)byte : '%';
        if (is_plain)
            return to;
    }
    *to++ = digits[byte >> 4];
    *to++ = digits[byte & 15];
    return to;
}

static void write_line(enum report_encoding encoding, struct span value, const char *format,
                       va_list arguments)
{
    xSemaphoreTake(mutex, portMAX_DELAY);
    serial_await_idle(SERIAL_CONSOLE);
    vsnprintf(line, LINE_BYTES - RESERVED_BYTES, format, arguments);
    char *end = line + strlen(line);
    for (size_t i = 0; i < value.length; i++) {
        if (end > line + LINE_BYTES - RESERVED_BYTES) {
            serial_send(SERIAL_CONSOLE, line, (size_t)(end - line));
            serial_await_idle(SERIAL_CONSOLE);
            end = line;
        }
        end = encode(end, encoding, value.bytes[i]);
    }
    *end++ = '\r';
    *end++ = '\n';
    serial_send(SERIAL_CONSOLE, line, (size_t)(end - line));
    xSemaphoreGive(mutex);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(REPORT_TEXT, span_of(""), format, arguments);
    va_end(arguments);
}

void report_with(enum report_encoding encoding, struct span value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(encoding, value, format, arguments);
    va_end(arguments);
}
