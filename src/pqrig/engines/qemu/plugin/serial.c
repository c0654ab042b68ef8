/* The wires to QEMU's USARTs, which themselves take no time. */
#include <fcntl.h>
#include <unistd.h>

#include "plugin.h"

#define PORTS 6
#define BRR_OFFSET 0x08
#define CR1_OFFSET 0x0C
#define CR1_OVER8 (1u << 15)

struct burst {
    struct burst *next;
    /* When the first byte of `unsent` has arrived. */
    int64_t due_ns;
    int64_t byte_ns;
    const char *unsent;
    char hex[];
};

static struct port {
    bool is_wired;
    int output_pipe;
    struct burst *first, *last;
    int64_t line_free_ns;
} ports[PORTS];

static const uint32_t usart_addresses[PORTS] = {0x40011000, 0x40004400, 0x40004800,
                                                0x40004C00, 0x40005000, 0x40011400};

static struct chardev *device_of(unsigned port)
{
    char name[16];
    snprintf(name, sizeof name, "port%u", port);
    return qemu_chr_find(name);
}

void serial_connect(unsigned port, int output_pipe)
{
    fcntl(output_pipe, F_SETFL, O_NONBLOCK);
    ports[port] = (struct port){.is_wired = true, .output_pipe = output_pipe};
}

void serial_queue(unsigned port, int64_t start_ns, int64_t byte_ns, const char *hex)
{
    struct port *wire = &ports[port];
    size_t digits = strcspn(hex, "\n");
    struct burst *burst = calloc(1, sizeof *burst + digits + 1);
    if (burst == NULL) {
        abort();
    }
    start_ns = start_ns > wire->line_free_ns ? start_ns : wire->line_free_ns;
    wire->line_free_ns = start_ns + byte_ns * (int64_t)(digits / 2);
    burst->due_ns = start_ns + byte_ns;
    burst->byte_ns = byte_ns;
    burst->unsent = memcpy(burst->hex, hex, digits);
    *(wire->first ? &wire->last->next : &wire->first) = burst;
    wire->last = burst;
}

static int64_t next_byte_ns(unsigned port)
{
    const struct burst *burst = ports[port].first;
    return burst && qemu_chr_be_can_write(device_of(port)) ? burst->due_ns : NEVER_NS;
}

void serial_deliver(int64_t now_ns)
{
    for (unsigned port = 0; port < PORTS; port++) {
        if (next_byte_ns(port) <= now_ns) {
            struct burst *burst = ports[port].first;
            uint8_t byte =
                (uint8_t)strtoul((char[]){burst->unsent[0], burst->unsent[1], 0}, NULL, 16);
            qemu_chr_be_write(device_of(port), &byte, 1);
            burst->due_ns += burst->byte_ns;
            burst->unsent += 2;
            if (*burst->unsent == '\0') {
                ports[port].first = burst->next;
                free(burst);
            }
        }
    }
}

int64_t serial_next_ns(int64_t now_ns)
{
    int64_t next_ns = NEVER_NS;
    for (unsigned port = 0; port < PORTS; port++) {
        const struct burst *burst = ports[port].first;
        if (burst) {
            /* A full receiver is looked at again when the next byte is due, if that is to come. */
            next_ns = earlier(next_ns, burst->due_ns > now_ns ? burst->due_ns : next_byte_ns(port));
        }
    }
    return next_ns;
}

/* Returns the bus clocks per bit. */
static uint32_t divider_of(unsigned port)
{
    uint32_t brr = read_word(usart_addresses[port] + BRR_OFFSET);
    bool by_eight = read_word(usart_addresses[port] + CR1_OFFSET) & CR1_OVER8;
    return by_eight ? (brr >> 4 << 3 | (brr & 7)) : brr;
}

bool serial_report(void)
{
    static uint8_t data[65536];
    bool has_output = false;
    for (unsigned port = 0; port < PORTS; port++) {
        ssize_t length =
            ports[port].is_wired ? read(ports[port].output_pipe, data, sizeof data) : 0;
        if (length > 0) {
            fprintf(replies, "uart %u %" PRIu32 " ", port, divider_of(port));
            reply_hex(data, (size_t)length);
            has_output = true;
        }
    }
    return has_output;
}
