/* Network byte order, which messages and flash records both use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct span {
    const uint8_t *bytes;
    size_t length;
};

static inline struct span span_of(const char *text)
{
    return (struct span){(const uint8_t *)text, strlen(text)};
}

/* `offset` is at most the length. */
static inline struct span span_from(struct span span, size_t offset)
{
    return (struct span){span.bytes + offset, span.length - offset};
}

static inline bool span_equals(struct span a, struct span b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static inline uint16_t load16(const uint8_t *from)
{
    return (uint16_t)(from[0] << 8 | from[1]);
}

static inline uint32_t load32(const uint8_t *from)
{
    return (uint32_t)load16(from) << 16 | load16(from + 2);
}

/* These return the end of what they wrote. */
static inline uint8_t *store16(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)(value >> 8);
    to[1] = (uint8_t)value;
    return to + 2;
}

static inline uint8_t *store32(uint8_t *to, uint32_t value)
{
    return store16(store16(to, value >> 16), value);
}

static inline uint8_t *store_span(uint8_t *to, struct span span)
{
    memcpy(to, span.bytes, span.length);
    return to + span.length;
}
