/* An application as a user of libopencm3 writes it, knowing nothing of the emulator. */
#include <libopencm3/cm3/dwt.h>
#include <libopencm3/cm3/nvic.h>
#include <libopencm3/cm3/systick.h>
#include <libopencm3/stm32/adc.h>
#include <libopencm3/stm32/crc.h>
#include <libopencm3/stm32/desig.h>
#include <libopencm3/stm32/flash.h>
#include <libopencm3/stm32/gpio.h>
#include <libopencm3/stm32/i2c.h>
#include <libopencm3/stm32/rcc.h>
#include <libopencm3/stm32/rng.h>
#include <libopencm3/stm32/timer.h>
#include <libopencm3/stm32/usart.h>

static volatile uint32_t milliseconds, updates;

void sys_tick_handler(void)
{
    milliseconds++;
}

void tim2_isr(void)
{
    timer_clear_flag(TIM2, TIM_SR_UIF);
    updates++;
}

static void say(const char *name, uint32_t value)
{
    while (*name)
        usart_send_blocking(USART2, *name++);
    usart_send_blocking(USART2, '=');
    for (int shift = 28; shift >= 0; shift -= 4)
        usart_send_blocking(USART2, "0123456789abcdef"[value >> shift & 15]);
    usart_send_blocking(USART2, '\n');
}

static void open_console(void)
{
    rcc_periph_clock_enable(RCC_GPIOA);
    rcc_periph_clock_enable(RCC_USART2);
    gpio_mode_setup(GPIOA, GPIO_MODE_AF, GPIO_PUPD_NONE, GPIO2 | GPIO3);
    gpio_set_af(GPIOA, GPIO_AF7, GPIO2 | GPIO3);
    usart_set_baudrate(USART2, 115200);
    usart_set_mode(USART2, USART_MODE_TX_RX);
    usart_enable(USART2);
}

static void keep_time(void)
{
    dwt_enable_cycle_counter();
    rcc_periph_clock_enable(RCC_TIM2);
    timer_set_period(TIM2, rcc_apb1_frequency * 2 / 110 - 1);
    timer_enable_irq(TIM2, TIM_DIER_UIE);
    nvic_enable_irq(NVIC_TIM2_IRQ);
    systick_set_frequency(1000, rcc_ahb_frequency);
    systick_interrupt_enable();
    systick_counter_enable();
    timer_enable_counter(TIM2);

    uint32_t start = dwt_read_cycle_counter();
    while (milliseconds < 50)
        __asm__("wfi");
    uint32_t cycles = dwt_read_cycle_counter() - start;
    say("updates", updates);
    say("cycles", cycles);
}

static void measure(void)
{
    uint8_t channel = 1, bus_voltage = 2, reading[2];

    rcc_periph_clock_enable(RCC_ADC1);
    adc_set_regular_sequence(ADC1, 1, &channel);
    adc_power_on(ADC1);
    adc_start_conversion_regular(ADC1);
    while (!adc_eoc(ADC1))
        ;
    say("adc", adc_read_regular(ADC1));

    rcc_periph_clock_enable(RCC_I2C1);
    i2c_set_speed(I2C1, i2c_speed_sm_100k, rcc_apb1_frequency / 1000000);
    i2c_peripheral_enable(I2C1);
    i2c_transfer7(I2C1, 0x40, &bus_voltage, 1, reading, 2);
    say("millivolts", ((reading[0] << 8 | reading[1]) >> 3) * 4);
}

int main(void)
{
    rcc_clock_setup_hse_3v3(&rcc_hse_8mhz_3v3[RCC_CLOCK_3V3_168MHZ]);
    open_console();
    say("typed", usart_recv_blocking(USART2));
    keep_time();
    measure();

    rcc_periph_clock_enable(RCC_RNG);
    rng_enable();
    say("random", rng_get_random_blocking() != rng_get_random_blocking());
    rcc_periph_clock_enable(RCC_CRC);
    say("crc", crc_calculate(0x12345678));

    flash_unlock();
    flash_erase_sector(3, FLASH_CR_PROGRAM_X32);
    flash_program_word(0x0800C000, desig_get_flash_size());
    flash_lock();
    say("stored", MMIO32(0x0800C000));
    say("finished", 1);
    for (;;)
        __asm__("wfi");
}
