#include "ledger.h"

#include <stdlib.h>
#include <string.h>

#include "hash.h"

bool ledger_set(struct ledger *ledger, const char *name, uint32_t value)
{
    if (strcmp(name, "count_events") == 0) {
        ledger->counts_events = value;
    } else if (strcmp(name, "annotate") == 0) {
        ledger->annotates = value;
    } else if (strcmp(name, "annotate_after") == 0) {
        ledger->window_after = value;
        ledger->is_outside_window = true;
    } else if (strcmp(name, "annotate_until") == 0) {
        ledger->window_until = value;
    } else {
        return false;
    }
    ledger->is_open = ledger->counts_events || ledger->annotates;
    return true;
}

static struct ledger_line *find(const struct ledger *ledger, uint32_t address, uint32_t reason)
{
    for (uint32_t at = hash_add(address, reason);; at++) {
        struct ledger_line *line = &ledger->lines[at & (ledger->capacity - 1)];

        if (!line->count || (line->address == address && line->reason == reason))
            return line;
    }
}

static void grow(struct ledger *ledger)
{
    struct ledger_line *old = ledger->lines;
    uint32_t old_capacity = ledger->capacity;

    ledger->capacity = old_capacity ? 2 * old_capacity : 1024;
    ledger->lines = calloc(ledger->capacity, sizeof *old);
    if (!ledger->lines)
        abort();
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (old[i].count)
            *find(ledger, old[i].address, old[i].reason) = old[i];
    }
    free(old);
}

static void add(struct ledger *ledger, uint32_t address, uint32_t reason, uint64_t cycles)
{
    if (ledger->used >= ledger->capacity / 2)
        grow(ledger);
    struct ledger_line *line = find(ledger, address, reason);

    ledger->used += !line->count;
    *line = (struct ledger_line){address, reason, line->count + 1, line->cycles + cycles};
}

void ledger_note_gap(struct ledger *ledger, enum reason reason, uint64_t cycles)
{
    bool is_on_bus = reason == REASON_PERIPHERAL || reason == REASON_dma_contention;

    ledger->between[reason] += cycles;
    ledger->counters[reason == REASON_wake_up ? COUNTER_SLEEP
                     : is_on_bus              ? COUNTER_LOAD_STORE
                                              : COUNTER_EXCEPTION] += cycles;
}

/* ARMv7-M, C1.8.4: CYCCNT = instructions + CPI + EXC + SLEEP + LSU - FOLD. */
static void count(struct ledger *ledger, const struct instruction *instruction, bool skipped,
                  unsigned cycles)
{
    unsigned fetching = ledger->stalls[REASON_flash_wait_states] +
                        ledger->stalls[REASON_fetch_queue] + ledger->stalls[REASON_branch_refill];

    if (cycles == 0 && instruction->kind == KIND_IT) {
        ledger->counters[COUNTER_FOLD]++;
    } else if (cycles == 0) {
        /* It ran in the second cycle of the load before it, which is thus not an extra one. */
        ledger->counters[COUNTER_LOAD_STORE]--;
    } else if (accesses_memory(instruction) && !skipped) {
        ledger->counters[COUNTER_CPI] += fetching;
        ledger->counters[COUNTER_LOAD_STORE] += cycles - 1 - fetching;
    } else {
        ledger->counters[COUNTER_CPI] += cycles - 1;
    }
}

static void annotate(struct ledger *ledger, uint32_t address, uint64_t cycles)
{
    for (int reason = 0; reason < REASONS; reason++) {
        cycles += ledger->between[reason];
        if (ledger->stalls[reason] || ledger->between[reason])
            add(ledger, address, reason, ledger->stalls[reason] + ledger->between[reason]);
    }
    add(ledger, address, REASONS, cycles);
}

void ledger_note_instruction(struct ledger *ledger, const struct instruction *instruction,
                             bool skipped, unsigned cycles)
{
    count(ledger, instruction, skipped, cycles);
    if (ledger->annotates && !ledger->is_outside_window)
        annotate(ledger, instruction->address, cycles);
    if (ledger->window_after && instruction->address == ledger->window_after)
        ledger->is_outside_window = false;
    if (ledger->window_after && instruction->address == ledger->window_until)
        ledger->is_outside_window = true;
    memset(ledger->stalls, 0, sizeof ledger->stalls);
    memset(ledger->between, 0, sizeof ledger->between);
}
