#include "at_parser.h"

#include "date.h"

const char *at_after(const char *line, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(line, prefix, length) == 0 ? line + length : NULL;
}

/* Reads a number from `low` to `high`, then the character `ending`. Passes a NULL on. */
static const char *take_number(const char *text, uint32_t low, uint32_t high, char ending,
                               uint32_t *number)
{
    if (!text)
        return NULL;
    while (*text == ' ')
        text++;
    const char *start = text;
    for (*number = 0; *text >= '0' && *text <= '9' && *number <= high; text++)
        *number = *number * 10 + (uint32_t)(*text - '0');
    bool valid = text != start && *number >= low && *number <= high && *text == ending;
    return valid ? text + 1 : NULL;
}

enum at_token at_parse(struct at_parser *parser, uint8_t byte)
{
    if (parser->data_left > 0) {
        parser->data_left--;
        return AT_DATA;
    }
    if (byte == '>' && parser->length == 0)
        return AT_PROMPT;
    if (byte == '\n') {
        bool is_empty = parser->length == 0;
        parser->length = 0;
        return is_empty ? AT_NOTHING : AT_LINE;
    }
    if (byte == '\r' || byte == '\0' || parser->length == AT_MAX_LINE_BYTES)
        return AT_NOTHING;
    parser->line[parser->length++] = (char)byte;
    parser->line[parser->length] = '\0';
    uint32_t data_bytes;
    if (byte == ',' && take_number(at_after(parser->line, "+CIPRECVDATA:"), 0, AT_MAX_DATA_BYTES,
                                   ',', &data_bytes)) {
        parser->data_left = data_bytes;
        parser->length = 0;
    }
    return AT_NOTHING;
}

bool at_parse_time(const char *text, uint32_t *unix_s)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    if (strlen(text) < strlen("Tue Oct "))
        return false;
    struct date date = {.month = 1};
    while (date.month <= 12 && memcmp(text + 4, names + 3 * (date.month - 1), 3) != 0)
        date.month++;
    text = take_number(text + 7, 1, 31, ' ', &date.day);
    text = take_number(text, 0, 23, ':', &date.hour);
    text = take_number(text, 0, 59, ':', &date.minute);
    text = take_number(text, 0, 60, ' ', &date.second);
    text = take_number(text, 1970, 2099, '\0', &date.year);
    if (!text || date.month > 12)
        return false;
    *unix_s = date_to_unix_s(&date);
    return true;
}

void at_escape(char *to, const char *text)
{
    for (; *text; text++) {
        if (strchr(",\"\\", *text))
            *to++ = '\\';
        *to++ = *text;
    }
    *to = '\0';
}
