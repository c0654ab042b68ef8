/* How the chip is set up, and which of the model's rules apply. */
#ifndef TIMING_CONFIG_H
#define TIMING_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

/* How the core reaches a region. */
enum region_flag {
    ON_SYSTEM_BUS = 1 << 4,
    /* An idle bus matrix leaves the system bus joined to SRAM1. Joining another takes a cycle. */
    ARBITRATED = 1 << 5,
    PERIPHERAL = 1 << 6,
};

/* The slaves that the model tells apart, each with its flags. */
enum region {
    REGION_FLASH = 0,
    REGION_CCM = 1,
    REGION_SRAM_AT_ZERO = 2,
    REGION_CORE = 3,
    REGION_SRAM1 = 4 | ON_SYSTEM_BUS,
    REGION_SRAM2 = 5 | ON_SYSTEM_BUS | ARBITRATED,
    REGION_SRAM3 = 6 | ON_SYSTEM_BUS | ARBITRATED,
    REGION_APB1 = 7 | ON_SYSTEM_BUS | ARBITRATED | PERIPHERAL,
    REGION_APB2 = 8 | ON_SYSTEM_BUS | ARBITRATED | PERIPHERAL,
    REGION_AHB = 9 | ON_SYSTEM_BUS | ARBITRATED | PERIPHERAL,
};

#define MEMORY_COUNT 8
#define MAX_FLASH_BYTES (2 * 1024 * 1024)
#define BOOT_ALIAS_BYTES 0x08000000u
#define CORE_PERIPHERALS 0xE0000000u

/* A memory or bus from the chip's file. One that the chip lacks has no size. */
struct memory {
    uint32_t start;
    uint32_t size_bytes;
    enum region region;
};

struct config {
    struct memory memories[MEMORY_COUNT];
    uint8_t flash_wait_states;
    bool prefetch_on;
    bool instruction_cache_on;
    bool data_cache_on;
    bool sram_at_zero;
    bool write_buffer_off;
    bool folding_off;
    uint8_t apb1_divider;
    uint8_t apb2_divider;
    uint16_t copied_regions; /* from or to which DMA is copying: see region_bit */
    /* Times one instruction at a time and remembers nothing. Only the speed should differ. */
    bool stepwise;
    /* Follows loads from flash even where they cost nothing, for flash_watch.h. */
    bool watches_flash;
    struct {
#define RULE(name, source) bool name;
#include "rules.def"
#undef RULE
    } rule;
};

/* What a stall is put down to: a rule, or a peripheral that holds the core. */
enum reason {
#define RULE(name, source) REASON_##name,
#include "rules.def"
#undef RULE
    REASON_PERIPHERAL,
    REASONS
};

/* Addresses that agree in these bits lie in one region. */
#define REGION_MASK 0xFFFFC000u

void config_init(struct config *config);

/* Restores what a system reset restores. */
void config_reset(struct config *config);

/* Sets a rule, or one of the settings that config.c names. False if there is no such name. */
bool config_set(struct config *config, const char *name, uint32_t value);

static inline enum region region_of(const struct config *config, uint32_t address)
{
    /* The bit-band aliases, at 0x22000000 and 0x42000000. */
    if (address >> 25 == 0x11 || address >> 25 == 0x21)
        address = (address & 0xF0000000) + (address & 0x01FFFFFF) / 32;
    for (unsigned i = 0; i < MEMORY_COUNT; i++) {
        if (address - config->memories[i].start < config->memories[i].size_bytes)
            return config->memories[i].region;
    }
    if (address < BOOT_ALIAS_BYTES)
        return config->sram_at_zero ? REGION_SRAM_AT_ZERO : REGION_FLASH;
    return address < CORE_PERIPHERALS ? REGION_AHB : REGION_CORE;
}

static inline unsigned region_bit(enum region region)
{
    return 1u << region % ON_SYSTEM_BUS;
}

static inline bool is_apb(enum region region)
{
    return region == REGION_APB1 || region == REGION_APB2;
}

/* Cycles to a clock of the region's bus: a power of two. */
static inline unsigned apb_divider(const struct config *config, enum region region)
{
    return region == REGION_APB1   ? config->apb1_divider
           : region == REGION_APB2 ? config->apb2_divider
                                   : 1;
}

static inline int flash_wait_states(const struct config *config)
{
    return config->rule.flash_wait_states ? config->flash_wait_states : 0;
}

static inline bool caches_instructions(const struct config *config)
{
    return config->instruction_cache_on && config->rule.instruction_cache;
}

#endif
