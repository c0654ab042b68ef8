#include "config.h"

#include <string.h>

/* RM0090 section 3.9.1. */
static void set_flash_acr(struct config *config, uint32_t acr)
{
    config->flash_wait_states = acr & 7;
    config->prefetch_on = acr & 1 << 8;
    config->instruction_cache_on = acr & 1 << 9;
    config->data_cache_on = acr & 1 << 10;
}

static void set_actlr(struct config *config, uint32_t actlr)
{
    config->write_buffer_off = actlr & 1 << 1;
    config->folding_off = actlr & 1 << 2;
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
        return false;
    return true;
}
