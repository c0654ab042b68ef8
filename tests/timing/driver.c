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

void fetch(int index, int first, int count, uint8_t *sources)
{
    struct line_run *run = &runs[index];

    if (!run->count)
        *run = line_run_between(first * LINE_BYTES, (first + count - 1) * LINE_BYTES);
    if (accelerator_holds(&accelerator, run)) {
        memset(sources, LINE_HELD, count);
        sources[count - 1] = accelerator_fetch_held(&accelerator, run);
    } else {
        accelerator_fetch(&accelerator, &config, run, sources);
    }
}

void summarise(int first, int second, int summary[3])
{
    struct instruction instruction = decode(0, first, second, 0);

    summary[0] = is_store(&instruction) ? 0 : instruction.transfers;
    summary[1] = is_store(&instruction) ? instruction.transfers : 0;
    summary[2] = may_branch(&instruction);
}
