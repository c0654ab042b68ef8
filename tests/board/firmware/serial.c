#include "rig.h"

enum {
    USART3_IRQ = 39,
    RX_STREAM_IRQ = 12
};

/* 115,200 baud, give or take 0.1%, from the 16 MHz clock. */
static void open_usart3(void)
{
    RCC_APB1ENR |= BIT(18);
    RCC_AHB1ENR |= BIT(21);
    set_pin_mode('B', 10, ALTERNATE, 7);
    set_pin_mode('B', 11, ALTERNATE, 7);
    USART3->BRR = 139;
    USART3->CR1 = USART_ON;
}

static void put(volatile struct usart *usart, uint8_t byte)
{
    while (!(usart->SR & TXE))
        ;
    usart->DR = byte;
}

static void drain(volatile struct usart *usart)
{
    while (!(usart->SR & TC))
        ;
}

CASE(signature)
{
    run_at_168_mhz();
    open_usart3();
    USART3->BRR = 365;
    say("start", 0);
    for (int i = 0; i < 2420; i++)
        put(USART3, i);
    drain(USART3);
    say("end", 0);
}

/* A widespread template's way to send. */
CASE(clear_then_wait)
{
    open_usart3();
    USART3->SR = ~TC;
    uint32_t cleared = USART3->SR & TC;
    drain(USART3);
    USART3->DR = 'a';
    say("cleared", cleared);
}

CASE(every_port)
{
    static const uint32_t bases[] = {0x40011000, 0x40004400, 0x40004800,
                                     0x40004C00, 0x40005000, 0x40011400};

    run_at_168_mhz();
    RCC_APB1ENR |= 0xF << 17;
    RCC_APB2ENR |= 3 << 4;
    for (int i = 0; i < 6; i++) {
        volatile struct usart *usart = (void *)bases[i];

        usart->BRR = 840;
        usart->CR1 = USART_ON;
        while (!(usart->SR & RXNE))
            ;
        put(usart, usart->DR + 1);
        drain(usart);
    }
    put(USART2, '\n');
    drain(USART2);
}

/* Leaves the receiver alone for 2 ms, then reads all that comes. */
CASE(late_reader)
{
    uint32_t flags = 0;

    open_usart3();
    USART3->CR3 = argument;
    wait_cycles(32000);
    for (uint32_t status = 0; !(status & IDLE) || (status & RXNE); flags |= status) {
        status = USART3->SR;
        if (status & RXNE)
            put(USART3, USART3->DR);
    }
    drain(USART3);
    say("flags", flags & (FE | ORE));
}

CASE(echo)
{
    uint32_t flags = 0;

    open_usart3();
    USART3->CR3 = argument;
    while (!(flags & IDLE)) {
        uint32_t status = USART3->SR;

        flags |= status;
        if (status & RXNE)
            put(USART3, USART3->DR);
    }
    drain(USART3);
    say("flags", flags & (FE | ORE));
}

static uint8_t ring[16];
static uint32_t taken;
static volatile uint32_t halves, wholes, idles;
static uint8_t copy[64] __attribute__((aligned(4)));

static void take(void)
{
    while (taken % sizeof ring != (sizeof ring - DMA1->stream[1].NDTR) % sizeof ring) {
        copy[taken] = ((volatile uint8_t *)ring)[taken % sizeof ring];
        taken++;
    }
}

static void on_stream(void)
{
    uint32_t flags = DMA1->ISR[0];

    DMA1->IFCR[0] = flags;
    halves += flags >> 10 & 1;
    wholes += flags >> 11 & 1;
    take();
}

static void on_idle(void)
{
    (void)USART3->SR, (void)USART3->DR;
    take();
    idles++;
}

static void send_by_dma(const void *data, uint32_t count)
{
    DMA1->stream[3].PAR = (uint32_t)&USART3->DR;
    DMA1->stream[3].M0AR = (uint32_t)data;
    DMA1->stream[3].NDTR = count;
    DMA1->stream[3].CR = DMA_CHANNEL(4) | MEMORY_INCREMENT | TO_PERIPHERAL | DMA_ON;
    USART3->CR3 |= BIT(7);
    while (DMA1->stream[3].CR & DMA_ON)
        ;
}

CASE(circular_dma)
{
    open_usart3();
    on_interrupt(RX_STREAM_IRQ, on_stream);
    on_interrupt(USART3_IRQ, on_idle);
    DMA1->stream[1].PAR = (uint32_t)&USART3->DR;
    DMA1->stream[1].M0AR = (uint32_t)ring;
    DMA1->stream[1].NDTR = sizeof ring;
    DMA1->stream[1].CR = DMA_CHANNEL(4) | MEMORY_INCREMENT | CIRCULAR | BIT(4) | BIT(3) | DMA_ON;
    USART3->CR3 = BIT(6);
    USART3->CR1 |= IDLE;
    while (idles < 2)
        sleep();
    send_by_dma(copy, taken);
    drain(USART3);
    say("halves", halves);
    say("wholes", wholes);
}

/* Bytes are packed into words, and go to two buffers of 8 in turn. */
CASE(double_buffer)
{
    open_usart3();
    DMA1->stream[1].PAR = (uint32_t)&USART3->DR;
    DMA1->stream[1].M0AR = (uint32_t)copy;
    DMA1->stream[1].M1AR = (uint32_t)copy + 8;
    DMA1->stream[1].NDTR = 8;
    DMA1->stream[1].FCR = BIT(2);
    DMA1->stream[1].CR = DMA_CHANNEL(4) | BIT(18) | 2 << 13 | MEMORY_INCREMENT | DMA_ON;
    USART3->CR3 = BIT(6);
    while (!(USART3->SR & IDLE))
        ;
    say("buffer", DMA1->stream[1].CR >> 19 & 1);
}

CASE(wake_on_receive)
{
    open_usart3();
    RCC_APB2ENR |= BIT(14);
    REG(0x40013810) = 1 << 12; /* line 11 is PB11 */
    EXTI_EMR = EXTI_FTSR = BIT(11);
    SCB_SCR = BIT(2);
    __asm__ volatile("wfe");
    say("end", 0);
}

CASE(dma_from_ccm)
{
    open_usart3();
    send_by_dma((void *)0x10000000, 4);
    say("transfer_error", DMA1->ISR[0] >> 25 & 1);
}

CASE(dma_copy)
{
    static const char text[16] __attribute__((aligned(4))) = "from flash";

    RCC_AHB1ENR |= BIT(22);
    DMA2->stream[0].PAR = (uint32_t)text;
    DMA2->stream[0].M0AR = (uint32_t)copy;
    DMA2->stream[0].NDTR = sizeof text / 4;
    DMA2->stream[0].CR = 2 << 11 | BIT(9) | MEMORY_INCREMENT | BIT(7) | DMA_ON;
    while (!(DMA2->ISR[0] & BIT(5)))
        ;
}
