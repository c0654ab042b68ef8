#include "block.h"

#include <stdlib.h>

#include "costs.h"
#include "deadline.h"
#include "hash.h"

/* Skipping a single-cycle instruction changes nothing unless a neighbour is more than that. */
static bool condition_matters(const struct instruction *instructions, unsigned count, unsigned i)
{
    if (!(instructions[i].traits & TRAIT_CONDITIONAL))
        return false;
    if (may_branch(&instructions[i]))
        return accesses_memory(&instructions[i]) || instructions[i].traits & TRAIT_BRANCHES_TO_NEXT;
    return i == 0 || i + 1 == count || instructions[i].kind != KIND_ALU ||
           accesses_memory(&instructions[i - 1]) || instructions[i + 1].kind != KIND_ALU;
}

static uint16_t add_probe(uint32_t *masks, unsigned *count, uint32_t mask)
{
    masks[*count] = mask;
    return (*count)++;
}

static bool is_near(struct address_form first, struct address_form other)
{
    enum {
        REACH_BYTES = 2048
    };

    return first.base != NO_BASE && other.base == first.base &&
           other.offset - first.offset + REACH_BYTES < 2 * REACH_BYTES;
}

/* Lets the first of `count` instructions write probes for later ones too, if that saves any. */
static void share_probes(const struct instruction *instructions, const struct address_form *forms,
                         unsigned count, struct probe_slots *slots, uint32_t *masks,
                         unsigned *probes)
{
    uint16_t members[MAX_BLOCK_INSTRUCTIONS];
    unsigned member_count = 0, alignment_mask = 0;
    int lowest = 0, highest = 0;

    for (unsigned i = 0; i < count; i++) {
        if (!accesses_memory(&instructions[i]) || slots[i].sharing || !is_near(forms[0], forms[i]))
            continue;
        members[member_count++] = i;
        alignment_mask |= instructions[i].access_bytes - 1;
        lowest = sooner(lowest, forms[i].offset - forms[0].offset);
        highest = later(highest, forms[i].offset - forms[0].offset);
    }
    if (member_count <= 2)
        return;
    uint16_t value = add_probe(masks, probes, REGION_MASK | alignment_mask);
    add_probe(masks, probes, REGION_MASK);
    for (unsigned i = 0; i < member_count; i++) {
        int offset = forms[members[i]].offset - forms[0].offset;

        slots[members[i]].value = value;
        slots[members[i]].sharing = i == 0 ? WRITES_SHARED : READS_SHARED;
        slots[members[i]].above_lowest = offset - lowest;
        slots[members[i]].below_highest = highest - offset;
    }
}

static unsigned plan_probes(const struct instruction *instructions,
                            const struct address_form *forms, unsigned count,
                            struct probe_slots *slots, uint32_t *masks)
{
    unsigned probes = 0;

    for (unsigned i = 0; i < count; i++)
        slots[i] = (struct probe_slots){.executed = NO_PROBE, .value = NO_PROBE};
    for (unsigned i = 0; i < count; i++) {
        const struct instruction *instruction = &instructions[i];

        if (condition_matters(instructions, count, i))
            slots[i].executed = add_probe(masks, &probes, 1);
        if (accesses_memory(instruction) && !slots[i].sharing)
            share_probes(instruction, &forms[i], count - i, &slots[i], masks, &probes);
        if (accesses_memory(instruction) && !slots[i].sharing) {
            slots[i].value =
                add_probe(masks, &probes, REGION_MASK | (instruction->access_bytes - 1));
        } else if (instruction->kind == KIND_DIVIDE) {
            slots[i].value = add_probe(masks, &probes, UINT32_MAX);
            add_probe(masks, &probes, UINT32_MAX);
        } else if (instruction->may_raise_priority) {
            slots[i].value = add_probe(masks, &probes, 1);
        }
    }
    return probes;
}

static void *carve(char **space, size_t size_bytes)
{
    *space += size_bytes;
    return *space - size_bytes;
}

static struct block *create(const struct instruction *instructions,
                            const struct address_form *forms, unsigned count)
{
    const struct instruction *last = &instructions[count - 1];
    struct probe_slots slots[MAX_BLOCK_INSTRUCTIONS];
    uint32_t masks[MAX_PROBES] = {0};
    unsigned probe_count = plan_probes(instructions, forms, count, slots, masks);
    unsigned groups = probe_count / PROBE_GROUP + 1;
    size_t header_bytes = (sizeof(struct block) + sizeof(probe_group) - 1) & -sizeof(probe_group);
    size_t each_bytes =
        sizeof *instructions + sizeof *slots + sizeof(struct outcome) + sizeof(uint16_t);
    char *space = calloc(1, header_bytes + groups * sizeof(struct probe_check) +
                                (count + 1) * sizeof(uint64_t) + count * each_bytes);

    if (!space)
        abort();
    struct block *block = carve(&space, header_bytes);
    block->address = instructions->address;
    block->end = end_of(last);
    block->count = count;
    block->probe_count = probe_count;
    block->may_branch = may_branch(last);
    block->branches_to_end = last->traits & TRAIT_BRANCHES_TO_NEXT;
    block->always_branches = may_branch(last) && !(last->traits & TRAIT_CONDITIONAL);
    block->checks = carve(&space, groups * sizeof *block->checks);
    block->run_steps = carve(&space, (count + 1) * sizeof *block->run_steps);
    block->instructions = carve(&space, count * sizeof *instructions);
    block->slots = carve(&space, count * sizeof *slots);
    block->outcomes = carve(&space, count * sizeof *block->outcomes);
    block->flash_loads = carve(&space, count * sizeof *block->flash_loads);
    memcpy(block->instructions, instructions, count * sizeof *instructions);
    for (unsigned i = 0; i < count; i++) {
        block->moves_stack |= (instructions[i].writes & SP) != 0;
        block->uses_fpu |= (instructions[i].traits & TRAIT_FLOATING_POINT) != 0;
    }
    block->bound = bound_before_last(instructions, count);
    memcpy(block->slots, slots, count * sizeof *slots);
    for (unsigned i = 0; i < groups; i++)
        memcpy(&block->checks[i].mask, &masks[i * PROBE_GROUP], sizeof(probe_group));
    return block;
}

struct block *block_find_or_add(struct block_table *table, const struct instruction *instructions,
                                const struct address_form *forms, unsigned count)
{
    uint64_t identity = hash_bytes(hash_bytes(0, forms, count * sizeof *forms), instructions,
                                   count * sizeof *instructions);
    struct block **bucket =
        &table->buckets[identity % (sizeof table->buckets / sizeof *table->buckets)];
    struct block *block = *bucket;

    while (block && block->identity != identity)
        block = block->next_in_table;
    if (!block) {
        block = create(instructions, forms, count);
        block->identity = identity;
        block->next_in_table = *bucket;
        *bucket = block;
    }
    return block;
}

void block_table_free(struct block_table *table)
{
    for (size_t i = 0; i < sizeof table->buckets / sizeof *table->buckets; i++) {
        for (struct block *block = table->buckets[i], *next; block; block = next) {
            next = block->next_in_table;
            free(block);
        }
    }
}

static struct outcome outcome_of(const struct instruction *instruction, struct probe_slots slots,
                                 const struct config *config, const uint32_t *probes)
{
    if (slots.executed != NO_PROBE && !(probes[slots.executed] & 1) &&
        !(instruction->traits & TRAIT_BRANCHES_TO_NEXT))
        return (struct outcome){.skipped = true, .region = REGION_SRAM1};
    if (slots.value == NO_PROBE)
        return (struct outcome){0};

    const uint32_t *value = &probes[slots.value];
    if (instruction->kind == KIND_DIVIDE) {
        unsigned cycles = division_cycles(value[0], value[1], instruction->traits & TRAIT_SIGNED);
        return (struct outcome){.extra_cycles = cycles - 1};
    }
    if (instruction->may_raise_priority)
        return (struct outcome){.extra_cycles = value[0]};
    uint32_t address = probed_address(probes, &slots);
    return (struct outcome){
        .region = region_of(config, address),
        .extra_cycles = extra_transfers(address, instruction->access_bytes),
    };
}

/* While shared probes lie either side of a border, any move may take an access across it. */
static void mind_border(struct block *block, const uint32_t *probes, unsigned highest)
{
    bool straddles = (probes[highest - 1] ^ probes[highest]) & REGION_MASK;

    block->checks[highest / PROBE_GROUP].mask[highest % PROBE_GROUP] =
        straddles ? UINT32_MAX : REGION_MASK;
}

void block_read_probes(struct block *block, const struct config *config, const uint32_t *probes,
                       unsigned from, unsigned to)
{
    block->flash_load_count = block->clock_phase_mask = 0;
    for (unsigned i = from; i < to; i++) {
        const struct instruction *instruction = &block->instructions[i];

        block->outcomes[i] = outcome_of(instruction, block->slots[i], config, probes);
        block->clock_phase_mask |= apb_divider(config, block->outcomes[i].region) - 1;
        if (block->slots[i].sharing == WRITES_SHARED)
            mind_border(block, probes, block->slots[i].value + 1);
        if (accesses_memory(instruction) && !is_store(instruction) &&
            block->outcomes[i].region == REGION_FLASH &&
            (flash_wait_states(config) || config->data_cache_on || config->watches_flash))
            block->flash_loads[block->flash_load_count++] = i;
    }
    block->outcomes_hash = hash_bytes(hash_add(block->identity, from << 16 | to),
                                      &block->outcomes[from], (to - from) * sizeof(struct outcome));
    for (unsigned i = 0; to - from == block->count && i * PROBE_GROUP < block->probe_count; i++)
        memcpy(&block->checks[i].seen, &probes[i * PROBE_GROUP], sizeof(probe_group));
}

unsigned block_index_of(const struct block *block, uint32_t address, unsigned from)
{
    while (from < block->count && block->instructions[from].address != address)
        from++;
    return from;
}
