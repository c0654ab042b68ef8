/* Gives a fuzz target the flash of a provisioned subscriber, from the file that `make fuzz` names.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "platform.h"
#include "settings.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    const char *path = getenv("PQRIG_FUZZ_FLASH");
    FILE *file = path ? fopen(path, "rb") : NULL;
    REQUIRE(file && fread(host_flash, sizeof host_flash, 1, file) == 1);
    fclose(file);
    REQUIRE(settings_load(flash_sector(SECTOR_RECORD)));
    return 0;
}
