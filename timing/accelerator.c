#include "accelerator.h"

#include <string.h>

#define NO_LINE UINT32_MAX

static uint32_t line_of(uint32_t address)
{
    return address / LINE_BYTES % FLASH_LINES;
}

void accelerator_clear_instructions(struct accelerator *art)
{
    enum {
        SLOTS = INSTRUCTION_CACHE_LINES + 1
    };

    art->current_line = art->prefetched_line = NO_LINE;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        art->slot_of_line[art->slots[slot].line] = 0;
        art->slots[slot].newer = (slot + 1) % SLOTS;
        art->slots[slot].older = (slot + SLOTS - 1) % SLOTS;
    }
}

void accelerator_clear_data(struct accelerator *art)
{
    memset(art->data_lines, 0xFF, sizeof art->data_lines);
}

static inline void make_newest(struct accelerator *art, unsigned slot)
{
    unsigned newer = art->slots[slot].newer, older = art->slots[slot].older;

    art->slots[newer].older = older;
    art->slots[older].newer = newer;
    unsigned newest = art->slots[0].older;
    art->slots[slot].older = newest;
    art->slots[slot].newer = 0;
    art->slots[newest].newer = slot;
    art->slots[0].older = slot;
}

static inline void keep_line(struct accelerator *art, uint32_t line)
{
    unsigned slot = art->slot_of_line[line];

    if (!slot) {
        slot = art->slots[0].newer;
        if (art->slot_of_line[art->slots[slot].line] == slot)
            art->slot_of_line[art->slots[slot].line] = 0;
        art->slots[slot].line = line;
        art->slot_of_line[line] = slot;
    }
    make_newest(art, slot);
}

void accelerator_keep(struct accelerator *art, uint32_t address)
{
    keep_line(art, line_of(address));
}

unsigned accelerator_fetch(struct accelerator *art, const struct config *config, uint32_t address)
{
    uint32_t line = line_of(address), next = line_of(address + LINE_BYTES);
    bool caching = config->instruction_cache_on && config->rule.instruction_cache;
    unsigned source;

    if (line == art->current_line)
        return LINE_HELD;
    art->current_line = line;
    if (caching && art->slot_of_line[line])
        source = LINE_HELD;
    else
        source = line == art->prefetched_line ? LINE_PREFETCHED : LINE_MISSED;
    if (caching && (source != LINE_PREFETCHED || config->rule.cache_keeps_prefetched_lines))
        keep_line(art, line);

    if (config->prefetch_on && config->rule.flash_prefetch && next != art->prefetched_line &&
        !(caching && art->slot_of_line[next])) {
        art->prefetched_line = next;
        source |= LINE_STARTS_PREFETCH;
    }
    return source;
}

unsigned accelerator_load(struct accelerator *art, const struct config *config, uint32_t address,
                          unsigned size_bytes)
{
    /* With the cache off, the data bus still has the line that it read last. */
    unsigned depth = config->data_cache_on && config->rule.data_cache ? DATA_CACHE_LINES : 1;
    unsigned lines = (address % LINE_BYTES + size_bytes + LINE_BYTES - 1) / LINE_BYTES;
    unsigned misses = 0;

    for (; lines > 0; lines--, address += LINE_BYTES) {
        uint32_t line = line_of(address), moved = line;
        unsigned age = 0;

        do {
            uint32_t older = art->data_lines[age];
            art->data_lines[age] = moved;
            moved = older;
        } while (moved != line && ++age < depth);
        misses += moved != line;
    }
    return misses;
}
