/* The modem's one TCP connection. The modem holds what it receives until asked, so nothing is lost
 * while the MCU signs or sleeps. */
#include "at_channel.h"
#include "modem.h"
#include "os.h"
#include "report.h"
#include "settings.h"

#define CONNECT_TIMEOUT_MS 25000

static size_t taken_bytes;
/* After a failed send, the stream has a hole in it. */
static bool is_broken;

static bool is_open(void)
{
    return at.is_connected && !is_broken;
}

static bool tcp_send(const uint8_t *bytes, size_t length)
{
    while (length > 0 && is_open()) {
        size_t part = MIN(length, settings.send_bytes);
        is_broken = at_send(bytes, part) != AT_OK;
        bytes += part;
        length -= part;
    }
    return length == 0 && !is_broken;
}

static bool tcp_is_readable(void)
{
    at_poll();
    return taken_bytes < at.data_bytes || at.has_data_waiting || !is_open();
}

static void fetch(void)
{
    at.has_data_waiting = false;
    at.data_bytes = taken_bytes = 0;
    enum at_result result =
        at_command(AT_REPLY_TIMEOUT_MS + AT_MAX_DATA_BYTES * 10000 / settings.modem_baud,
                   "AT+CIPRECVDATA=%u", AT_MAX_DATA_BYTES);
    if (result != AT_OK)
        at.data_bytes = 0;
    if (at.data_bytes == AT_MAX_DATA_BYTES)
        at.has_data_waiting = true;
}

static int tcp_receive(uint8_t *bytes, size_t max_bytes, uint64_t deadline_ms)
{
    while (taken_bytes == at.data_bytes) {
        at_poll();
        if (!is_open())
            return TRANSPORT_CLOSED;
        if (at.has_data_waiting)
            fetch();
        else if (os_now_ms() >= deadline_ms)
            return 0;
        else
            os_wait_until(deadline_ms);
    }
    size_t length = MIN(max_bytes, at.data_bytes - taken_bytes);
    memcpy(bytes, at.data + taken_bytes, length);
    taken_bytes += length;
    return (int)length;
}

static void tcp_close(void)
{
    at_poll();
    if (at.is_connected)
        at_command(AT_REPLY_TIMEOUT_MS, "AT+CIPCLOSE");
    at.is_connected = false;
}

const struct transport *modem_connect(const char *host, uint16_t port)
{
    static const struct transport tcp = {tcp_send, tcp_receive, tcp_is_readable, tcp_close};
    at.data_bytes = taken_bytes = 0;
    at.has_data_waiting = is_broken = false;
    if (at_command(CONNECT_TIMEOUT_MS, "AT+CIPSTART=\"TCP\",\"%s\",%u", host, port) == AT_OK)
        return &tcp;
    report_problem("broker", "unreachable");
    /* The modem may hold a connection or have lost Wi-Fi without the MCU having heard. */
    if (at.is_configured)
        at_command(AT_REPLY_TIMEOUT_MS, "AT+CIPCLOSE");
    at.is_joined = at.is_configured && modem_has_address();
    return NULL;
}

void modem_catch_up(void)
{
    at_poll();
    if (!at.is_connected || modem_is_dozing() ||
        at_command(AT_REPLY_TIMEOUT_MS, "AT+CIPRECVLEN?") != AT_OK)
        return;
    /* A closed connection has -1, or in some versions nothing. */
    const char *length = at_after(at.information, "+CIPRECVLEN:");
    if (!length || *length < '0' || *length > '9')
        at.is_connected = false;
    else if (*length != '0')
        at.has_data_waiting = true;
}
