/* The fetch unit: a queue of three aligned words, kept full from flash or RAM. */
#include "pipeline.h"

/* A prefetch that has not begun before this cycle gives way, and its line is not read. */
static void drop_waiting_prefetch(struct passage *passage, int cycle, int read_cycles)
{
    struct pipeline *p = passage->pipeline;

    if (p->prefetch_ready != p->flash_free || p->prefetch_ready - read_cycles < cycle)
        return;
    p->flash_free -= read_cycles;
    p->prefetch_ready = cycle - 1;
    passage->lines->prefetched = NOTHING_PREFETCHED;
}

/* Returns the cycle in which the flash delivers a line that the cache lacks. */
static int read_line(struct passage *passage, unsigned line, int requested, int read_cycles)
{
    struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    bool is_prefetched = line == passage->lines->prefetched;

    /* A prefetch that is still under way, even in its last cycle, is a miss too. */
    if (!is_prefetched || p->prefetch_ready >= requested || !config->rule.cache_keeps_only_misses)
        passage->lines->missed |= (uint64_t)caches_instructions(config) << line;
    if (is_prefetched)
        return later(requested + 1, p->prefetch_ready);

    /* A fetch lets a read that has begun, a prefetch too, run to its end. */
    drop_waiting_prefetch(passage, requested, read_cycles);
    int start = later(requested, p->flash_free);
    /* The flash is not read until the branch has executed. */
    if (p->target_is_unconfirmed && config->rule.unconfirmed_target)
        start = later(start, p->entered - 1);
    p->flash_free = start + read_cycles;
    return start + read_cycles;
}

/* Returns the data cycle of a fetch that enters the next line of the walk. */
static int enter_line(struct passage *passage, int requested)
{
    struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    struct line_walk *lines = passage->lines;
    int read_cycles = flash_wait_states(config) + 1, delivered = requested + 1;
    unsigned line = lines->next++;

    if (line == 0 && lines->starts_in_current_line)
        return delivered;
    if (!(lines->cached >> line & 1))
        delivered = read_line(passage, line, requested, read_cycles);
    if (config->prefetch_on && config->rule.flash_prefetch && lines->prefetched != lines->next &&
        !(lines->cached >> lines->next & 1)) {
        /* There is one buffer, so prefetches do not queue up. This line may need the last one. */
        if (lines->prefetched != line || lines->cached >> line & 1)
            drop_waiting_prefetch(passage, requested, read_cycles);
        lines->prefetched = lines->next;
        p->prefetch_ready = p->flash_free = later(requested, p->flash_free) + read_cycles;
    }
    return delivered;
}

/* Returns the data cycle of a fetch that meets no flash wait states. */
static int plain_delivery(struct passage *passage, int requested)
{
    if (!(passage->code_region & ON_SYSTEM_BUS) || !passage->config->rule.system_bus_fetch)
        return requested + 1;
    /* The request passes through a register, and then shares the bus with data. */
    return take_system_bus(passage->pipeline, requested + 1) + 1;
}

static void request_word(struct passage *passage, bool enters_line, int wanted)
{
    struct pipeline *p = passage->pipeline;
    const struct queued_word last = p->queue[QUEUE_WORDS - 1];
    int presented = later(wanted, p->next_presented);
    int requested = later(presented, p->next_request);
    int delivered = plain_delivery(passage, requested);
    /* A fetch that queues behind one that waited for the flash has waited for the flash too. */
    int flash_wait = sooner(requested - wanted, last.flash_wait);

    if (enters_line && passage->lines) {
        delivered = enter_line(passage, requested);
        flash_wait += delivered - (requested + 1);
    }
    p->target_is_unconfirmed = false;
    p->next_presented = requested + 1;
    p->next_request = delivered;
    for (int i = 1; i < QUEUE_WORDS; i++)
        p->queue[i - 1] = p->queue[i];
    p->queue[QUEUE_WORDS - 1] = (struct queued_word){presented, delivered + 1, flash_wait};
}

void fetch_branch(struct pipeline *p, int cycle, int leaves_decode)
{
    int waited = 0;

    /* Requests that are not on the bus yet are dropped; the others are waited for. */
    p->next_presented = p->next_request = cycle;
    for (int i = 0; i < QUEUE_WORDS; i++) {
        if (p->queue[i].presented < cycle && p->queue[i].ready - 1 > cycle) {
            p->next_request = p->queue[i].ready - 1;
            waited = p->queue[i].flash_wait;
        } else if (p->queue[i].presented >= cycle) {
            p->system_bus_taken &= ~system_bus_slot(p->queue[i].ready - 2);
        }
        p->queue[i] = (struct queued_word){i ? leaves_decode + i : cycle, cycle, waited};
    }
    p->target_is_unconfirmed = p->owes_line = p->owed_request = 0;
    p->predecessor = AFTER_BRANCH;
}

/* The emptied queue says when each of its new words is wanted. */
void fetch_fill(struct passage *passage, const struct instruction *target, bool taken)
{
    int words = QUEUE_WORDS - cuts_fill_short(target, taken);

    for (int i = 0; i < QUEUE_WORDS; i++) {
        bool starts_line = ((target->address & ~3u) + 4 * i) % LINE_BYTES == 0;

        request_word(passage, i == 0 || (starts_line && i < words),
                     passage->pipeline->queue[0].presented);
    }
}

void fetch_consume(struct passage *passage, const struct instruction *instruction, int cycle)
{
    uint32_t tail = queue_tail_address(end_of(instruction));

    if (tail != queue_tail_address(instruction->address))
        request_word(passage, tail % LINE_BYTES == 0, cycle);
}

/*
 * The next instruction is decoded in that same cycle, and a branch then takes the bus first. So a
 * request that would enter a flash line is made only once that instruction is known.
 */
void fetch_consume_late(struct passage *passage, const struct instruction *instruction, int cycle)
{
    uint32_t tail = queue_tail_address(end_of(instruction));

    if (!passage->lines || tail % LINE_BYTES || tail == queue_tail_address(instruction->address))
        return fetch_consume(passage, instruction, cycle);
    passage->pipeline->owes_line = true;
    passage->pipeline->owed_request = cycle;
}

void fetch_owed_line(struct passage *passage, bool branches_early)
{
    struct pipeline *p = passage->pipeline;

    request_word(passage, !branches_early, p->owed_request);
    p->owes_line = p->owed_request = 0;
}

/* A conditional branch requests its target before its condition is known. */
void fetch_speculate(struct passage *passage, int cycle)
{
    struct pipeline *p = passage->pipeline;

    if (!passage->config->rule.speculative_fetch)
        return;
    /* The branch is not taken, so that request never reaches the flash. */
    int requested = later(later(cycle, p->next_presented), p->next_request);
    p->next_presented = requested + 1;
    p->next_request = plain_delivery(passage, requested);
}
