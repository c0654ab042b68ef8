#include "topics.h"

#include "settings.h"

#define PREFIX "device/"

bool topic_matches(const char *filter, struct span topic)
{
    size_t at = 0;
    for (;;) {
        if (*filter == '#')
            return true;
        if (*filter == '+') {
            filter++;
            while (at < topic.length && topic.bytes[at] != '/')
                at++;
        } else if (at == topic.length) {
            /* `a/#` also matches `a`. */
            return *filter == '\0' || strcmp(filter, "/#") == 0;
        } else if (*filter == '\0' || (uint8_t)*filter++ != topic.bytes[at++]) {
            return false;
        }
    }
}

static bool is_device_character(uint8_t c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || c == '-';
}

bool topic_split(struct span topic, struct span *device, struct span *suffix)
{
    if (topic.length < strlen(PREFIX) || memcmp(topic.bytes, PREFIX, strlen(PREFIX)) != 0)
        return false;
    struct span rest = span_from(topic, strlen(PREFIX));
    size_t length = 0;
    while (length < rest.length && is_device_character(rest.bytes[length]))
        length++;
    if (length == 0 || length > MAX_DEVICE_BYTES || length == rest.length ||
        rest.bytes[length] != '/')
        return false;
    *device = (struct span){rest.bytes, length};
    *suffix = span_from(rest, length + 1);
    return true;
}

enum criticality topic_criticality(struct span topic)
{
    struct span entries = settings.topic_class, value;
    while (settings_next(&entries, &value)) {
        const char *filter = settings_text(value, 1);
        if (filter && topic_matches(filter, topic))
            return MIN(value.bytes[0], CRITICALITY_CRITICAL);
    }
    return CRITICALITY_CRITICAL;
}
