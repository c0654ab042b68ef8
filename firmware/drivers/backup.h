/* The 4 KB of backup SRAM, which outlast reset and Standby but not a power cut. */
#pragma once

#include "board.h"

#define BACKUP_BYTES (4096 - 4)

/* Returns whether the board has any. Call it after `rtc_start`. */
bool backup_start(void);
/* Both take whole words. Loading fails if the last save had another mark, or was interrupted. */
void backup_save(const void *data, size_t bytes, uint32_t mark);
bool backup_load(void *data, size_t bytes, uint32_t mark);
