#include "settings.h"

#include "frame.h"

struct settings settings;

static const struct settings defaults = {
#define NUMBER(tag, name, absent) .name = absent,
#define TEXT(tag, name) .name = "",
#define BYTES(tag, name)
#include "settings.def"
#undef NUMBER
#undef TEXT
#undef BYTES
};

const char *settings_text(struct span value, size_t offset)
{
    bool ends = value.length > offset && value.bytes[value.length - 1] == '\0';
    return ends ? (const char *)value.bytes + offset : NULL;
}

static bool take_number(uint32_t *number, struct span value)
{
    if (value.length == 4)
        *number = load32(value.bytes);
    return value.length == 4;
}

static bool take_text(const char **text, struct span value)
{
    *text = settings_text(value, 0);
    return *text != NULL;
}

static bool take_bytes(struct span *entries, struct span value)
{
    if (!entries->bytes)
        entries->bytes = value.bytes - ENTRY_HEADER_BYTES;
    entries->length = (size_t)(value.bytes + value.length - entries->bytes);
    return true;
}

static bool take(uint16_t found, struct span value)
{
    switch (found) {
#define NUMBER(tag, name, absent)                                                                  \
    case tag:                                                                                      \
        return take_number(&settings.name, value);
#define TEXT(tag, name)                                                                            \
    case tag:                                                                                      \
        return take_text(&settings.name, value);
#define BYTES(tag, name)                                                                           \
    case tag:                                                                                      \
        return take_bytes(&settings.name, value);
#include "settings.def"
    default:
        /* A later version's setting. */
        return true;
    }
}

bool settings_load(struct span sector)
{
    settings = defaults;
    struct span rest, value;
    if (!frame_peek(sector, "PQRG", &rest) || !frame_is_intact(rest))
        return false;
    settings.checksum = frame_checksum(rest);
    uint16_t tag;
    bool valid = true;
    while (valid && frame_next(&rest, &tag, &value))
        valid = take(tag, value);
    if (valid && rest.length == 0)
        return true;
    settings = defaults;
    return false;
}

bool settings_next(struct span *entries, struct span *value)
{
    /* Entries of one setting are adjacent. */
    uint16_t tag;
    return frame_next(entries, &tag, value);
}

struct span settings_value(struct span entries)
{
    struct span value;
    return settings_next(&entries, &value) ? value : span_of("");
}
