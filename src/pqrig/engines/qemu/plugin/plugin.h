/* A QEMU plugin that hands virtual time to pqrig. All of it runs on the emulated CPU's thread.
 *
 * Requests, one a line:       send PORT START_NS BYTE_NS HEX | read ADDRESS LENGTH |
 *                             run DEADLINE_NS
 * `read` is answered by       memory HEX
 * `run` by any number of      uart PORT DIVIDER HEX | fault PC CFSR |
 *                             span FUNCTION START_NS END_NS INSTRUCTIONS
 * and then                    step NOW_NS IDLE_UNTIL_NS INSTRUCTIONS
 */
#pragma once

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"

#define NEVER_NS INT64_MAX

extern FILE *replies;

static inline int64_t earlier(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

static inline uint32_t read_word(uint32_t address)
{
    uint32_t word = 0;
    cpu_memory_rw_debug(qemu_get_cpu(0), address, &word, sizeof word, false);
    return word;
}

/* The plugin interface reads registers only from QEMU 9.0 on. */
static inline uint32_t read_register(const char *label)
{
    char dump[1024] = "";
    FILE *file = fmemopen(dump, sizeof dump - 1, "w");
    cpu_dump_state(qemu_get_cpu(0), file, 0);
    fclose(file);
    const char *found = strstr(dump, label);
    return found ? (uint32_t)strtoul(found + strlen(label), NULL, 16) : 0;
}

void reply_hex(const uint8_t *data, size_t length);

void serial_connect(unsigned port, int output_pipe);
void serial_queue(unsigned port, int64_t start_ns, int64_t byte_ns, const char *hex);
/* Hands each USART its next byte, if that has arrived and the last one was read. */
void serial_deliver(int64_t now_ns);
/* Returns when `serial_deliver` may next have something to do. */
int64_t serial_next_ns(int64_t now_ns);
/* Reports what the firmware sent, and returns whether there was anything. */
bool serial_report(void);

void faults_instrument(struct qemu_plugin_tb *block);
/* Follows the vector table, and returns whether a fault was reported since the last call. */
bool faults_poll(void);

void spans_watch(uint32_t function);
void spans_instrument(struct qemu_plugin_tb *block);
void spans_poll(int64_t now_ns);
