/* What a front says, through the frame reader, both handshakes, the certificate parser and the
 * records. The first byte picks the method, or else that the rest is the log of renewals in flash.
 */
#include "channel.h"
#include "credentials.h"
#include "frame.h"
#include "provisioned.h"

enum mode {
    MODE_RENEWAL_LOG = METHOD_NONE,
    MODE_COUNT = METHOD_KEM + 1
};

static void read_log(const struct key_set *keys, struct span log, uint8_t *place)
{
    struct handshake_policy policy;
    struct certificate certificate;
    if (certificate_parse(&certificate, log.bytes, log.length))
        REQUIRE(certificate.covered_bytes <= log.length && log.length <= CERTIFICATE_MAX_BYTES);
    memcpy(place, log.bytes, log.length);
    credentials_load(&policy, keys);
    credentials_store_renewal((struct span){log.bytes, MIN(log.length, 16)});
}

static void talk(const struct key_set *keys, struct span script)
{
    srand(0); /* The seeds answer the hello that follows from this. */
    host_play(script.bytes, script.length);
    const struct transport *secure = channel_open(&host_transport, keys, settings.epoch_s);
    if (!secure)
        return;
    uint8_t plaintext[700];
    int count;
    while ((count = secure->receive(plaintext, sizeof plaintext, host_now_ms + 1)) > 0)
        secure->send(plaintext, (size_t)count);
    secure->close();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static struct keys keys;
    static size_t log_at;
    uint8_t *sector = host_flash[SECTOR_RECORD - SECTOR_PEERS_A];
    if (log_at == 0) {
        struct span record;
        REQUIRE(frame_peek(flash_sector(SECTOR_RECORD), "PQRG", &record));
        log_at = frame_bytes(record.length);
        keys_load(&keys);
    }
    if (length == 0 || length > SECTOR_BYTES - log_at)
        return 0;
    memset(sector + log_at, 0xFF, SECTOR_BYTES - log_at);
    settings.channel_method = bytes[0] % MODE_COUNT;
    struct span rest = {bytes + 1, length - 1};
    if (settings.channel_method == MODE_RENEWAL_LOG)
        read_log(&keys.current, rest, sector + log_at);
    else
        talk(&keys.current, rest);
    return 0;
}
