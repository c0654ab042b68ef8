#include "calendar.h"

#include <inttypes.h>

#include "date.h"
#include "modem.h"
#include "os.h"
#include "report.h"
#include "settings.h"
#include "state.h"

#define SYNC_RETRY_MS 600000u

static void set_offset(uint64_t offset_ms, uint64_t next_sync_ms)
{
    state_lock();
    state.unix_offset_ms = offset_ms;
    state.time_sync_due_ms = next_sync_ms;
    state_save();
    state_unlock();
}

static uint64_t provisioned_offset_ms(void)
{
    return settings.epoch_s * UINT64_C(1000);
}

void calendar_start(void)
{
    if (!*settings.sntp_server)
        set_offset(provisioned_offset_ms(), NEVER_MS);
}

bool calendar_is_set(void)
{
    return state.unix_offset_ms != 0;
}

bool calendar_synchronise(void)
{
    if (os_now_ms() < state.time_sync_due_ms)
        return calendar_is_set();
    uint32_t unix_s;
    bool has_answer = modem_read_time(&unix_s);
    uint64_t now_ms = os_now_ms();
    uint64_t retry_ms = now_ms + MIN(SYNC_RETRY_MS, settings.resync_every_ms);
    if (has_answer) {
        set_offset(unix_s * UINT64_C(1000) - now_ms, now_ms + settings.resync_every_ms);
        report("time unix_s=%" PRIu32, unix_s);
    } else if (calendar_is_set()) {
        set_offset(state.unix_offset_ms, retry_ms);
    } else if (settings.epoch_s && settings.role == ROLE_PUBLISHER) {
        /* Not for a subscriber: after a power cut its clock would go back, and admit replays. */
        set_offset(provisioned_offset_ms(), retry_ms);
    }
    return calendar_is_set();
}

uint32_t calendar_unix_s(uint64_t uptime_ms)
{
    return (uint32_t)((state.unix_offset_ms + uptime_ms) / 1000);
}

uint64_t calendar_uptime_ms(uint64_t unix_s)
{
    return MAX(unix_s * 1000, state.unix_offset_ms) - state.unix_offset_ms;
}

uint32_t calendar_now_s(void)
{
    return calendar_unix_s(os_now_ms());
}

uint32_t calendar_resolve(uint32_t time_s)
{
    return time_s < EARLIEST_UNIX_S ? calendar_unix_s(time_s * UINT64_C(1000) + 999) : time_s;
}
