#include "backup.h"

#define REGULATOR_ATTEMPTS 100000

typedef uint32_t __attribute__((may_alias)) word;

static bool is_present;

bool backup_start(void)
{
    enable_clock(&RCC_AHB1ENR, RCC_AHB1ENR_BKPSRAMEN);
    PWR_CSR |= PWR_CSR_BRE;
    is_present =
        PWR_CSR & PWR_CSR_BRE && wait_for(&PWR_CSR, PWR_CSR_BRR, PWR_CSR_BRR, REGULATOR_ATTEMPTS);
    return is_present;
}

void backup_save(const void *data, size_t bytes, uint32_t mark)
{
    if (!is_present)
        return;
    BACKUP_SRAM[0] = ~mark;
    for (size_t i = 0; i < bytes / 4; i++)
        BACKUP_SRAM[1 + i] = ((const word *)data)[i];
    BACKUP_SRAM[0] = mark;
}

bool backup_load(void *data, size_t bytes, uint32_t mark)
{
    if (!is_present || BACKUP_SRAM[0] != mark)
        return false;
    for (size_t i = 0; i < bytes / 4; i++)
        ((word *)data)[i] = BACKUP_SRAM[1 + i];
    return true;
}
