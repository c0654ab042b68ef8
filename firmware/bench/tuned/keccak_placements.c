/* Other places for Keccak's code and for the stack that it works on. */
#include "keccak.h"
#include "registers.h"

#define RCC_APB2ENR_SYSCFGEN BIT(14)
#define SYSCFG_MEMRMP REGISTER(0x40013800)
#define MAP_FLASH_AT_ZERO 0
#define MAP_SRAM1_AT_ZERO 3
#define SRAM1_START 0x20000000

void keccak_in_sram(uint32_t state[KECCAK_STATE_WORDS]);
void keccak_single_loads_in_sram(uint32_t state[KECCAK_STATE_WORDS]);

/* Code in SRAM then has the system bus to itself. */
__attribute__((naked)) void keccak_with_ccm_stack(void)
{
    __asm__("push {r4, lr}; mov r4, sp; ldr r1, =0x10010000; mov sp, r1;"
            "bl keccak_in_sram; mov sp, r4; pop {r4, pc}");
}

/* At address 0, SRAM1 is fetched over the instruction bus. */
void keccak_remapped(uint32_t state[KECCAK_STATE_WORDS])
{
    const volatile uint32_t *in_sram = (void *)((uintptr_t)keccak_single_loads_in_sram & ~1u);
    const volatile uint32_t *alias = (void *)((uintptr_t)in_sram - SRAM1_START);

    enable_clock(&RCC_APB2ENR, RCC_APB2ENR_SYSCFGEN);
    SYSCFG_MEMRMP = MAP_SRAM1_AT_ZERO;
    __asm__ volatile("dsb; isb" ::: "memory");
    /* QEMU does not remap. It counts no cycles either, so there the code may stay where it is. */
    ((void (*)(uint32_t *))((uintptr_t)(*alias == *in_sram ? alias : in_sram) | 1))(state);
    SYSCFG_MEMRMP = MAP_FLASH_AT_ZERO;
}
