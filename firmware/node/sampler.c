#include "sampler.h"

#include <inttypes.h>

#include "FreeRTOS.h"
#include "task.h"

#include "adc.h"
#include "calendar.h"
#include "letters.h"
#include "os.h"
#include "report.h"
#include "rtos.h"
#include "settings.h"
#include "state.h"

#define STACK_WORDS 384
#define MAX_LAG_MS 100u
/* No 12-bit ADC gives this. */
#define NO_READING 0xFFFF

static void (*notify_network)(void);

static void post_batch(void)
{
    struct span samples = {state.batch.samples, state.batch.count * SAMPLE_BYTES};
    state.batch.count = 0;
    letters_post_readings(CRITICALITY_LOW, samples, state.batch.reading_bytes);
}

static void hold(uint32_t sequence, const char *reason)
{
    report("held seq=%" PRIu32 " reason=%s", sequence, reason);
    state_save();
}

static bool batch_is_due(uint64_t now_ms)
{
    bool has_ended = state.workload.due_ms == NEVER_MS;
    return state.batch.count > 0 && (has_ended || now_ms >= batch_due_ms(&state.batch));
}

static void take_reading(uint64_t now_ms)
{
    uint16_t counts;
    if (!adc_read_sensor(&counts))
        counts = NO_READING;
    struct planned_reading plan = workload_take(&state.workload);
    uint32_t sequence = state.next_sequence++;
    uint8_t sample[SAMPLE_BYTES];
    sample_encode(sample, sequence, calendar_now_s(), counts);

    if (plan.criticality != CRITICALITY_LOW) {
        letters_post_readings(plan.criticality, (struct span){sample, sizeof sample},
                              plan.reading_bytes);
    } else if (readings_skip(&state.last_sent, counts, now_ms)) {
        hold(sequence, "unchanged");
    } else {
        if (!batch_accepts(&state.batch, plan.reading_bytes))
            post_batch();
        batch_add(&state.batch, sample, plan.reading_bytes, now_ms);
        if (!batch_is_due(now_ms))
            hold(sequence, "aggregated");
    }
}

uint64_t sampler_due_ms(void)
{
    state_lock();
    uint64_t due_ms = MIN(state.workload.due_ms, batch_due_ms(&state.batch));
    state_unlock();
    return due_ms;
}

static void run(void *argument)
{
    (void)argument;
    for (;;) {
        os_wait_until(sampler_due_ms());
        uint64_t now_ms = os_now_ms();
        if (now_ms < sampler_due_ms() && !batch_is_due(now_ms))
            continue;
        state_lock();
        if (now_ms >= state.workload.due_ms)
            take_reading(now_ms);
        if (batch_is_due(now_ms))
            post_batch();
        state_unlock();
        notify_network();
        /* A workload that is faster than this loop must not shut the network task out. */
        if (sampler_due_ms() < now_ms - MIN(now_ms, MAX_LAG_MS))
            os_sleep_ms(MAX_LAG_MS);
    }
}

void sampler_start(void (*notify)(void))
{
    static StackType_t stack[STACK_WORDS];
    static StaticTask_t task;
    notify_network = notify;
    xTaskCreateStatic(run, "sampler", STACK_WORDS, NULL, PRIORITY_SAMPLER, stack, &task);
}
