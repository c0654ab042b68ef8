#include "workload.h"

#include "os.h"
#include "settings.h"

/* A delay in ms, a class and a size. */
#define STEP_BYTES 8

static const uint8_t *scheduled_step(uint32_t index)
{
    struct span schedule = settings_value(settings.schedule);
    return index < schedule.length / STEP_BYTES ? schedule.bytes + index * STEP_BYTES : NULL;
}

static void plan_next(struct workload *workload)
{
    if (settings.schedule.length) {
        const uint8_t *step = scheduled_step(workload->taken);
        workload->due_ms = step ? workload->due_ms + load32(step) : NEVER_MS;
    } else if (workload->taken >= settings.reading_count) {
        workload->due_ms = NEVER_MS;
    } else if (workload->taken > 0) {
        workload->due_ms += settings.period_ms;
    }
}

void workload_start(struct workload *workload, uint64_t now_ms)
{
    *workload = (struct workload){.due_ms = now_ms + settings.start_ms};
    plan_next(workload);
}

static enum criticality next_in_mix(struct workload *workload)
{
    struct span shares = settings_value(settings.mix);
    enum criticality chosen = CRITICALITY_LOW;
    int32_t total = 0;
    for (size_t i = 0; i < MIN(shares.length / 2, (size_t)CRITICALITY_COUNT); i++) {
        uint16_t share = load16(shares.bytes + 2 * i);
        total += share;
        workload->credits[i] += share;
        if (workload->credits[i] > workload->credits[chosen])
            chosen = i;
    }
    workload->credits[chosen] -= total;
    return chosen;
}

struct planned_reading workload_take(struct workload *workload)
{
    const uint8_t *step = scheduled_step(workload->taken++);
    plan_next(workload);
    if (step)
        return (struct planned_reading){load16(step + 4) % CRITICALITY_COUNT, load16(step + 6)};
    return (struct planned_reading){next_in_mix(workload), (uint16_t)settings.payload_bytes};
}
