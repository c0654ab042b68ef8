#include "KeccakP-1600-SnP.h"
#include "keccak.h"

void keccak_start(uint32_t state[KECCAK_STATE_WORDS])
{
    KeccakP1600_Initialize((void *)state);
}

void keccak_permute(uint32_t state[KECCAK_STATE_WORDS])
{
    KeccakP1600_Permute_24rounds((void *)state);
}

void keccak_xor_bytes(uint32_t state[KECCAK_STATE_WORDS], unsigned offset, const uint8_t *input,
                      unsigned length)
{
    KeccakP1600_AddBytes((void *)state, input, offset, length);
}

void keccak_extract_bytes(const uint32_t state[KECCAK_STATE_WORDS], unsigned offset,
                          uint8_t *output, unsigned length)
{
    KeccakP1600_ExtractBytes((const void *)state, output, offset, length);
}

/* XKCP works in place. */
void keccak_wipe_stack(void)
{
}
