/* The vector table, and what runs before main. An image overrides the handlers that it needs. */
#include <errno.h>

#include "board.h"

extern uint32_t data_image[], data_start[], data_end[], bss_start[];

int main(void);
void reset_handler(void);

static void halt(void)
{
    for (;;)
        __asm__ volatile("cpsid i; wfi");
}

#define HANDLER(name) void name(void) __attribute__((weak, alias("halt")))
HANDLER(hard_fault_handler);
HANDLER(svc_handler);
HANDLER(pend_sv_handler);
HANDLER(systick_handler);
HANDLER(rtc_wakeup_handler);
HANDLER(dma1_stream1_handler);
HANDLER(usart2_handler);
HANDLER(usart3_handler);

/* An interrupt with no entry ends in the HardFault handler. */
__attribute__((section(".vectors"), used)) static void (*const vectors[16 + IRQ_COUNT])(void) = {
    [0] = (void (*)(void))stack_top,
    [1] = reset_handler,
    [3] = hard_fault_handler,
    [11] = svc_handler,
    [14] = pend_sv_handler,
    [15] = systick_handler,
    [16 + IRQ_RTC_WKUP] = rtc_wakeup_handler,
    [16 + IRQ_DMA1_STREAM1] = dma1_stream1_handler,
    [16 + IRQ_USART2] = usart2_handler,
    [16 + IRQ_USART3] = usart3_handler,
};

void reset_handler(void)
{
    SCB_VTOR = (uint32_t)vectors;
    SCB_CPACR |= SCB_CPACR_FPU;
    __asm__ volatile("dsb; isb" ::: "memory");
    /* Volatile, or the compiler would call the C library, which copies byte by byte. */
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to < data_end; to++)
        *to = *from++;
    for (volatile uint32_t *to = bss_start; to < bss_end; to++)
        *to = 0;
    main();
    halt();
}

void board_reset(void)
{
    __asm__ volatile("dsb" ::: "memory");
    SCB_AIRCR = SCB_AIRCR_SYSRESETREQ;
    for (;;)
        halt();
}

/* snprintf links the C library's allocator without calling it. It gets no memory. */
__attribute__((weak)) void *_sbrk(ptrdiff_t increment)
{
    (void)increment;
    errno = ENOMEM;
    return (void *)-1;
}
