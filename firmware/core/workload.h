/* When the next reading is due and what class it has: from a period and a mix, or a schedule. */
#pragma once

#include "algorithms.h"

struct workload {
    /* NEVER_MS once it has ended. */
    uint64_t due_ms;
    uint32_t taken;
    /* What each class is owed of its share. The one owed most comes next. */
    int32_t credits[CRITICALITY_COUNT];
};

struct planned_reading {
    enum criticality criticality;
    uint16_t reading_bytes;
};

void workload_start(struct workload *workload, uint64_t now_ms);
/* Returns the reading that is due, and moves on to the next. */
struct planned_reading workload_take(struct workload *workload);
