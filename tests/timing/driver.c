/* Parts of the cycle model, for ctypes. */
#include <string.h>

#include "accelerator.h"
#include "instruction.h"

static struct accelerator accelerator;
static struct config config;
static struct line_run runs[64];

void reset(void)
{
    config_init(&config);
    config_set(&config, "flash_acr", 0x705);
    accelerator_clear_instructions(&accelerator);
    memset(runs, 0, sizeof runs);
}

/* Returns the lines cached when reached. Others that are entered miss, unless `on_time`. */
uint64_t fetch(int index, int first, int count, int entered, uint64_t on_time)
{
    struct line_run *run = &runs[index];

    if (!run->count)
        *run = line_run_between(first * LINE_BYTES, (first + count - 1) * LINE_BYTES);
    for (;;) {
        struct line_walk walk = accelerator_foresee(&accelerator, &config, run);
        uint64_t missed = ~(walk.cached | on_time | walk.starts_in_current_line | ~0ull << entered);

        if (missed == run->missed) {
            accelerator_pass(&accelerator, run, true, walk.cached, entered, BEYOND_RUN);
            return walk.cached;
        }
        run->missed = missed;
    }
}

void summarise(int first, int second, int summary[3])
{
    struct instruction instruction = decode(0, first, second, 0);

    summary[0] = is_store(&instruction) ? 0 : instruction.transfers;
    summary[1] = is_store(&instruction) ? instruction.transfers : 0;
    summary[2] = may_branch(&instruction);
}
