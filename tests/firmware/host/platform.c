#include "platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "algorithms.h"
#include "modem_port.h"
#include "os.h"
#include "report.h"

uint8_t host_flash[DATA_SECTORS][SECTOR_BYTES];
void (*host_flash_observer)(void);
uint64_t host_now_ms;
size_t host_free_bytes = SIZE_MAX;
char host_console[1 << 16];
bool host_transport_fails;
uint8_t host_written[1 << 16];
size_t host_written_bytes;

const struct stack_needs stack_needs[KEYED_ALGORITHM_COUNT] = {
    {1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}};

static size_t console_bytes;
static struct span script;

struct span flash_sector(enum sector sector)
{
    return (struct span){host_flash[sector - SECTOR_PEERS_A], SECTOR_BYTES};
}

static void observe_flash(void)
{
    if (host_flash_observer)
        host_flash_observer();
}

bool flash_erase(enum sector sector)
{
    uint8_t *memory = host_flash[sector - SECTOR_PEERS_A];
    /* The header survives, which is the harder case. */
    for (size_t i = 64; i < SECTOR_BYTES; i += 64)
        memory[i] |= (uint8_t)rand();
    observe_flash();
    memset(memory, 0xFF, SECTOR_BYTES);
    observe_flash();
    return true;
}

bool flash_program(enum sector sector, size_t offset, const uint8_t word[4])
{
    if (offset % 4 || offset >= SECTOR_BYTES)
        abort();
    uint8_t *memory = host_flash[sector - SECTOR_PEERS_A] + offset;
    for (size_t i = 0; i < 4; i++)
        memory[i] &= word[i] | (uint8_t)rand();
    observe_flash();
    for (size_t i = 0; i < 4; i++)
        memory[i] &= word[i];
    observe_flash();
    return memcmp(memory, word, 4) == 0;
}

static bool is_paused(void)
{
    return script.length > 0 && script.bytes[0] == SCRIPT_PAUSE &&
           (script.length == 1 || script.bytes[1] != SCRIPT_PAUSE);
}

uint64_t os_now_ms(void)
{
    return host_now_ms;
}

void os_wait_until(uint64_t deadline_ms)
{
    /* A short sleep is for the modem's sake, not a wait for its reply. */
    if (is_paused() && deadline_ms > host_now_ms + 200)
        script = span_from(script, 1);
    else
        host_now_ms = MAX(host_now_ms, deadline_ms);
}

uint32_t os_cycles(void)
{
    return 0;
}

void *os_allocate(size_t bytes)
{
    return bytes <= host_free_bytes ? malloc(bytes) : NULL;
}

void os_free(void *block)
{
    free(block);
}

size_t os_largest_free_bytes(void)
{
    return host_free_bytes;
}

bool os_run_in_workspace(size_t stack_bytes, void (*work)(void *), void *argument)
{
    if (stack_bytes <= host_free_bytes)
        work(argument);
    return stack_bytes <= host_free_bytes;
}

void os_random(uint8_t *output, size_t length)
{
    for (size_t i = 0; i < length; i++)
        output[i] = (uint8_t)rand();
}

void host_clear_console(void)
{
    host_console[console_bytes = 0] = '\0';
}

static void write_line(struct span value, const char *format, va_list arguments)
{
    if (console_bytes > sizeof host_console - 1024)
        host_clear_console();
    console_bytes += (size_t)vsnprintf(host_console + console_bytes, 256, format, arguments);
    console_bytes += (size_t)snprintf(host_console + console_bytes, 256, "%.*s\n",
                                      (int)value.length, (const char *)value.bytes);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(span_of(""), format, arguments);
    va_end(arguments);
}

void report_with(enum report_encoding encoding, struct span value, const char *format, ...)
{
    (void)encoding;
    va_list arguments;
    va_start(arguments, format);
    write_line(value, format, arguments);
    va_end(arguments);
}

void host_play(const uint8_t *bytes, size_t length)
{
    script = (struct span){bytes, length};
    host_written_bytes = 0;
}

void modem_port_write(const void *bytes, size_t length)
{
    length = MIN(length, sizeof host_written - host_written_bytes);
    memcpy(host_written + host_written_bytes, bytes, length);
    host_written_bytes += length;
}

bool modem_port_read(uint8_t *byte)
{
    if (script.length == 0 || is_paused())
        return false;
    *byte = script.bytes[0];
    script = span_from(script, *byte == SCRIPT_PAUSE ? 2 : 1);
    return true;
}

void modem_port_set_baud(uint32_t baud)
{
    (void)baud;
}

bool modem_port_enable(bool on)
{
    (void)on;
    return true;
}

bool modem_port_wake(bool awake)
{
    (void)awake;
    return true;
}

static bool send_all(const uint8_t *bytes, size_t length)
{
    if (!host_transport_fails)
        modem_port_write(bytes, length);
    return !host_transport_fails;
}

/* Each pause makes a short read. */
static int receive_some(uint8_t *bytes, size_t max_bytes, uint64_t deadline_ms)
{
    if (is_paused())
        script = span_from(script, 1);
    size_t length = 0;
    while (length < max_bytes && modem_port_read(bytes + length))
        length++;
    if (length == 0)
        host_now_ms = MAX(host_now_ms, deadline_ms);
    return (int)length;
}

static bool is_readable(void)
{
    return script.length > 0;
}

static void close_nothing(void)
{
}

const struct transport host_transport = {send_all, receive_some, is_readable, close_nothing};
