/* Lets ctypes drive the firmware's credentials. */
#include "credentials.h"
#include "settings.h"

/* As after a reset. Returns 0 if there is no usable certificate. */
uint32_t own_not_after_s(void)
{
    struct keys keys;
    struct handshake_policy policy;
    settings_load(flash_sector(SECTOR_RECORD));
    keys_load(&keys);
    return credentials_load(&policy, &keys.current) ? policy.own.not_after_s : 0;
}

int store_renewal(const uint8_t *bytes, unsigned length)
{
    return credentials_store_renewal((struct span){bytes, length});
}
