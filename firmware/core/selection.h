/* Adaptive selection: Algorithm 8 of Xiang and Li, except that a class's minimum wins over a lack
 * of memory. Everything is in thousandths. pqrig.node.selection is the host's model of it. */
#pragma once

#include "algorithms.h"

#define PER_MILLE 1000u

struct resources {
    uint16_t energy;
    /* The largest free block over what ML-DSA-87 needs. */
    uint16_t memory;
    /* 0 at the nominal temperature, 1000 at the limit. */
    uint16_t thermal;
    /* The `memory` that each level takes. */
    uint16_t memory_needs[LEVEL_COUNT];
};

unsigned selection_score(const struct resources *state);
/* Returns ALGORITHM_NONE if the message has to wait for memory. */
enum algorithm selection_choose(enum criticality criticality, const struct resources *state);

enum algorithm minimum_level(enum criticality criticality);
enum algorithm default_level(enum criticality criticality);

/* From the provisioned discharge curve and temperature limits. */
uint16_t energy_at(uint32_t battery_mv);
uint16_t thermal_at(int32_t temperature_mc);
