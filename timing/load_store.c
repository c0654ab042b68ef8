/* The load and store unit, its write buffer, and its reads of the flash. */
#include "pipeline.h"

/* A read that misses the data cache does not overlap one that hit it. */
static int late_miss_cycles(struct passage *passage, const struct instruction *instruction,
                            const struct outcome *outcome, int address_cycle)
{
    struct pipeline *p = passage->pipeline;
    bool follows_hit = p->data_cache_was_hit && address_cycle == p->data_bus_free;

    p->data_cache_was_hit = outcome->region == REGION_FLASH && !is_store(instruction) &&
                            !outcome->flash_misses && passage->config->data_cache_on;
    return follows_hit && outcome->flash_misses && passage->config->rule.miss_after_hit;
}

static bool is_single(const struct instruction *instruction)
{
    return instruction->kind == KIND_LOAD || instruction->kind == KIND_STORE;
}

/* On the system bus, a change of slave costs its arbitration instead. */
static bool may_overlap_load(const struct passage *passage, enum region region)
{
    enum region last = passage->pipeline->data_region;

    return region == last || region & last & ON_SYSTEM_BUS ||
           !passage->config->rule.pipelining_within_memory;
}

/* Whether a load's address may go out while a buffered store still waits for its slave. */
static bool may_follow_store(const struct passage *passage, const struct instruction *load,
                             enum region region)
{
    bool is_same_ram = region == passage->pipeline->data_region && !(region & PERIPHERAL);

    return is_single(load) && region != REGION_CCM && !is_same_ram &&
           passage->config->rule.load_behind_store;
}

int load_store_earliest(const struct passage *passage, const struct instruction *instruction,
                        const struct outcome *outcome)
{
    const struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    int store_clears =
        may_follow_store(passage, instruction, outcome->region) ? p->store_accepted : p->store_done;
    int earliest = p->execute_free;

    if (p->predecessor == AFTER_LOAD && is_single(instruction) && !may_branch(instruction) &&
        config->rule.load_pipelining && may_overlap_load(passage, outcome->region))
        earliest--;
    if (!is_store(instruction) && config->rule.load_after_store)
        earliest = wait_for(passage, REASON_load_after_store, earliest, store_clears);
    if (instruction->address_reads & p->written && config->rule.address_stall)
        earliest = wait_for(passage, REASON_address_stall, earliest, p->written_ready);
    return earliest;
}

/* Returns the cycles that a load waits for lines that the data cache lacks. */
static int read_flash(struct passage *passage, int address_cycle, int lines)
{
    struct pipeline *p = passage->pipeline;
    int read_cycles = flash_wait_states(passage->config) + 1;
    int start = later(address_cycle, p->flash_free);

    if (lines == 0 || read_cycles == 1)
        return 0;
    int prefetch_start = p->prefetch_ready - read_cycles;
    bool interrupts = p->prefetch_ready > address_cycle && p->prefetch_ready == p->flash_free &&
                      passage->config->rule.data_interrupts_prefetch;

    /* Data has priority, and the prefetch begins, or begins again, after it. */
    if (prefetch_start >= address_cycle || interrupts) {
        start = later(address_cycle, prefetch_start);
        p->flash_free += start - prefetch_start + lines * read_cycles;
        p->prefetch_ready = start + (lines + 1) * read_cycles;
    } else {
        p->flash_free = start + lines * read_cycles;
    }
    return start - address_cycle + lines * (read_cycles - 1);
}

/* Returns the cycles spent waiting for the flash. */
int load_store_execute(struct passage *passage, const struct instruction *instruction,
                       const struct outcome *outcome)
{
    struct pipeline *p = passage->pipeline;
    const struct config *config = passage->config;
    int first_address = wait_for(passage, REASON_write_buffer, p->entered, p->data_bus_free);
    int transfers = (config->rule.multiple_transfer ? instruction->transfers : 1) +
                    (config->rule.unaligned_access ? outcome->extra_cycles : 0);
    int waits = bus_wait_states(config, outcome->region);
    int late_miss = late_miss_cycles(passage, instruction, outcome, first_address);
    int flash_wait =
        late_miss + read_flash(passage, first_address + late_miss, outcome->flash_misses);
    int lead = bus_join(passage, outcome->region, first_address);
    int last_data = first_address + lead + transfers * (1 + waits) + flash_wait;
    bool buffered = is_store(instruction) && config->rule.write_buffer &&
                    !config->write_buffer_off && outcome->region != REGION_CORE &&
                    !(instruction->traits & TRAIT_EXCLUSIVE);

    blame(passage, REASON_unaligned_access, config->rule.unaligned_access * outcome->extra_cycles);
    blame(passage, REASON_apb_wait_states, transfers * waits);
    blame(passage, REASON_miss_after_hit, late_miss);
    blame(passage, REASON_data_cache, flash_wait - late_miss);
    if (outcome->region & passage->code_region & ON_SYSTEM_BUS && config->rule.system_bus_fetch) {
        int cycles = last_data - first_address;

        for (last_data = first_address; cycles > 0; cycles--)
            last_data = wait_for(passage, REASON_system_bus_fetch, last_data,
                                 take_system_bus(p, last_data)) +
                        1;
        if (outcome->region != passage->code_region && config->rule.bus_rejoining)
            take_system_bus(p, last_data);
    }
    p->data_bus_free = last_data;
    p->data_region = outcome->region;
    if (is_store(instruction)) {
        p->store_accepted = later(last_data, first_address + transfers + 1);
        p->store_done = last_data + 1;
    }
    p->execute_free = last_data + 1 - (buffered ? waits + (transfers == 1 ? lead : 0) : 0);
    p->written_ready = p->execute_free;
    p->predecessor = instruction->kind == KIND_LOAD ? AFTER_LOAD : AFTER_OTHER;
    if (instruction->kind != KIND_STORE)
        return flash_wait;

    /* A store's data cycle runs under the next instruction, unless it needs a register port. */
    if (buffered &&
        !(instruction->traits & TRAIT_REGISTER_OFFSET && config->rule.register_offset_store)) {
        p->execute_free--;
    } else {
        p->predecessor = AFTER_SLOW_STORE;
    }
    return flash_wait;
}
