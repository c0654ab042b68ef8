/* Paho's client loses its place after a short read, and repeats bytes after a short write. So it
 * reads only from a packet that has arrived whole, and a write never returns half done. */
#include "paho_port.h"

#include <limits.h>

#include "os.h"
#include "packets.h"

static struct span unread;
/* Paho sends an acknowledgement only if the timer under which it read is still running, which
 * verifying a signature can outlast. So no timer expires between a packet and its answer. */
static bool is_answering;

int paho_port_await_packet(uint64_t deadline_ms)
{
    struct packet packet;
    if (unread.length == 0 && packets_receive(&packet, deadline_ms))
        unread = packet.whole;
    return unread.length > 0;
}

static int read_bytes(Network *network, unsigned char *bytes, int length, int timeout_ms)
{
    (void)network;
    is_answering = paho_port_await_packet(os_now_ms() + (unsigned)MAX(timeout_ms, 0));
    if (is_answering && (size_t)length > unread.length)
        packets_break();
    if (packets_are_broken()) {
        is_answering = false;
        return -1;
    }
    if (!is_answering)
        return 0;
    memcpy(bytes, unread.bytes, (size_t)length);
    unread = span_from(unread, (size_t)length);
    return length;
}

static int write_bytes(Network *network, unsigned char *bytes, int length, int timeout_ms)
{
    (void)network;
    (void)timeout_ms;
    is_answering = false;
    return packets_send(bytes, (size_t)length) ? length : -1;
}

void paho_port_open(Network *network)
{
    *network = (Network){read_bytes, write_bytes};
    unread.length = 0;
    is_answering = false;
}

void TimerInit(Timer *timer)
{
    timer->deadline_ms = 0;
}

char TimerIsExpired(Timer *timer)
{
    return !is_answering && TimerLeftMS(timer) == 0;
}

void TimerCountdownMS(Timer *timer, unsigned int duration_ms)
{
    timer->deadline_ms = os_now_ms() + duration_ms;
}

void TimerCountdown(Timer *timer, unsigned int duration_s)
{
    timer->deadline_ms = os_now_ms() + duration_s * UINT64_C(1000);
}

int TimerLeftMS(Timer *timer)
{
    uint64_t now_ms = os_now_ms();
    return timer->deadline_ms > now_ms ? (int)MIN(timer->deadline_ms - now_ms, INT_MAX) : 0;
}
