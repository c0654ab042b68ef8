/* The application: a task that reads the sensor on time, whatever the network is doing. */
#pragma once

#include "bytes.h"

/* `notify` is called after each round of work. */
void sampler_start(void (*notify)(void));
/* NEVER_MS once the workload has ended. */
uint64_t sampler_due_ms(void);
