#include "serial.h"

#include "FreeRTOS.h"
#include "semphr.h"
#include "task.h"

#include "rtos.h"

#define USART_DMA_CHANNEL 4
#define RECEIVE_STREAM 1
/* Holds the longest reply: 2,048 bytes of socket data and the lines around it. */
#define RECEIVE_BYTES 2304
#define BYTE_ATTEMPTS 100000
#define PROBE_ATTEMPTS 100
/* 8,192 bytes at 9,600 baud. */
#define SEND_TIMEOUT_MS 10000

static const struct wiring {
    struct usart *usart;
    uint32_t clock_enable;
    enum irq irq;
    enum pin tx, rx;
    unsigned send_stream;
} wirings[SERIAL_PORT_COUNT] = {
    {USART2, RCC_APB1ENR_USART2EN, IRQ_USART2, PIN_CONSOLE_TX, PIN_CONSOLE_RX, 6},
    {USART3, RCC_APB1ENR_USART3EN, IRQ_USART3, PIN_MODEM_TX, PIN_MODEM_RX, 3},
};

static struct sender {
    enum uart_mode mode;
    const uint8_t *next, *end;
    volatile bool is_busy;
    SemaphoreHandle_t done;
    StaticSemaphore_t done_storage;
} senders[SERIAL_PORT_COUNT];

static struct {
    volatile uint8_t ring[RECEIVE_BYTES];
    volatile size_t head;
    size_t tail;
    TaskHandle_t task;
} receiver;

static bool has_dma(const struct wiring *wiring)
{
    enable_clock(&RCC_AHB1ENR, RCC_AHB1ENR_DMA1EN);
    struct dma_stream *stream = DMA1_STREAM(wiring->send_stream);
    stream->PAR = (uint32_t)&wiring->usart->DR;
    return stream->PAR != 0;
}

static bool has_transmit_interrupt(const struct wiring *wiring)
{
    uint32_t pending = BIT(wiring->irq % 32);
    wiring->usart->CR1 |= USART_CR1_TXEIE;
    bool is_raised = wait_for(&NVIC_ISPR(wiring->irq), pending, pending, PROBE_ATTEMPTS);
    wiring->usart->CR1 &= ~USART_CR1_TXEIE;
    return is_raised;
}

static void start_receiving(enum uart_mode mode)
{
    receiver.task = xTaskGetCurrentTaskHandle();
    if (mode != UART_DMA) {
        USART3->CR1 |= USART_CR1_RE | USART_CR1_RXNEIE;
        return;
    }
    struct dma_stream *stream = DMA1_STREAM(RECEIVE_STREAM);
    stream->PAR = (uint32_t)&USART3->DR;
    stream->M0AR = (uint32_t)receiver.ring;
    stream->NDTR = RECEIVE_BYTES;
    stream->CR = DMA_CR_CHSEL(USART_DMA_CHANNEL) | DMA_CR_MINC | DMA_CR_CIRC | DMA_CR_HTIE |
                 DMA_CR_TCIE | DMA_CR_EN;
    rtos_enable_interrupt(IRQ_DMA1_STREAM1);
    USART3->CR3 |= USART_CR3_DMAR;
    USART3->CR1 |= USART_CR1_RE | USART_CR1_IDLEIE;
}

void serial_start(enum serial_port port, uint32_t baud, enum uart_mode mode)
{
    const struct wiring *wiring = &wirings[port];
    struct sender *sender = &senders[port];
    enable_clock(&RCC_APB1ENR, wiring->clock_enable);
    serial_set_baud(port, baud);
    wiring->usart->CR1 = USART_CR1_UE | USART_CR1_TE;
    pin_use_for_usart(wiring->tx);
    pin_use_for_usart(wiring->rx);

    if (mode == UART_DMA && !has_dma(wiring))
        mode = UART_INTERRUPT;
    if (mode != UART_POLLED && !has_transmit_interrupt(wiring))
        mode = UART_POLLED;
    if (mode == UART_DMA)
        wiring->usart->CR3 = USART_CR3_DMAT;
    sender->mode = mode;
    sender->done = xSemaphoreCreateBinaryStatic(&sender->done_storage);
    if (port == SERIAL_MODEM)
        start_receiving(mode);
    rtos_enable_interrupt(wiring->irq);
}

void serial_set_baud(enum serial_port port, uint32_t baud)
{
    wirings[port].usart->BRR = usart_divisor(baud);
}

static void send_polled(struct usart *usart, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        wait_for(&usart->SR, USART_SR_TXE, USART_SR_TXE, BYTE_ATTEMPTS);
        usart->DR = bytes[i];
    }
    wait_for(&usart->SR, USART_SR_TC, USART_SR_TC, BYTE_ATTEMPTS);
}

void serial_send(enum serial_port port, const void *bytes, size_t length)
{
    const struct wiring *wiring = &wirings[port];
    struct sender *sender = &senders[port];
    if (length == 0)
        return;
    if (sender->mode == UART_POLLED) {
        send_polled(wiring->usart, bytes, length);
        return;
    }
    taskENTER_CRITICAL();
    sender->is_busy = true;
    if (sender->mode == UART_DMA) {
        struct dma_stream *stream = DMA1_STREAM(wiring->send_stream);
        DMA1_IFCR(wiring->send_stream) = DMA_FLAGS(wiring->send_stream);
        stream->M0AR = (uint32_t)bytes;
        stream->NDTR = length;
        wiring->usart->SR = ~USART_SR_TC;
        stream->CR =
            DMA_CR_CHSEL(USART_DMA_CHANNEL) | DMA_CR_MINC | DMA_CR_TO_PERIPHERAL | DMA_CR_EN;
        wiring->usart->CR1 |= USART_CR1_TCIE;
    } else {
        sender->next = bytes;
        sender->end = sender->next + length;
        wiring->usart->CR1 |= USART_CR1_TXEIE;
    }
    taskEXIT_CRITICAL();
}

void serial_await_idle(enum serial_port port)
{
    struct sender *sender = &senders[port];
    while (sender->is_busy && xSemaphoreTake(sender->done, pdMS_TO_TICKS(SEND_TIMEOUT_MS)))
        ;
    sender->is_busy = false;
}

bool serial_is_idle(enum serial_port port)
{
    return !senders[port].is_busy;
}

bool serial_receive(uint8_t *byte)
{
    if (receiver.tail == receiver.head && senders[SERIAL_MODEM].mode == UART_DMA)
        receiver.head = (RECEIVE_BYTES - DMA1_STREAM(RECEIVE_STREAM)->NDTR) % RECEIVE_BYTES;
    if (receiver.tail == receiver.head)
        return false;
    *byte = receiver.ring[receiver.tail];
    receiver.tail = (receiver.tail + 1) % RECEIVE_BYTES;
    return true;
}

static void wake_receiver(void)
{
    BaseType_t has_woken = pdFALSE;
    vTaskNotifyGiveFromISR(receiver.task, &has_woken);
    portYIELD_FROM_ISR(has_woken);
}

static void serve_sender(enum serial_port port, uint32_t status)
{
    struct usart *usart = wirings[port].usart;
    struct sender *sender = &senders[port];
    if (!sender->is_busy)
        return;
    if (sender->next != sender->end) {
        if (status & USART_SR_TXE)
            usart->DR = *sender->next++;
        if (sender->next == sender->end)
            usart->CR1 = (usart->CR1 & ~USART_CR1_TXEIE) | USART_CR1_TCIE;
    } else if (status & USART_SR_TC) {
        usart->CR1 &= ~USART_CR1_TCIE;
        sender->is_busy = false;
        BaseType_t has_woken = pdFALSE;
        xSemaphoreGiveFromISR(sender->done, &has_woken);
        portYIELD_FROM_ISR(has_woken);
    }
}

static void store_received(uint8_t byte)
{
    size_t next = (receiver.head + 1) % RECEIVE_BYTES;
    if (next != receiver.tail) {
        receiver.ring[receiver.head] = byte;
        receiver.head = next;
    }
    /* Every reply ends in one of these, and a task switch for each byte would cost more. */
    if (byte == '\n' || byte == '>')
        wake_receiver();
}

void usart2_handler(void)
{
    serve_sender(SERIAL_CONSOLE, USART2->SR);
}

void usart3_handler(void)
{
    uint32_t status = USART3->SR;
    if (senders[SERIAL_MODEM].mode != UART_DMA) {
        if (status & (USART_SR_RXNE | USART_SR_ORE))
            store_received((uint8_t)USART3->DR);
    } else if (status & USART_SR_IDLE) {
        (void)USART3->DR;
        wake_receiver();
    }
    serve_sender(SERIAL_MODEM, status);
}

void dma1_stream1_handler(void)
{
    DMA1_IFCR(RECEIVE_STREAM) = DMA_FLAGS(RECEIVE_STREAM);
    wake_receiver();
}
