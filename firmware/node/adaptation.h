/* Adaptive selection on the board: measuring the state, the audit log, and the downgrade alert. */
#pragma once

#include "selection.h"

struct decision {
    enum criticality criticality;
    struct resources resources;
    /* ALGORITHM_NONE if the message has to wait for memory. */
    enum algorithm algorithm;
    uint32_t cycles;
};

/* Takes the memory that the record reserves for the application, and reports what is left. */
void adaptation_start(void);
/* Gives that memory back when its time is up. Returns when to call again. */
uint64_t adaptation_step(void);

/* Classifies the topic, measures the state and selects. */
void adaptation_decide(struct span topic, struct decision *decision);
void adaptation_log(uint32_t sequence, const struct decision *decision);
/* Call it once for each message, with the state locked. It may post an alert. */
void adaptation_count(const struct decision *decision);
