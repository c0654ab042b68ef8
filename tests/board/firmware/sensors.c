#include "rig.h"

struct adc {
    uint32_t SR, CR1, CR2, SMPR[2], JOFR[4], HTR, LTR, SQR1, SQR2, SQR3, JSQR, JDR[4], DR;
};
#define ADC1 ((volatile struct adc *)0x40012000)
#define ADC_CCR REG(0x40012304)

struct i2c {
    uint32_t CR1, CR2, OAR[2], DR, SR1, SR2, CCR;
};
#define I2C1 ((volatile struct i2c *)0x40005400)
enum {
    START = BIT(8),
    STOP = BIT(9),
    ACK = BIT(10),
    POS = BIT(11)
};
enum {
    STARTED = 1,
    ADDRESSED = 2,
    BTF = 4,
    RECEIVED = BIT(6),
    SENT = BIT(7),
    REFUSED = BIT(10)
};

struct spi {
    uint32_t CR1, CR2, SR, DR;
};
#define SPI1 ((volatile struct spi *)0x40013000)

static uint32_t convert(uint32_t channel)
{
    ADC1->SQR3 = channel;
    ADC1->CR2 |= BIT(30);
    while (!(ADC1->SR & BIT(1)))
        ;
    return ADC1->DR;
}

CASE(adc)
{
    RCC_APB2ENR |= BIT(8);
    ADC_CCR = BIT(23) | BIT(22);
    ADC1->CR2 = 1;
    say("pin", convert(11));
    say("temperature", convert(16));
    say("reference", convert(17));
    say("battery", convert(18));
    say("calibration", REG(0x1FFF7A2C));
    ADC1->JSQR = 11 << 15;
    ADC1->CR2 |= BIT(22);
    while (!(ADC1->SR & BIT(2)))
        ;
    say("injected", ADC1->JDR[0]);
    ADC1->CR1 = 2 << 24;
    say("eight_bits", convert(11));
}

CASE(adc_left_unread)
{
    RCC_APB2ENR |= BIT(8);
    ADC1->CR2 = argument | BIT(1) | 1;
    ADC1->CR2 |= BIT(30);
    wait_cycles(1000);
    say("overrun", ADC1->SR >> 5);
}

/* Two channels, four times, at 1 kHz. */
CASE(adc_by_timer_and_dma)
{
    static volatile uint16_t samples[8];

    RCC_APB2ENR |= BIT(8);
    RCC_APB1ENR |= BIT(1);
    RCC_AHB1ENR |= BIT(22);
    DMA2->stream[0].PAR = (uint32_t)&ADC1->DR;
    DMA2->stream[0].M0AR = (uint32_t)samples;
    DMA2->stream[0].NDTR = 8;
    DMA2->stream[0].CR = BIT(13) | BIT(11) | MEMORY_INCREMENT | DMA_ON;
    ADC1->SQR1 = 1 << 20;
    ADC1->SQR3 = 2 << 5 | 1;
    ADC1->CR1 = BIT(8);
    ADC1->CR2 = BIT(28) | 8 << 24 | BIT(8) | 1;
    TIM3->ARR = 15999;
    TIM3->CR2 = 2 << 4;
    TIM3->CR1 = 1;
    while (DMA2->stream[0].CR & DMA_ON)
        ;
    for (int i = 0; i < 8; i++)
        say("sample", samples[i]);
}

static void await(uint32_t flags)
{
    while (!(I2C1->SR1 & flags))
        ;
}

static void open_i2c(void)
{
    RCC_APB1ENR |= BIT(21);
    I2C1->CCR = 80;
    I2C1->CR1 = 1;
}

static void call(uint32_t address_byte)
{
    I2C1->CR1 |= START;
    await(STARTED);
    I2C1->DR = address_byte;
    await(ADDRESSED | REFUSED);
}

static void send(uint32_t address, uint32_t bytes, int count)
{
    call(address << 1);
    (void)I2C1->SR2;
    while (count--) {
        await(SENT);
        I2C1->DR = bytes >> 8 * count;
    }
    await(BTF);
}

static void release(void)
{
    while (I2C1->SR2 & 2)
        ;
    I2C1->CR1 = 1;
}

static void write_register(uint32_t address, uint32_t bytes, int count)
{
    send(address, bytes, count);
    I2C1->CR1 |= STOP;
    release();
}

/* The three sequences of RM0090, section 27.3.3. */
static uint32_t read_register(uint32_t address, uint32_t number, int count)
{
    uint32_t value = 0;

    send(address, number, 1);
    I2C1->CR1 |= ACK;
    call(address << 1 | 1);
    if (count < 3)
        I2C1->CR1 = count == 2 ? POS | 1 : 1;
    (void)I2C1->SR2;
    for (; count > 0; count--) {
        if (count == 3 || count == 2)
            await(BTF);
        if (count == 3)
            I2C1->CR1 &= ~ACK;
        if (count == 2 || (count == 1 && (I2C1->SR2 & 1) && !(I2C1->CR1 & STOP)))
            I2C1->CR1 |= STOP;
        await(RECEIVED);
        value = value << 8 | I2C1->DR;
    }
    release();
    return value;
}

CASE(ina219)
{
    open_i2c();
    say("start", 0);
    uint32_t configuration = read_register(0x40, 0, 2);
    say("end", 0);
    say("configuration", configuration);
    write_register(0x40, 5 << 16 | 4096, 3);
    wait_cycles(32000);
    for (uint32_t number = 1; number < 5; number++)
        say("register", read_register(0x40, number, 2));
}

CASE(i2c_sensor)
{
    open_i2c();
    call(0x49 << 1);
    say("absent", I2C1->SR1);
    I2C1->SR1 = 0;
    I2C1->CR1 |= STOP;
    release();
    write_register(0x48, 0x1299, 2);
    for (int count = 1; count < 5; count++)
        say("read", read_register(0x48, 0x10, count));
}

/* A stop that comes late, as after DMA, leaves one more byte in DR. */
CASE(i2c_late_stop)
{
    open_i2c();
    call(0x40 << 1 | 1);
    (void)I2C1->SR2;
    await(RECEIVED);
    (void)I2C1->DR;
    I2C1->CR1 |= STOP;
    release();
    say("left_over", I2C1->SR1);
    say("read", read_register(0x40, 0, 1));
}

CASE(i2c_temperature)
{
    open_i2c();
    say("read", read_register(0x48, 0, 1));
}

static uint32_t exchange(uint32_t bytes)
{
    uint32_t answer = 0;

    GPIO('E')->BSRR = BIT(16 + 3);
    for (int shift = 16; shift >= 0; shift -= 8) {
        SPI1->DR = bytes >> shift & 0xFF;
        while (!(SPI1->SR & 1))
            ;
        answer = answer << 8 | SPI1->DR;
    }
    GPIO('E')->BSRR = BIT(3);
    return answer;
}

CASE(spi_sensor)
{
    RCC_APB2ENR |= BIT(12);
    SPI1->CR1 = BIT(9) | BIT(8) | BIT(6) | 7 << 3 | BIT(2);
    say("unselected", exchange(0x8F0000));
    set_pin_mode('E', 3, OUTPUT, 0);
    say("start", 0);
    exchange(0x104455);
    say("end", 0);
    say("read", exchange(0x8F0000));
}

CASE(crc)
{
    RCC_AHB1ENR |= BIT(12);
    REG(0x40023000) = 0xDEADBEEF;
    REG(0x40023008) = 1;
    REG(0x40023000) = 0x12345678;
    say("crc", REG(0x40023000));
}

CASE(pins)
{
    set_pin_mode('D', 12, OUTPUT, 0);
    GPIO('D')->PUPDR = 1 << 2 * 1 | 1 << 2 * 2;
    GPIO('D')->BSRR = BIT(12);
    say("inputs", GPIO('D')->IDR);
    REG(0x42000000 + 32 * 0x20C14 + 4 * 12) = 0; /* bit 12 of GPIOD_ODR */
    REG(0x20010000) = 0x10;
    REG(0x22000000 + 32 * 0x10001) = 1;
    say("banded", REG(0x20010000));
    say("bit", REG(0x22000000 + 32 * 0x10000 + 4 * 4));
}
