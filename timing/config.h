/* How the chip is set up, and which of the model's rules apply. */
#ifndef TIMING_CONFIG_H
#define TIMING_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

struct config {
    uint8_t flash_wait_states;
    bool prefetch_on;
    bool instruction_cache_on;
    bool data_cache_on;
    bool sram_at_zero;
    bool write_buffer_off;
    bool folding_off;
    uint8_t apb1_divider;
    uint8_t apb2_divider;
    /* Times one instruction at a time and remembers nothing. Only the speed should differ. */
    bool stepwise;
    struct {
#define RULE(name, source) bool name;
#include "rules.def"
#undef RULE
    } rule;
};

enum region {
    REGION_FLASH,
    REGION_CCM,
    REGION_SRAM_AT_ZERO,
    /* From here on, regions are on the system bus or private to the core. */
    REGION_SRAM1,
    REGION_SRAM2,
    REGION_APB1,
    REGION_APB2,
    REGION_AHB,
    REGION_CORE,
};

/* Addresses that agree in these bits lie in one region. */
#define REGION_MASK 0xFFFFC000u

void config_init(struct config *config);

/* Restores what a system reset restores. */
void config_reset(struct config *config);

/* Sets a rule, or one of the settings that config.c names. False if there is no such name. */
bool config_set(struct config *config, const char *name, uint32_t value);

/* RM0090 section 2.3. */
static inline enum region region_of(const struct config *config, uint32_t address)
{
    if (address < 0x08000000)
        return config->sram_at_zero ? REGION_SRAM_AT_ZERO : REGION_FLASH;
    if (address < 0x10000000 || (address >= 0x1FFF0000 && address < 0x20000000))
        return REGION_FLASH;
    if (address < 0x20000000)
        return REGION_CCM;
    if (address < 0x40000000)
        return address >> 14 == 0x2001C000 >> 14 ? REGION_SRAM2 : REGION_SRAM1;
    if (address >> 25 == 0x42000000 >> 25) /* the peripherals' bit-band alias */
        address = 0x40000000 + (address - 0x42000000) / 32;
    if (address < 0x40020000)
        return address < 0x40010000 ? REGION_APB1 : REGION_APB2;
    return address < 0xE0000000 ? REGION_AHB : REGION_CORE;
}

static inline int flash_wait_states(const struct config *config)
{
    return config->rule.flash_wait_states ? config->flash_wait_states : 0;
}

#endif
