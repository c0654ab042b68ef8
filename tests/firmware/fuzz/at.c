/* What a modem says, through the AT parser, the driver and the MQTT session above it. */
#include "at_parser.h"
#include "conversation.h"
#include "provisioned.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct at_parser parser = {0};
    for (size_t i = 0; i < length; i++) {
        uint32_t unix_s;
        if (at_parse(&parser, bytes[i]) == AT_LINE) {
            REQUIRE(strlen(parser.line) > 0 && strlen(parser.line) <= AT_MAX_LINE_BYTES);
            at_parse_time(parser.line, &unix_s);
        }
        REQUIRE(parser.data_left <= AT_MAX_DATA_BYTES);
    }
    host_play(bytes, length);
    converse_through_modem();
    return 0;
}
