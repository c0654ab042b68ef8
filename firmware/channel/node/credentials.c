#include "credentials.h"

#include "frame.h"
#include "settings.h"

#define RENEWAL_MAGIC "PQRN"
#define ERASED_WORD UINT32_MAX

/* Finds the newest whole renewal, if any, and returns the offset at which the next one goes. */
static size_t scan_renewals(struct span *newest)
{
    struct span sector = flash_sector(SECTOR_RECORD);
    struct span body;
    if (!frame_peek(sector, "PQRG", &body))
        return sector.length;
    size_t offset = frame_bytes(body.length);
    while (offset < sector.length && load32(sector.bytes + offset) != ERASED_WORD) {
        if (!frame_peek(span_from(sector, offset), RENEWAL_MAGIC, &body)) {
            /* The power failed in a header. */
            offset += sizeof(uint32_t);
            continue;
        }
        if (frame_is_intact(body))
            *newest = body;
        offset += frame_bytes(body.length);
    }
    return offset;
}

static bool load_own(struct handshake_policy *policy, const struct key_set *keys, struct span own)
{
    scan_renewals(&own);
    if (!certificate_parse(&policy->own, own.bytes, own.length))
        return false;
    enum algorithm algorithm = algorithm_of(policy->own.key_type->wire_id);
    if (algorithm >= LEVEL_COUNT || !keys->public_keys[algorithm])
        return false;
    policy->secret_key = keys->secret_keys[algorithm];
    return memcmp(policy->own.public_key, keys->public_keys[algorithm],
                  policy->own.public_key_bytes) == 0;
}

bool credentials_load(struct handshake_policy *policy, const struct key_set *keys)
{
    *policy = (struct handshake_policy){
        .method = settings.channel_method,
        .level = settings.channel_level,
        .broker_name = settings.channel_broker,
    };
    struct span root = settings_value(settings.channel_root);
    struct span own = settings_value(settings.channel_certificate);
    return certificate_parse(&policy->root, root.bytes, root.length) &&
           policy->root.key_type->signature && (own.length == 0 || load_own(policy, keys, own));
}

bool credentials_store_renewal(struct span certificate)
{
    struct span newest;
    size_t offset = scan_renewals(&newest);
    if (frame_bytes(certificate.length) > flash_sector(SECTOR_RECORD).length - offset)
        return false;
    struct frame_writer writer;
    frame_begin(&writer, SECTOR_RECORD, offset, RENEWAL_MAGIC, certificate.length);
    frame_write(&writer, certificate.bytes, certificate.length);
    return frame_end(&writer);
}
