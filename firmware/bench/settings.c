/* In a file of its own, so that the compiler cannot build on the placeholder's values. */
#include "bench.h"

const struct bench_settings bench_settings = {.header = "pqrig-bench settings go here"};
