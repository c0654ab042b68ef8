#include "algorithms.h"

/* From the build, which measures them with firmware/libraries/probe.c. */
const struct stack_needs stack_needs[KEYED_ALGORITHM_COUNT] = {STACK_NEEDS};
