#include "config.h"

#include <string.h>

/* RM0090 section 3.9.1. */
static void set_flash_acr(struct config *config, uint32_t acr)
{
    config->flash_wait_states = acr & 15;
    config->prefetch_on = acr & 1 << 8;
    config->instruction_cache_on = acr & 1 << 9;
    config->data_cache_on = acr & 1 << 10;
}

static void set_actlr(struct config *config, uint32_t actlr)
{
    config->write_buffer_off = actlr & 1 << 1;
    config->folding_off = actlr & 1 << 2;
}

/* By their names in the chip's file, the most used first. */
static const struct {
    const char *name;
    enum region region;
} known_memories[MEMORY_COUNT] = {
    {"sram1", REGION_SRAM1}, {"flash", REGION_FLASH},         {"sram2", REGION_SRAM2},
    {"ccm", REGION_CCM},     {"sram3", REGION_SRAM3},         {"apb1", REGION_APB1},
    {"apb2", REGION_APB2},   {"system_memory", REGION_FLASH},
};

/* Takes settings such as "ccm.start", "ccm.size_bytes" and "sram1.is_copied". */
static bool set_memory(struct config *config, const char *name, uint32_t value)
{
    for (unsigned i = 0; i < MEMORY_COUNT; i++) {
        struct memory *memory = &config->memories[i];
        size_t length = strlen(known_memories[i].name);

        if (strncmp(name, known_memories[i].name, length) != 0)
            continue;
        memory->region = known_memories[i].region;
        if (strcmp(name + length, ".start") == 0) {
            memory->start = value;
            return true;
        }
        if (strcmp(name + length, ".size_bytes") == 0 && value <= MAX_FLASH_BYTES) {
            memory->size_bytes = value;
            return true;
        }
        if (strcmp(name + length, ".is_copied") == 0) {
            config->copied_regions &= ~region_bit(memory->region);
            config->copied_regions |= value ? region_bit(memory->region) : 0;
            return true;
        }
    }
    return false;
}

void config_init(struct config *config)
{
    config->stepwise = false;
#define RULE(name, source) config->rule.name = true;
#include "rules.def"
#undef RULE
    config_reset(config);
}

void config_reset(struct config *config)
{
    set_flash_acr(config, 0);
    set_actlr(config, 0);
    config->sram_at_zero = false;
    config->copied_regions = 0;
    config->apb1_divider = config->apb2_divider = 1;
}

bool config_set(struct config *config, const char *name, uint32_t value)
{
    if (strcmp(name, "flash_acr") == 0)
        set_flash_acr(config, value);
    else if (strcmp(name, "apb1_divider") == 0)
        config->apb1_divider = value;
    else if (strcmp(name, "apb2_divider") == 0)
        config->apb2_divider = value;
    else if (strcmp(name, "sram_at_zero") == 0)
        config->sram_at_zero = value;
    else if (strcmp(name, "actlr") == 0)
        set_actlr(config, value);
    else if (strcmp(name, "stepwise") == 0)
        config->stepwise = value;
#define RULE(rule_name, source)                                                                    \
    else if (strcmp(name, #rule_name) == 0) config->rule.rule_name = value;
#include "rules.def"
#undef RULE
    else
        return set_memory(config, name, value);
    return true;
}
