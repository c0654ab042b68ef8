/* The limits are those of RM0090, sections 3.5.1 and 7.3.2, for a supply of 2.7 V or more. */
#include "board.h"

#define MHZ 1000000u
#define CRYSTAL_MHZ 8
#define INTERNAL_MHZ 16
#define MIN_VCO_MHZ 192
#define MAX_RNG_MHZ 48
#define MAX_APB1_HZ (42 * MHZ)
#define MAX_APB2_HZ (84 * MHZ)
#define HZ_PER_WAIT_STATE (30 * MHZ)
/* About 40 ms on the internal oscillator. The crystal takes 2 ms. */
#define START_ATTEMPTS 100000

static uint32_t core_hz = INTERNAL_MHZ * MHZ;

static unsigned halvings_to(uint32_t limit_hz, uint32_t hz)
{
    unsigned halvings = 0;
    while (hz >> halvings > limit_hz)
        halvings++;
    return halvings;
}

static uint32_t prescaler_code(unsigned halvings)
{
    return halvings ? 3 + halvings : 0;
}

static bool start_pll(uint32_t core_mhz)
{
    RCC_CR |= RCC_CR_HSEON;
    bool has_crystal = wait_for(&RCC_CR, RCC_CR_HSERDY, RCC_CR_HSERDY, START_ATTEMPTS);
    if (!has_crystal)
        RCC_CR &= ~RCC_CR_HSEON;

    /* The PLL's input is 1 MHz, so N is the VCO's frequency in MHz. */
    uint32_t p = 2;
    while (core_mhz * p < MIN_VCO_MHZ)
        p += 2;
    uint32_t n = core_mhz * p;
    uint32_t q = (n + MAX_RNG_MHZ - 1) / MAX_RNG_MHZ;
    uint32_t source = has_crystal ? RCC_PLLCFGR_PLLSRC_HSE | CRYSTAL_MHZ : INTERNAL_MHZ;
    RCC_PLLCFGR = RCC_PLLCFGR_RESERVED | source | n << 6 | (p / 2 - 1) << 16 | q << 24;
    RCC_CR |= RCC_CR_PLLON;
    return wait_for(&RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY, START_ATTEMPTS);
}

static bool switch_to_pll(uint32_t hz)
{
    FLASH_ACR = FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN | (hz - 1) / HZ_PER_WAIT_STATE;
    (void)FLASH_ACR;
    RCC_CFGR = prescaler_code(halvings_to(MAX_APB1_HZ, hz)) << 10 |
               prescaler_code(halvings_to(MAX_APB2_HZ, hz)) << 13;
    RCC_CFGR |= RCC_CFGR_SW_PLL;
    if (wait_for(&RCC_CFGR, RCC_CFGR_SWS, RCC_CFGR_SWS_PLL, START_ATTEMPTS))
        return true;
    RCC_CFGR = 0;
    return false;
}

void clock_start(uint32_t wanted_hz)
{
    DEMCR |= DEMCR_TRCENA;
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;
    /* A working clock controller always shows some oscillator. Without one the clock is fixed. */
    if (RCC_CR == 0)
        core_hz = BOARD_MAX_CLOCK_HZ;
    else if (start_pll(wanted_hz / MHZ) && switch_to_pll(wanted_hz))
        core_hz = wanted_hz;
    else
        core_hz = INTERNAL_MHZ * MHZ;
}

uint32_t clock_hz(void)
{
    return core_hz;
}

uint32_t clock_apb1_hz(void)
{
    return core_hz >> halvings_to(MAX_APB1_HZ, core_hz);
}
