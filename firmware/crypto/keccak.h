/* Keccak-f1600 beneath shake.c: keccak_tuned.c or keccak_xkcp.c. */
#pragma once

#include <stdint.h>

#define KECCAK_STATE_WORDS 50

void keccak_start(uint32_t state[KECCAK_STATE_WORDS]);
void keccak_permute(uint32_t state[KECCAK_STATE_WORDS]);
void keccak_xor_bytes(uint32_t state[KECCAK_STATE_WORDS], unsigned offset, const uint8_t *input,
                      unsigned length);
void keccak_extract_bytes(const uint32_t state[KECCAK_STATE_WORDS], unsigned offset,
                          uint8_t *output, unsigned length);
/* Clears the copies of the state that these functions have left on the stack below the caller. */
void keccak_wipe_stack(void);
