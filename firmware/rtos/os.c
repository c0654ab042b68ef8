#include "os.h"

#include "FreeRTOS.h"
#include "semphr.h"
#include "task.h"

#include "rtc.h"
#include "rtos.h"

#define INTERRUPT_STACK_BYTES 768
#define INTERRUPT_PRIORITY 0x60
#define HEAP_HEADER_BYTES 8
#define MAX_WAIT_TICKS (UINT32_C(1) << 30)
#define STACK_GUARD 0x5AFE57ACu

uint64_t os_now_ms(void)
{
    if (rtc_is_running())
        return rtc_now_ms();
    TimeOut_t ticks;
    vTaskSetTimeOutState(&ticks);
    return (uint64_t)ticks.xOverflowCount << 32 | ticks.xTimeOnEntering;
}

void os_wait_until(uint64_t deadline_ms)
{
    uint64_t now_ms = os_now_ms();
    if (deadline_ms > now_ms)
        ulTaskNotifyTake(pdTRUE, (TickType_t)MIN(deadline_ms - now_ms, MAX_WAIT_TICKS));
}

void rtos_start_heap(void)
{
    size_t bytes = (uintptr_t)stack_top - (uintptr_t)bss_end - INTERRUPT_STACK_BYTES;
    vPortDefineHeapRegions((HeapRegion_t[]){{(uint8_t *)bss_end, bytes}, {NULL, 0}});
}

uint32_t os_cycles(void)
{
    return cycle_count();
}

void *os_allocate(size_t bytes)
{
    return pvPortMalloc(bytes);
}

void os_free(void *block)
{
    vPortFree(block);
}

size_t os_largest_free_bytes(void)
{
    HeapStats_t heap;
    vPortGetHeapStats(&heap);
    return MAX(heap.xSizeOfLargestFreeBlockInBytes, HEAP_HEADER_BYTES) - HEAP_HEADER_BYTES;
}

struct errand {
    void (*work)(void *);
    void *argument;
    SemaphoreHandle_t done;
};

static void run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->work(errand->argument);
    xSemaphoreGive(errand->done);
    vTaskSuspend(NULL);
}

/* The workspace is the stack of a task that lives for one call. */
bool os_run_in_workspace(size_t stack_bytes, void (*work)(void *), void *argument)
{
    size_t words = stack_bytes / sizeof(StackType_t);
    StackType_t *stack = pvPortMalloc(stack_bytes);
    if (!stack)
        return false;
    stack[0] = STACK_GUARD;
    StaticSemaphore_t semaphore;
    StaticTask_t control_block;
    struct errand errand = {work, argument, xSemaphoreCreateBinaryStatic(&semaphore)};
    TaskHandle_t task = xTaskCreateStatic(run_errand, "workspace", words, &errand, PRIORITY_NETWORK,
                                          stack, &control_block);
    xSemaphoreTake(errand.done, portMAX_DELAY);
    vTaskDelete(task);
    configASSERT(stack[0] == STACK_GUARD);
#pragma GCC unroll 8
    for (size_t i = 0; i < words; i++)
        ((volatile StackType_t *)stack)[i] = 0;
    vPortFree(stack);
    return true;
}

void rtos_enable_interrupt(enum irq irq)
{
    NVIC_IPR(irq) = INTERRUPT_PRIORITY;
    NVIC_ISER(irq) = BIT(irq % 32);
}

void vApplicationStackOverflowHook(TaskHandle_t task, char *name)
{
    (void)task;
    (void)name;
    __builtin_trap();
}

/* Backup SRAM keeps the outbox, so starting again loses less than halting. */
void hard_fault_handler(void)
{
    board_reset();
}
