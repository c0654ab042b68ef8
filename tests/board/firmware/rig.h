/* What the test programs share. Each holds several cases, and the test picks one by its name. */
#ifndef RIG_H
#define RIG_H

#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define BIT(n) (1u << (n))
#define CASE(name) __attribute__((used, noinline)) void name(void)

#define RCC_CR REG(0x40023800)
#define RCC_PLLCFGR REG(0x40023804)
#define RCC_CFGR REG(0x40023808)
#define RCC_AHB1ENR REG(0x40023830)
#define RCC_AHB2ENR REG(0x40023834)
#define RCC_APB1ENR REG(0x40023840)
#define RCC_APB2ENR REG(0x40023844)
#define RCC_BDCR REG(0x40023870)
#define RCC_CSR REG(0x40023874)
#define FLASH_ACR REG(0x40023C00)
#define PWR_CR REG(0x40007000)
#define PWR_CSR REG(0x40007004)
#define EXTI_IMR REG(0x40013C00)
#define EXTI_EMR REG(0x40013C04)
#define EXTI_RTSR REG(0x40013C08)
#define EXTI_FTSR REG(0x40013C0C)
#define EXTI_PR REG(0x40013C14)
#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)
#define SYST_CVR REG(0xE000E018)
#define SCB_SCR REG(0xE000ED10)
#define SCB_SHCSR REG(0xE000ED24)
#define DWT_CYCCNT REG(0xE0001004)

struct gpio {
    uint32_t MODER, OTYPER, OSPEEDR, PUPDR, IDR, ODR, BSRR, LCKR, AFR[2];
};
#define GPIO(letter) ((volatile struct gpio *)(0x40020000 + 0x400 * ((letter) - 'A')))
enum {
    INPUT,
    OUTPUT,
    ALTERNATE,
    ANALOG
};

struct usart {
    uint32_t SR, DR, BRR, CR1, CR2, CR3;
};
#define USART2 ((volatile struct usart *)0x40004400)
#define USART3 ((volatile struct usart *)0x40004800)
enum {
    FE = BIT(1),
    ORE = BIT(3),
    IDLE = BIT(4),
    RXNE = BIT(5),
    TC = BIT(6),
    TXE = BIT(7)
};
enum {
    USART_ON = BIT(13) | BIT(3) | BIT(2)
};

struct dma {
    uint32_t ISR[2], IFCR[2];
    struct {
        uint32_t CR, NDTR, PAR, M0AR, M1AR, FCR;
    } stream[8];
};
#define DMA1 ((volatile struct dma *)0x40026000)
#define DMA2 ((volatile struct dma *)0x40026400)
enum {
    DMA_ON = 1,
    TO_PERIPHERAL = BIT(6),
    CIRCULAR = BIT(8),
    MEMORY_INCREMENT = BIT(10)
};
#define DMA_CHANNEL(n) ((n) << 25)

struct timer {
    uint32_t CR1, CR2, SMCR, DIER, SR, EGR, CCMR[2], CCER, CNT, PSC, ARR, RCR, CCR[4], BDTR;
    uint32_t DCR, DMAR, OR;
};
#define TIM1 ((volatile struct timer *)0x40010000)
#define TIM2 ((volatile struct timer *)0x40000000)
#define TIM3 ((volatile struct timer *)0x40000400)
#define TIM5 ((volatile struct timer *)0x40000C00)

enum {
    SYSTICK = -1
};

/* What the test passed to the case. */
extern const uint32_t argument;

/* Prints `name=value` on USART2. */
void say(const char *name, uint32_t value);
void finish(void);
void run_at_168_mhz(void);
void set_pin_mode(char port, unsigned pin, unsigned mode, unsigned function);
void on_interrupt(int number, void (*handler)(void));
void wait_cycles(uint32_t cycles);
void restart(void);

static inline void sleep(void)
{
    __asm__ volatile("wfi" ::: "memory");
}

#endif
