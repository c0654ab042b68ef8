/* The registers that this firmware uses, by their names in RM0090 and the ARMv7-M manual. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BIT(number) (UINT32_C(1) << (number))
#define REGISTER(address) (*(volatile uint32_t *)(address))

#define SYST_CSR REGISTER(0xE000E010)
#define SYST_CSR_ENABLE BIT(0)
#define NVIC_ISER(irq) REGISTER(0xE000E100 + 4 * ((irq) / 32))
#define NVIC_ISPR(irq) REGISTER(0xE000E200 + 4 * ((irq) / 32))
#define NVIC_IPR(irq) (*(volatile uint8_t *)(0xE000E400 + (irq)))
#define SCB_VTOR REGISTER(0xE000ED08)
#define SCB_AIRCR REGISTER(0xE000ED0C)
#define SCB_AIRCR_SYSRESETREQ (0x05FA0000 | BIT(2))
#define SCB_SCR REGISTER(0xE000ED10)
#define SCB_SCR_SLEEPDEEP BIT(2)
#define SCB_CPACR REGISTER(0xE000ED88)
#define SCB_CPACR_FPU (0xF << 20)
#define DEMCR REGISTER(0xE000EDFC)
#define DEMCR_TRCENA BIT(24)
#define DWT_CTRL REGISTER(0xE0001000)
#define DWT_CTRL_CYCCNTENA BIT(0)
#define DWT_CYCCNT REGISTER(0xE0001004)

enum irq {
    IRQ_RTC_WKUP = 3,
    IRQ_DMA1_STREAM1 = 12,
    IRQ_USART2 = 38,
    IRQ_USART3 = 39,
    IRQ_COUNT = 82,
};

#define RCC_CR REGISTER(0x40023800)
#define RCC_CR_HSEON BIT(16)
#define RCC_CR_HSERDY BIT(17)
#define RCC_CR_PLLON BIT(24)
#define RCC_CR_PLLRDY BIT(25)
#define RCC_PLLCFGR REGISTER(0x40023804)
#define RCC_PLLCFGR_RESERVED BIT(29)
#define RCC_PLLCFGR_PLLSRC_HSE BIT(22)
#define RCC_CFGR REGISTER(0x40023808)
#define RCC_CFGR_SW_PLL 2u
#define RCC_CFGR_SWS (3u << 2)
#define RCC_CFGR_SWS_PLL (2u << 2)
#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_AHB1ENR_BKPSRAMEN BIT(18)
#define RCC_AHB1ENR_DMA1EN BIT(21)
#define RCC_AHB2ENR REGISTER(0x40023834)
#define RCC_AHB2ENR_RNGEN BIT(6)
#define RCC_APB1ENR REGISTER(0x40023840)
#define RCC_APB1ENR_USART2EN BIT(17)
#define RCC_APB1ENR_USART3EN BIT(18)
#define RCC_APB1ENR_PWREN BIT(28)
#define RCC_APB2ENR REGISTER(0x40023844)
#define RCC_APB2ENR_ADC1EN BIT(8)
#define RCC_BDCR REGISTER(0x40023870)
#define RCC_BDCR_LSEON BIT(0)
#define RCC_BDCR_LSERDY BIT(1)
#define RCC_BDCR_RTCSEL_LSE BIT(8)
#define RCC_BDCR_RTCEN BIT(15)
#define RCC_CSR REGISTER(0x40023874)
#define RCC_CSR_RMVF BIT(24)
#define RCC_CSR_PINRSTF BIT(26)
#define RCC_CSR_PORRSTF BIT(27)
#define RCC_CSR_SFTRSTF BIT(28)
#define RCC_CSR_WDGRSTF (BIT(29) | BIT(30))

#define FLASH_ACR REGISTER(0x40023C00)
#define FLASH_ACR_PRFTEN BIT(8)
#define FLASH_ACR_ICEN BIT(9)
#define FLASH_ACR_DCEN BIT(10)
#define FLASH_ACR_DCRST BIT(12)
#define FLASH_KEYR REGISTER(0x40023C04)
#define FLASH_OPTKEYR REGISTER(0x40023C08)
#define FLASH_SR REGISTER(0x40023C0C)
#define FLASH_SR_ERRORS 0xF2u
#define FLASH_SR_BSY BIT(16)
#define FLASH_CR REGISTER(0x40023C10)
#define FLASH_CR_PG BIT(0)
#define FLASH_CR_SER BIT(1)
#define FLASH_CR_SNB(sector) ((sector) << 3)
#define FLASH_CR_PSIZE_32 BIT(9)
#define FLASH_CR_STRT BIT(16)
#define FLASH_CR_LOCK BIT(31)
#define FLASH_OPTCR REGISTER(0x40023C14)
#define FLASH_OPTCR_OPTLOCK BIT(0)
#define FLASH_OPTCR_OPTSTRT BIT(1)
#define FLASH_OPTCR_RDP (0xFFu << 8)

#define PWR_CR REGISTER(0x40007000)
#define PWR_CR_LPDS BIT(0)
#define PWR_CR_PDDS BIT(1)
#define PWR_CR_CWUF BIT(2)
#define PWR_CR_CSBF BIT(3)
#define PWR_CR_DBP BIT(8)
#define PWR_CR_FPDS BIT(9)
#define PWR_CSR REGISTER(0x40007004)
#define PWR_CSR_SBF BIT(1)
#define PWR_CSR_BRR BIT(3)
#define PWR_CSR_BRE BIT(9)

#define RTC_TR REGISTER(0x40002800)
#define RTC_DR REGISTER(0x40002804)
#define RTC_CR REGISTER(0x40002808)
#define RTC_CR_WUCKSEL_SECONDS 4u
#define RTC_CR_BYPSHAD BIT(5)
#define RTC_CR_WUTE BIT(10)
#define RTC_CR_WUTIE BIT(14)
#define RTC_ISR REGISTER(0x4000280C)
#define RTC_ISR_WUTWF BIT(2)
#define RTC_ISR_INITF BIT(6)
#define RTC_ISR_INIT BIT(7)
#define RTC_ISR_WUTF BIT(10)
#define RTC_PRER REGISTER(0x40002810)
#define RTC_WUTR REGISTER(0x40002814)
#define RTC_WPR REGISTER(0x40002824)
#define RTC_SSR REGISTER(0x40002828)
#define RTC_BKP0R REGISTER(0x40002850)

#define EXTI_IMR REGISTER(0x40013C00)
#define EXTI_RTSR REGISTER(0x40013C08)
#define EXTI_PR REGISTER(0x40013C14)
#define EXTI_RTC_WKUP BIT(22)

#define RNG_CR REGISTER(0x50060800)
#define RNG_CR_RNGEN BIT(2)
#define RNG_SR REGISTER(0x50060804)
#define RNG_SR_DRDY BIT(0)
#define RNG_SR_ERRORS (BIT(1) | BIT(2))
#define RNG_DR REGISTER(0x50060808)

#define ADC1_SR REGISTER(0x40012000)
#define ADC_SR_EOC BIT(1)
#define ADC1_CR2 REGISTER(0x40012008)
#define ADC_CR2_ADON BIT(0)
#define ADC_CR2_SWSTART BIT(30)
#define ADC1_SMPR1 REGISTER(0x4001200C)
#define ADC1_SMPR2 REGISTER(0x40012010)
#define ADC1_SQR3 REGISTER(0x40012034)
#define ADC1_DR REGISTER(0x4001204C)
#define ADC_CCR REGISTER(0x40012304)
#define ADC_CCR_ADCPRE_4 BIT(16)
#define ADC_CCR_TSVREFE BIT(23)

struct gpio {
    volatile uint32_t MODER, OTYPER, OSPEEDR, PUPDR, IDR, ODR, BSRR, LCKR, AFR[2];
};
#define GPIO(port) ((struct gpio *)(0x40020000 + 0x400 * (port)))

struct usart {
    volatile uint32_t SR, DR, BRR, CR1, CR2, CR3;
};
#define USART2 ((struct usart *)0x40004400)
#define USART3 ((struct usart *)0x40004800)
#define USART_SR_ORE BIT(3)
#define USART_SR_IDLE BIT(4)
#define USART_SR_RXNE BIT(5)
#define USART_SR_TC BIT(6)
#define USART_SR_TXE BIT(7)
#define USART_CR1_RE BIT(2)
#define USART_CR1_TE BIT(3)
#define USART_CR1_IDLEIE BIT(4)
#define USART_CR1_RXNEIE BIT(5)
#define USART_CR1_TCIE BIT(6)
#define USART_CR1_TXEIE BIT(7)
#define USART_CR1_UE BIT(13)
#define USART_CR3_DMAR BIT(6)
#define USART_CR3_DMAT BIT(7)

struct dma_stream {
    volatile uint32_t CR, NDTR, PAR, M0AR;
};
#define DMA1_STREAM(stream) ((struct dma_stream *)(0x40026010 + 0x18 * (stream)))
#define DMA1_IFCR(stream) REGISTER(0x40026008 + 4 * ((stream) / 4))
#define DMA_FLAGS(stream) (UINT32_C(0x3D) << (6 * ((stream) & 1) + 8 * ((stream) & 2)))
#define DMA_CR_EN BIT(0)
#define DMA_CR_HTIE BIT(3)
#define DMA_CR_TCIE BIT(4)
#define DMA_CR_TO_PERIPHERAL BIT(6)
#define DMA_CR_CIRC BIT(8)
#define DMA_CR_MINC BIT(10)
#define DMA_CR_CHSEL(channel) ((channel) << 25)

#define BACKUP_SRAM ((volatile uint32_t *)0x40024000)

/* Every wait for hardware is bounded, so that a dead or absent part cannot hang the firmware. */
static inline bool wait_for(const volatile uint32_t *address, uint32_t mask, uint32_t value,
                            uint32_t attempts)
{
    while ((*address & mask) != value)
        if (attempts-- == 0)
            return false;
    return true;
}

/* The read gives the clock the two bus cycles that it needs to reach the peripheral. */
static inline void enable_clock(volatile uint32_t *enable_register, uint32_t mask)
{
    *enable_register |= mask;
    (void)*enable_register;
}
