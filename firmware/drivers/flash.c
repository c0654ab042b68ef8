/* Code runs from the same bank, so the core stalls while the flash is busy: a second per erase. */
#include "flash.h"

#include "board.h"
#include "read_protection.h"

#define SECTOR_BYTES (128 * 1024)
/* Sectors 0 to 4 make up the first 128 KB. */
#define SECTOR_ADDRESS(sector) (0x08000000 + ((sector) - 4) * SECTOR_BYTES)
#define UNPROTECTED (0xAAu << 8)
#define LEVEL_1 (0x55u << 8)
/* Over two seconds, the longest erase. */
#define BUSY_ATTEMPTS 100000000

struct span flash_sector(enum sector sector)
{
    return (struct span){(const uint8_t *)SECTOR_ADDRESS(sector), SECTOR_BYTES};
}

static void begin(uint32_t operation)
{
    if (FLASH_CR & FLASH_CR_LOCK) {
        FLASH_KEYR = 0x45670123;
        FLASH_KEYR = 0xCDEF89AB;
    }
    FLASH_SR = FLASH_SR_ERRORS;
    FLASH_CR = FLASH_CR_PSIZE_32 | operation;
}

static bool await_flash(void)
{
    __asm__ volatile("dsb" ::: "memory");
    return wait_for(&FLASH_SR, FLASH_SR_BSY, 0, BUSY_ATTEMPTS) && !(FLASH_SR & FLASH_SR_ERRORS);
}

static bool end(void)
{
    bool succeeded = await_flash();
    FLASH_CR = FLASH_CR_LOCK;
    return succeeded;
}

bool flash_erase(enum sector sector)
{
    begin(FLASH_CR_SER | FLASH_CR_SNB(sector));
    FLASH_CR |= FLASH_CR_STRT;
    bool succeeded = end();
    /* The data cache still holds what was erased. */
    uint32_t control = FLASH_ACR;
    FLASH_ACR = control & ~FLASH_ACR_DCEN;
    FLASH_ACR = (control & ~FLASH_ACR_DCEN) | FLASH_ACR_DCRST;
    FLASH_ACR = control & ~FLASH_ACR_DCEN;
    FLASH_ACR = control;
    return succeeded && REGISTER(SECTOR_ADDRESS(sector)) == UINT32_MAX;
}

bool flash_program(enum sector sector, size_t offset, const uint8_t word[4])
{
    uint32_t value = __builtin_bswap32(load32(word));
    begin(FLASH_CR_PG);
    REGISTER(SECTOR_ADDRESS(sector) + offset) = value;
    return end() && REGISTER(SECTOR_ADDRESS(sector) + offset) == value;
}

bool read_protection_enable(void)
{
    if ((FLASH_OPTCR & FLASH_OPTCR_RDP) != UNPROTECTED)
        return FLASH_OPTCR != 0;
    FLASH_OPTKEYR = 0x08192A3B;
    FLASH_OPTKEYR = 0x4C5D6E7F;
    FLASH_OPTCR = (FLASH_OPTCR & ~FLASH_OPTCR_RDP) | LEVEL_1;
    FLASH_OPTCR |= FLASH_OPTCR_OPTSTRT;
    bool succeeded = await_flash();
    FLASH_OPTCR |= FLASH_OPTCR_OPTLOCK;
    return succeeded;
}
