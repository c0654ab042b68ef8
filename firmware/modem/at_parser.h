/* Splits what an ESP-AT modem sends into lines, prompts and socket data, a byte at a time.
 *
 * The modem is kept in passive receive mode, so socket data only comes as
 * `+CIPRECVDATA:<length>,<bytes>`, and is never mistaken for a reply. */
#pragma once

#include "bytes.h"

#define AT_MAX_LINE_BYTES 95
#define AT_MAX_DATA_BYTES 2048

enum at_token {
    AT_NOTHING,
    /* `line` holds it, without its ending, until the next byte. A long one is cut short. */
    AT_LINE,
    AT_PROMPT,
    /* The byte is socket data. */
    AT_DATA,
};

struct at_parser {
    char line[AT_MAX_LINE_BYTES + 1];
    size_t length;
    size_t data_left;
};

enum at_token at_parse(struct at_parser *parser, uint8_t byte);

/* Returns what follows `prefix` in `line`, or NULL if it starts otherwise. */
const char *at_after(const char *line, const char *prefix);
/* Reads a time such as `Tue Oct 19 17:47:56 2021`, in UTC. */
bool at_parse_time(const char *text, uint32_t *unix_s);
/* Copies text for use between quotes. `to` has room for twice the text and a NUL. */
void at_escape(char *to, const char *text);
