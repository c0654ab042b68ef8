#pragma once

#include <string.h>

/* Clears secrets in a way that the optimiser cannot remove. */
static inline void wipe(void *memory, size_t length)
{
    memset(memory, 0, length);
    __asm__ volatile("" : : "r"(memory) : "memory");
}
