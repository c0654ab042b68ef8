#include "network.h"

#include <inttypes.h>

#include "FreeRTOS.h"
#include "task.h"

#include "adaptation.h"
#include "connection.h"
#include "console.h"
#include "os.h"
#include "power.h"
#include "publisher.h"
#include "report.h"
#include "rotation.h"
#include "rtc.h"
#include "rtos.h"
#include "sampler.h"
#include "settings.h"
#include "state.h"

#define AT_ONCE 0
/* A long alarm rings up to a second early. The rest is not worth another start-up. */
#define MIN_STANDBY_MS 2000

static TaskHandle_t task;
/* The notification alone would not do: waiting for the modem may use it up. */
static volatile bool has_new_work;

static void notify(void)
{
    has_new_work = true;
    xTaskNotifyGive(task);
}

static uint64_t earlier(uint64_t a_ms, uint64_t b_ms)
{
    return MIN(a_ms, b_ms);
}

static uint64_t tend_outbox(void)
{
    state_lock();
    uint32_t used_bytes = state.outbox.used_bytes;
    uint64_t due_ms = outbox_expire(&state.outbox, os_now_ms());
    bool finishes = !state.has_finished && settings.role != ROLE_SUBSCRIBER &&
                    sampler_due_ms() == NEVER_MS && !outbox_first(&state.outbox);
    if (finishes) {
        state.has_finished = true;
        report("finished readings=%" PRIu32, state.workload.taken);
    }
    if (finishes || used_bytes != state.outbox.used_bytes)
        state_save();
    state_unlock();
    return due_ms;
}

static uint64_t listen_due_ms(void)
{
    bool listens = settings.role != ROLE_PUBLISHER && settings.duty_cycle != DUTY_ALWAYS_ON;
    return listens ? state.listen_due_ms : NEVER_MS;
}

/* When the broker is next needed, mail apart. */
static uint64_t visit_due_ms(void)
{
    uint64_t due_ms = earlier(listen_due_ms(), state.time_sync_due_ms);
    if (settings.duty_cycle == DUTY_DEEP_SLEEP)
        return due_ms;
    return session_is_open() ? earlier(due_ms, session_ping_due_ms()) : AT_ONCE;
}

static uint64_t visit_broker(bool has_mail)
{
    if (!connection_open())
        return has_mail || os_now_ms() >= visit_due_ms() ? state.retry_due_ms : visit_due_ms();
    if (has_mail) {
        if (publisher_send())
            connection_note_success();
        return AT_ONCE;
    }
    session_keep_alive();
    if (os_now_ms() >= listen_due_ms() && session_drain()) {
        state.listen_due_ms = os_now_ms() + settings.listen_every_ms;
        state_save();
    }
    if (!session_is_open() || session_has_news())
        return AT_ONCE;
    connection_note_success();
    return visit_due_ms();
}

/* Returns when there is next something to do. */
static uint64_t work(void)
{
    has_new_work = false;
    uint64_t due_ms = earlier(adaptation_step(), tend_outbox());
    due_ms = earlier(due_ms, rotation_step());
    uint64_t known_offset_ms = state.unix_offset_ms;
    /* Signing comes first, while the modem is still asleep. */
    bool has_mail = publisher_prepare();
    bool visits = has_mail || connection_is_awake() || os_now_ms() >= visit_due_ms();
    due_ms = earlier(due_ms, visits ? visit_broker(has_mail) : visit_due_ms());
    /* A letter or a rotation may have been waiting for the time. */
    return state.unix_offset_ms == known_offset_ms ? due_ms : AT_ONCE;
}

static void report_sleep(const char *mode, uint64_t duration_ms)
{
    report("sleeping mode=%s duration_ms=%" PRIu32, mode, (uint32_t)MIN(duration_ms, UINT32_MAX));
}

/* The lock keeps the sampler from changing a state that has been saved for the last time. */
static void try_standby(uint64_t wake_ms)
{
    state_lock();
    uint64_t now_ms = os_now_ms();
    if (!has_new_work && wake_ms >= now_ms + MIN_STANDBY_MS && state_outlasts_standby()) {
        state_save();
        report_sleep("standby", wake_ms - now_ms);
        console_flush();
        rtc_set_alarm(earlier(wake_ms - os_now_ms(), UINT32_MAX));
        power_standby();
    }
    state_unlock();
}

static void sleep_until(uint64_t wake_ms)
{
    wake_ms = earlier(wake_ms, sampler_due_ms());
    wake_ms = earlier(wake_ms, connection_rest(wake_ms));
    if (settings.standby)
        try_standby(wake_ms);
    uint64_t now_ms = os_now_ms();
    if (has_new_work || now_ms >= wake_ms)
        return;
    report_sleep("stop", wake_ms - now_ms);
    rtos_allow_stop(true);
    while (!has_new_work && os_now_ms() < wake_ms)
        os_wait_until(wake_ms);
    rtos_allow_stop(false);
}

void network_run(void)
{
    task = xTaskGetCurrentTaskHandle();
    sampler_start(notify);
    for (;;) {
        uint64_t due_ms = work();
        if (has_new_work || os_now_ms() >= due_ms)
            continue;
        if (settings.duty_cycle == DUTY_ALWAYS_ON)
            os_wait_until(due_ms);
        else
            sleep_until(due_ms);
    }
}
