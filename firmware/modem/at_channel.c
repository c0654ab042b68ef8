#include "at_channel.h"

#include <stdarg.h>
#include <stdio.h>

#include "modem_port.h"
#include "os.h"
#include "report.h"

#define MAX_COMMAND_BYTES 256
/* SEND OK waits for room in the modem's TCP buffer. */
#define SEND_TIMEOUT_MS 10000

enum signal {
    SIGNAL_NONE,
    SIGNAL_OK,
    SIGNAL_PROMPT,
    SIGNAL_SENT,
    SIGNAL_ERROR,
    SIGNAL_BUSY,
    SIGNAL_READY,
};

struct at_status at;
static struct at_parser parser;

static enum signal interpret(const char *line)
{
    if (strcmp(line, "OK") == 0)
        return SIGNAL_OK;
    if (strcmp(line, "SEND OK") == 0)
        return SIGNAL_SENT;
    if (strcmp(line, "ERROR") == 0 || strcmp(line, "SEND FAIL") == 0)
        return SIGNAL_ERROR;
    if (at_after(line, "busy "))
        return SIGNAL_BUSY;
    if (strcmp(line, "ready") == 0) {
        at.has_booted = true;
        at.is_configured = at.is_joined = at.is_connected = false;
        return SIGNAL_READY;
    }
    if (strcmp(line, "WIFI DISCONNECT") == 0)
        at.is_joined = at.is_connected = false;
    else if (strcmp(line, "CONNECT") == 0)
        at.is_connected = true;
    else if (strcmp(line, "CLOSED") == 0)
        at.is_connected = false;
    else if (at_after(line, "+IPD,"))
        at.has_data_waiting = true;
    else if (line[0] == '+' && strchr(line, ':'))
        strcpy(at.information, line);
    return SIGNAL_NONE;
}

/* Returns SIGNAL_NONE only when the input has run out. */
static enum signal next_signal(void)
{
    uint8_t byte;
    while (modem_port_read(&byte)) {
        enum at_token token = at_parse(&parser, byte);
        enum signal signal = token == AT_PROMPT ? SIGNAL_PROMPT
                             : token == AT_LINE ? interpret(parser.line)
                                                : SIGNAL_NONE;
        if (signal)
            return signal;
        if (token == AT_DATA && at.data_bytes < sizeof at.data)
            at.data[at.data_bytes++] = byte;
    }
    return SIGNAL_NONE;
}

void at_poll(void)
{
    while (next_signal())
        ;
}

void at_discard(void)
{
    uint8_t byte;
    while (modem_port_read(&byte))
        ;
    parser = (struct at_parser){0};
}

static enum at_result lose(const char *reason)
{
    if (at.is_configured)
        report_problem("modem", reason);
    at.is_configured = at.is_joined = at.is_connected = false;
    return AT_LOST;
}

static enum at_result await(enum signal wanted, uint32_t timeout_ms)
{
    uint64_t deadline_ms = os_now_ms() + timeout_ms;
    for (;;) {
        enum signal signal = next_signal();
        if (signal == wanted)
            return AT_OK;
        if (signal == SIGNAL_ERROR)
            return AT_ERROR;
        if (signal == SIGNAL_BUSY || signal == SIGNAL_READY)
            return lose("busy");
        if (os_now_ms() >= deadline_ms)
            return lose("silent");
        if (signal == SIGNAL_NONE)
            os_wait_until(deadline_ms);
    }
}

enum at_result at_command(uint32_t timeout_ms, const char *format, ...)
{
    char command[MAX_COMMAND_BYTES];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    if (length > sizeof command - 2)
        return AT_ERROR;
    command[length++] = '\r';
    command[length++] = '\n';
    at_poll();
    at.information[0] = '\0';
    modem_port_write(command, length);
    return await(SIGNAL_OK, timeout_ms);
}

enum at_result at_send(const uint8_t *bytes, size_t length)
{
    enum at_result result = at_command(AT_REPLY_TIMEOUT_MS, "AT+CIPSEND=%u", (unsigned)length);
    if (result == AT_OK)
        result = await(SIGNAL_PROMPT, AT_REPLY_TIMEOUT_MS);
    if (result != AT_OK)
        return result;
    modem_port_write(bytes, length);
    return await(SIGNAL_SENT, SEND_TIMEOUT_MS);
}
