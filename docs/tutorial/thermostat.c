/* A thermostat for the tutorial. It reads a sensor on PA1, switches a heater on PD12, and talks
 * MQTT through ESP-AT's built-in client. It knows nothing of pqrig, and runs on the 16 MHz HSI. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB1ENR REGISTER(0x40023840)
#define RCC_APB2ENR REGISTER(0x40023844)
#define GPIO(port, offset) REGISTER(0x40020000 + 0x400 * ((port) - 'A') + (offset))
#define ADC1(offset) REGISTER(0x40012000 + (offset))
#define SYSTICK(offset) REGISTER(0xE000E010 + (offset))
#define NVIC_ISER1 REGISTER(0xE000E104)

enum {
    MODER = 0x00,
    IDR = 0x10,
    BSRR = 0x18,
    AFRL = 0x20,
    AFRH = 0x24
};
enum {
    ADC_SR = 0x00,
    ADC_CR2 = 0x08,
    ADC_SQR3 = 0x34,
    ADC_DR = 0x4C
};
enum {
    USART_SR = 0x00,
    USART_DR = 0x04,
    USART_BRR = 0x08,
    USART_CR1 = 0x0C
};
enum {
    CONSOLE = 0x40004400,
    MODEM = 0x40004800
};
enum {
    CLOCK_HZ = 16000000,
    TICK_MS = 10,
    PERIOD_MS = 1000
};

/* Filled by an interrupt, and taken a line at a time. */
struct inbox {
    volatile uint8_t head;
    uint8_t tail, length;
    volatile char ring[256];
    char line[128];
};

static struct inbox from_console, from_modem;
static volatile uint32_t now_ms;
int32_t target_celsius = 20;
uint32_t readings_sent;

static void wait_for_interrupt(void)
{
    __asm volatile("wfi");
}

static void write_text(uint32_t usart, const char *text)
{
    for (; *text; text++) {
        while (!(REGISTER(usart + USART_SR) & 1 << 7)) {
        }
        REGISTER(usart + USART_DR) = (uint8_t)*text;
    }
}

static const char *take_line(struct inbox *inbox)
{
    while (inbox->tail != inbox->head) {
        char next = inbox->ring[inbox->tail++];
        if (next != '\r' && next != '\n') {
            inbox->line[inbox->length] = next;
            inbox->length += inbox->length < sizeof inbox->line - 1;
        } else if (inbox->length) {
            inbox->line[inbox->length] = '\0';
            inbox->length = 0;
            return inbox->line;
        }
    }
    return NULL;
}

static void report(const char *what, long value)
{
    char text[64];
    snprintf(text, sizeof text, "%s %ld\r\n", what, value);
    write_text(CONSOLE, text);
}

/* Takes the modem's next line, and obeys it if it is a message for us. */
static const char *hear_modem(void)
{
    const char *line = take_line(&from_modem);
    if (line && !strncmp(line, "+MQTTSUBRECV", 12)) {
        target_celsius = atoi(strrchr(line, ',') + 1);
        report("target", target_celsius);
    }
    return line;
}

static bool ask_modem(const char *command)
{
    write_text(MODEM, command);
    write_text(MODEM, "\r\n");
    for (uint32_t start_ms = now_ms; now_ms - start_ms < 5000;) {
        const char *line = hear_modem();
        if (!line) {
            wait_for_interrupt();
        } else if (!strcmp(line, "OK") || !strcmp(line, "ERROR")) {
            return line[0] == 'O';
        }
    }
    return false;
}

static bool connect(void)
{
    ask_modem("AT+MQTTCLEAN=0");
    return ask_modem("AT+CWMODE=1") && ask_modem("AT+CWJAP=\"home\",\"password\"") &&
           ask_modem("AT+MQTTUSERCFG=0,1,\"thermostat\",\"\",\"\",0,0,\"\"") &&
           ask_modem("AT+MQTTCONN=0,\"broker.example\",1883,0") &&
           ask_modem("AT+MQTTSUB=0,\"home/target\",1");
}

/* The sensor gives 10 mV for each degree. */
__attribute__((noinline)) int32_t read_celsius(void)
{
    ADC1(ADC_CR2) |= 1 << 30;
    while (!(ADC1(ADC_SR) & 1 << 1)) {
    }
    return (int32_t)(ADC1(ADC_DR) * 330 + 2048) / 4096;
}

static bool regulate(void)
{
    char command[64];
    int32_t celsius = read_celsius();
    bool is_window_open = GPIO('A', IDR) & 1;
    GPIO('D', BSRR) = celsius < target_celsius && !is_window_open ? 1 << 12 : 1 << 28;
    snprintf(command, sizeof command, "AT+MQTTPUB=0,\"home/temperature\",\"%ld\",1,0", celsius);
    return ask_modem(command) && ++readings_sent;
}

static void obey_console(const char *line)
{
    if (!strcmp(line, "read")) {
        report("temperature", read_celsius());
    } else if (!strncmp(line, "peek ", 5)) {
        report("value", (long)REGISTER(strtoul(line + 5, NULL, 16))); /* Trusts the address. */
    }
    write_text(CONSOLE, "> ");
}

static void start_hardware(void)
{
    RCC_AHB1ENR |= 1 << 0 | 1 << 1 | 1 << 3;
    RCC_APB1ENR |= 1 << 17 | 1 << 18;
    RCC_APB2ENR |= 1 << 8;
    GPIO('A', MODER) |= 3 << 2 | 2 << 4 | 2 << 6;
    GPIO('A', AFRL) |= 0x77 << 8;
    GPIO('B', MODER) |= 2 << 20 | 2 << 22;
    GPIO('B', AFRH) |= 0x77 << 8;
    GPIO('D', MODER) |= 1 << 24;
    for (uint32_t usart = CONSOLE; usart <= MODEM; usart += MODEM - CONSOLE) {
        REGISTER(usart + USART_BRR) = (CLOCK_HZ + 115200 / 2) / 115200;
        REGISTER(usart + USART_CR1) = 1 << 13 | 1 << 5 | 1 << 3 | 1 << 2;
    }
    NVIC_ISER1 = 1 << (38 - 32) | 1 << (39 - 32);
    ADC1(ADC_SQR3) = 1;
    ADC1(ADC_CR2) = 1;
    SYSTICK(4) = CLOCK_HZ / 1000 * TICK_MS - 1;
    SYSTICK(0) = 7;
}

int main(void)
{
    bool is_online = false;
    start_hardware();
    write_text(CONSOLE, "thermostat ready\r\n> ");
    for (uint32_t last_ms = 0;; wait_for_interrupt()) {
        for (const char *line; (line = take_line(&from_console));) {
            obey_console(line);
        }
        while (hear_modem()) {
        }
        if (now_ms - last_ms >= PERIOD_MS) {
            last_ms = now_ms;
            bool was_online = is_online;
            is_online = was_online ? regulate() : connect();
            if (is_online != was_online) {
                write_text(CONSOLE, is_online ? "online\r\n" : "offline\r\n");
            }
        }
    }
}

static void receive(struct inbox *inbox, uint32_t usart)
{
    (void)REGISTER(usart + USART_SR);
    inbox->ring[inbox->head++] = (char)REGISTER(usart + USART_DR);
}

static void on_console(void)
{
    receive(&from_console, CONSOLE);
}

static void on_modem(void)
{
    receive(&from_modem, MODEM);
}

static void on_tick(void)
{
    now_ms += TICK_MS;
}

static void on_fault(void)
{
    for (;;) {
    }
}

void on_reset(void)
{
    extern char data_image[], data_start[], data_end[], bss_end[];
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(data_end, 0, (size_t)(bss_end - data_end));
    main();
}

/* The linker script puts the initial stack pointer in front, so entry n is exception n + 1. */
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    [0] = on_reset, [2] = on_fault, [14] = on_tick, [15 + 38] = on_console, [15 + 39] = on_modem,
};
