#include "bench.h"
#include "board.h"
#include "print.h"

#define DBGMCU_IDCODE REGISTER(0xE0042000)
#define FLASH_ACR_LATENCY 7u
#define RCC_APB1ENR_TIM2EN BIT(0)
#define TIM2_CR1 REGISTER(0x40000000)
#define TIM2_EGR REGISTER(0x40000014)
#define TIM2_CNT REGISTER(0x40000024)
#define TIM2_PSC REGISTER(0x40000028)
#define TIM2_ARR REGISTER(0x4000002C)
#define TIM2_DIVIDER 65536u

#define CCM_START ((uint8_t *)0x10000000)
#define CCM_END (CCM_START + 64 * 1024)
#define HARNESS_STACK_BYTES 512
#define STACK_GUARD_BYTES 1024
#define PAINT 0xA5C3E187u

static uint8_t *next_buffer;
static uint32_t iteration;
static uint64_t random_state;

struct measurement {
    uint32_t cycles;
    uintptr_t stack_pointer;
    bool succeeded;
};

void bench_fail(const char *what)
{
    print_text("pqrig-bench error: ");
    print_text(what);
    print_text("\r\n");
    for (;;)
        __asm__ volatile("wfi");
}

uint8_t *bench_buffer(const char *name, size_t length)
{
    uintptr_t end = bench_settings.keys_in_ccm ? (uintptr_t)CCM_END
                                               : (uintptr_t)stack_top - HARNESS_STACK_BYTES;
    uint8_t *buffer = next_buffer;
    if (length > end - (uintptr_t)buffer)
        bench_fail("the buffers do not fit in RAM");
    next_buffer += (length + 7) & ~7u;
    print_text("buffer ");
    print_text(name);
    print_hex(" at=", (uintptr_t)buffer, 8);
    print_decimal(" bytes=", length);
    print_text("\r\n");
    return buffer;
}

/* SplitMix64. The inputs need only be the same everywhere, and must not rest on the code tested. */
static uint64_t next_random(void)
{
    uint64_t mixed = random_state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
}

void bench_select_stream(uint32_t stream)
{
    random_state = bench_settings.seed;
    random_state = next_random() ^ ((uint64_t)iteration << 32 | stream);
    random_state = next_random();
}

void bench_random(void *output, size_t length)
{
    for (uint8_t *byte = output; length--; byte++)
        *byte = (uint8_t)next_random();
}

static uint64_t fnv1a(const uint8_t *bytes, size_t length)
{
    uint64_t hash = 0xCBF29CE484222325;
    while (length--)
        hash = (hash ^ *bytes++) * 0x100000001B3;
    return hash;
}

/* DWT wraps after 25 s at 168 MHz. A slow timer tells how often it did. */
static void start_coarse_timer(void)
{
    enable_clock(&RCC_APB1ENR, RCC_APB1ENR_TIM2EN);
    TIM2_PSC = TIM2_DIVIDER - 1;
    TIM2_ARR = UINT32_MAX;
    TIM2_EGR = 1;
    TIM2_CR1 = 1;
}

static uint64_t unwrap(uint32_t cycles, uint32_t coarse_ticks)
{
    /* Timers run at twice a divided bus clock. */
    uint32_t timer_hz = clock_apb1_hz() == clock_hz() ? clock_hz() : 2 * clock_apb1_hz();
    uint64_t roughly = (uint64_t)coarse_ticks * TIM2_DIVIDER * (clock_hz() / timer_hz);
    uint64_t wraps = roughly > cycles ? (roughly - cycles + BIT(31)) >> 32 : 0;
    return wraps << 32 | cycles;
}

static inline uintptr_t stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    return pointer;
}

/* The engines count instructions from this function's entry to its return. */
__attribute__((noipa)) static void bench_measure(bool (*run)(void), struct measurement *result)
{
    result->stack_pointer = stack_pointer();
    uint32_t start = cycle_count();
    bool succeeded = run();
    result->cycles = cycle_count() - start;
    result->succeeded = succeeded;
}

void bench_sample(const char *operation, int payload_bytes, bool (*run)(void), const void *output,
                  size_t output_length)
{
    volatile uint32_t *floor = bench_settings.keys_in_ccm ? bss_end : (uint32_t *)next_buffer;
    for (volatile uint32_t *word = floor; (uintptr_t)word < stack_pointer(); word++)
        *word = PAINT;

    struct measurement result;
    uint32_t coarse_start = TIM2_CNT;
    bench_measure(run, &result);
    uint32_t coarse_ticks = TIM2_CNT - coarse_start;

    volatile uint32_t *deepest = floor;
    while (*deepest == PAINT && (uintptr_t)deepest < result.stack_pointer)
        deepest++;
    /* A frame that overflows may have holes, so the last word alone would not show it. */
    if ((uintptr_t)deepest - (uintptr_t)floor < STACK_GUARD_BYTES)
        bench_fail("the stack does not fit in RAM");

    print_text("sample ");
    print_text(operation);
    print_decimal(" n=", iteration);
    if (payload_bytes != NO_PAYLOAD)
        print_decimal(" payload=", (unsigned)payload_bytes);
    if (result.cycles != 0)
        print_decimal(" cycles=", unwrap(result.cycles, coarse_ticks));
    print_decimal(" stack=", result.stack_pointer - (uintptr_t)deepest);
    print_hex(" out=", fnv1a(output, output_length), 16);
    print_text("\r\n");
    if (!result.succeeded)
        bench_fail("that call failed");
}

int main(void)
{
    __asm__ volatile("cpsid i");
    clock_start(bench_settings.clock_hz);
    plain_console_start();
    start_coarse_timer();

    print_text("\r\n");
    print_text(bench_settings.header);
    print_decimal(" clock_hz=", clock_hz());
    print_decimal(" wait_states=", FLASH_ACR & FLASH_ACR_LATENCY);
    print_hex(" flash_acr=", FLASH_ACR, 8);
    print_hex(" device=", DBGMCU_IDCODE, 8);
    print_text("\r\n");

    next_buffer = bench_settings.keys_in_ccm ? CCM_START : (uint8_t *)bss_end;
    bench_setup();
    for (iteration = 0; iteration < bench_settings.iterations; iteration++) {
        bench_select_stream(0);
        bench_iteration();
    }
    print_text("pqrig-bench end\r\n");
    return 0;
}
