/* What a broker says, through the packet reader, coreMQTT and the session. */
#include "conversation.h"
#include "provisioned.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    host_play(bytes, length);
    converse(&host_transport);
    return 0;
}
