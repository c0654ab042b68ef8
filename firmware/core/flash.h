/* The flash sectors that hold data. Each has 128 KB. */
#pragma once

#include "bytes.h"

enum sector {
    SECTOR_PEERS_A = 7,
    SECTOR_PEERS_B,
    SECTOR_RECORD,
    SECTOR_KEYS_A,
    SECTOR_KEYS_B,
};

struct span flash_sector(enum sector sector);
bool flash_erase(enum sector sector);
/* Programs one erased word, at a multiple of four, and reads it back. */
bool flash_program(enum sector sector, size_t offset, const uint8_t word[4]);
