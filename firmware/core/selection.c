#include "selection.h"

#include "settings.h"

/* The paper's own memory thresholds, for the literal algorithm. */
static const uint16_t literal_needs[LEVEL_COUNT] = {0, 270, 530};

static enum algorithm level_in(uint32_t levels, enum criticality criticality)
{
    return MIN(levels >> 8 * criticality & 0xFF, (uint32_t)ALGORITHM_ML_DSA_87);
}

enum algorithm minimum_level(enum criticality criticality)
{
    return level_in(settings.minimum_levels, criticality);
}

enum algorithm default_level(enum criticality criticality)
{
    return level_in(settings.default_levels, criticality);
}

unsigned selection_score(const struct resources *state)
{
    return (settings.energy_weight * state->energy + settings.memory_weight * state->memory +
            settings.thermal_weight * (PER_MILLE - state->thermal)) /
           PER_MILLE;
}

enum algorithm selection_choose(enum criticality criticality, const struct resources *state)
{
    if (settings.hybrid && criticality == CRITICALITY_LOW)
        return ALGORITHM_HMAC_SHA256;
    if (settings.policy < POLICY_ADAPTIVE) {
        enum algorithm fixed = settings.policy;
        return fixed < LEVEL_COUNT && state->memory < state->memory_needs[fixed] ? ALGORITHM_NONE
                                                                                 : fixed;
    }

    int minimum = minimum_level(criticality);
    int level = default_level(criticality);
    unsigned score = selection_score(state);
    if (score < settings.constrained_below)
        level = minimum;
    else if (score < settings.ample_from)
        level = MAX(minimum, level - 1);
    if (settings.policy == POLICY_ADAPTIVE_LITERAL) {
        while (criticality != CRITICALITY_CRITICAL && state->memory < literal_needs[level])
            level--;
        minimum = level;
    }
    while (level >= minimum && state->memory < state->memory_needs[level])
        level--;
    return level >= minimum ? (enum algorithm)level : ALGORITHM_NONE;
}

uint16_t energy_at(uint32_t battery_mv)
{
    struct span curve = settings_value(settings.battery_curve_mv);
    size_t points = curve.length / 2;
    for (size_t i = 0; i + 1 < points; i++) {
        uint32_t low_mv = load16(curve.bytes + 2 * i), high_mv = load16(curve.bytes + 2 * i + 2);
        if (battery_mv <= low_mv)
            return (uint16_t)(i * PER_MILLE / (points - 1));
        if (battery_mv < high_mv) {
            uint32_t part = (battery_mv - low_mv) * PER_MILLE / (high_mv - low_mv);
            return (uint16_t)((i * PER_MILLE + part) / (points - 1));
        }
    }
    return PER_MILLE;
}

uint16_t thermal_at(int32_t temperature_mc)
{
    int32_t above_mc = temperature_mc - 1000 * (int32_t)settings.nominal_c;
    int32_t range_c = MAX(1, (int32_t)settings.limit_c - (int32_t)settings.nominal_c);
    return (uint16_t)MIN(MAX(0, above_mc / range_c), (int32_t)PER_MILLE);
}
