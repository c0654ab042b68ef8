#include "state.h"

#include "FreeRTOS.h"
#include "semphr.h"

#include "backup.h"
#include "os.h"
#include "rtc.h"
#include "settings.h"

/* Raise this when a field changes its meaning. */
#define LAYOUT_VERSION 1

_Static_assert(sizeof(struct node_state) <= BACKUP_BYTES, "the state must fit in backup SRAM");

struct node_state state;
static SemaphoreHandle_t mutex;
static bool has_backup;

/* A state is of no use under another record or another layout. */
static uint32_t mark(void)
{
    return settings.checksum ^ (LAYOUT_VERSION << 16 | sizeof state);
}

bool state_start(bool clock_survived)
{
    static StaticSemaphore_t storage;
    mutex = xSemaphoreCreateRecursiveMutexStatic(&storage);
    has_backup = backup_start();
    if (clock_survived && backup_load(&state, sizeof state, mark()))
        return true;
    state.born_ms = os_now_ms();
    /* The broker may still hold an unreleased packet id from before. */
    os_random((uint8_t *)&state.session.packet_id, sizeof state.session.packet_id);
    workload_start(&state.workload, state.born_ms);
    if (settings.role == ROLE_SUBSCRIBER)
        state.workload.due_ms = NEVER_MS;
    state_save();
    return false;
}

bool state_outlasts_standby(void)
{
    return has_backup && rtc_is_running();
}

void state_lock(void)
{
    xSemaphoreTakeRecursive(mutex, portMAX_DELAY);
}

void state_unlock(void)
{
    xSemaphoreGiveRecursive(mutex);
}

void state_save(void)
{
    state_lock();
    backup_save(&state, sizeof state, mark());
    state_unlock();
}
