#include "adaptation.h"

#include <inttypes.h>

#include "adc.h"
#include "calendar.h"
#include "letters.h"
#include "os.h"
#include "report.h"
#include "settings.h"
#include "state.h"

#define MEASURED UINT32_MAX

static void *reserved;

static uint64_t release_ms(void)
{
    return settings.reserved_for_ms ? state.born_ms + settings.reserved_for_ms : NEVER_MS;
}

static void report_memory(void)
{
    report("memory free_bytes=%u need_44_bytes=%" PRIu32 " need_65_bytes=%" PRIu32
           " need_87_bytes=%" PRIu32,
           (unsigned)os_largest_free_bytes(), stack_needs[ALGORITHM_ML_DSA_44].sign_bytes,
           stack_needs[ALGORITHM_ML_DSA_65].sign_bytes,
           stack_needs[ALGORITHM_ML_DSA_87].sign_bytes);
}

void adaptation_start(void)
{
    if (os_now_ms() < release_ms())
        reserved = os_allocate(MIN(settings.reserved_bytes, os_largest_free_bytes()));
    report_memory();
}

uint64_t adaptation_step(void)
{
    if (reserved && os_now_ms() >= release_ms()) {
        os_free(reserved);
        reserved = NULL;
        report_memory();
    }
    return reserved ? release_ms() : NEVER_MS;
}

/* Free memory is rounded down and needs are rounded up, so a level that is chosen fits. */
static void measure_memory(struct resources *resources)
{
    uint32_t whole = stack_needs[ALGORITHM_ML_DSA_87].sign_bytes;
    resources->memory = (uint16_t)MIN(os_largest_free_bytes() * PER_MILLE / whole, PER_MILLE);
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        uint32_t need = (stack_needs[level].sign_bytes * PER_MILLE + whole - 1) / whole;
        resources->memory_needs[level] = (uint16_t)MIN(need, PER_MILLE);
    }
}

static void measure(struct resources *resources)
{
    /* Without an ADC, nothing speaks for a downgrade. */
    *resources = (struct resources){.energy = PER_MILLE};
    uint32_t battery_mv;
    int32_t temperature_mc;
    if (adc_read_health(&battery_mv, &temperature_mc)) {
        resources->energy = energy_at(battery_mv);
        resources->thermal = thermal_at(temperature_mc);
    }
    if (settings.fixed_energy != MEASURED)
        resources->energy = (uint16_t)settings.fixed_energy;
    if (settings.fixed_thermal != MEASURED)
        resources->thermal = (uint16_t)settings.fixed_thermal;
    measure_memory(resources);
}

void adaptation_decide(struct span topic, struct decision *decision)
{
    uint32_t start = cycle_count();
    decision->criticality = topic_criticality(topic);
    measure(&decision->resources);
    decision->algorithm = selection_choose(decision->criticality, &decision->resources);
    decision->cycles = cycle_count() - start;
}

void adaptation_log(uint32_t sequence, const struct decision *decision)
{
    const struct resources *resources = &decision->resources;
    report("signing seq=%" PRIu32 " algorithm=%s e=%u m=%u t=%u r=%u cycles=%" PRIu32
           " unix_s=%" PRIu32,
           sequence, algorithms[decision->algorithm].name, resources->energy, resources->memory,
           resources->thermal, selection_score(resources), decision->cycles, calendar_now_s());
}

void adaptation_count(const struct decision *decision)
{
    if (settings.policy < POLICY_ADAPTIVE || decision->algorithm >= LEVEL_COUNT)
        return;
    enum algorithm usual = default_level(decision->criticality);
    if (decision->algorithm >= usual) {
        /* A class that cannot be downgraded says nothing about the state. */
        if (usual > minimum_level(decision->criticality))
            state.downgrades_in_a_row = 0;
    } else if (++state.downgrades_in_a_row == settings.alert_after) {
        report("downgrades count=%" PRIu32, state.downgrades_in_a_row);
        letters_post_downgrade_alert(state.downgrades_in_a_row);
    }
}
