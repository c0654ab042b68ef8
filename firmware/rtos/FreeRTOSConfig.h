#pragma once

#include <stdint.h>

uint32_t clock_hz(void);
void rtos_idle(uint32_t ticks);
void rtos_sleep_until_needed(void);

#define configCPU_CLOCK_HZ clock_hz()
/* The slower of SysTick's two clocks lets it sleep for 0.8 s. */
#define configSYSTICK_CLOCK_HZ (clock_hz() / 8)
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 3
#define configMINIMAL_STACK_SIZE 192
#define configMAX_TASK_NAME_LEN 12
#define configUSE_MUTEXES 1
#define configUSE_RECURSIVE_MUTEXES 1
#define configSUPPORT_STATIC_ALLOCATION 1
#define configSUPPORT_DYNAMIC_ALLOCATION 1
#define configKERNEL_PROVIDED_STATIC_MEMORY 1
#define configCHECK_FOR_STACK_OVERFLOW 1
#define configUSE_IDLE_HOOK 1
#define configUSE_TICK_HOOK 0

#define configUSE_TICKLESS_IDLE 1
#define portSUPPRESS_TICKS_AND_SLEEP(ticks) rtos_idle(ticks)
#define configPRE_SLEEP_PROCESSING(ticks) (rtos_sleep_until_needed(), (ticks) = 0)

#define configKERNEL_INTERRUPT_PRIORITY 0xF0
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x50
#define configASSERT(condition) ((condition) ? (void)0 : __builtin_trap())

#define INCLUDE_vTaskDelete 1
#define INCLUDE_vTaskSuspend 1

#define vPortSVCHandler svc_handler
#define xPortPendSVHandler pend_sv_handler
#define xPortSysTickHandler systick_handler
