#include "adc.h"

#include "FreeRTOS.h"
#include "task.h"

enum channel {
    CHANNEL_SENSOR = 1,
    CHANNEL_BATTERY = 11,
    CHANNEL_TEMPERATURE = 16,
    CHANNEL_REFERENCE = 17,
};

#define FULL_SCALE 4095
#define BATTERY_DIVIDER 2
/* 480 ADC cycles, or 23 us. The internal channels need 10 us, and the divider is weak. */
#define LONGEST_SAMPLE 7u
/* The temperature sensor's start-up time, which covers the ADC's. */
#define START_US 10
#define ATTEMPTS 10000

/* Counts at 3.3 V, measured in the factory. */
#define FACTORY_SUPPLY_MV 3300
#define FACTORY_REFERENCE (*(const uint16_t *)0x1FFF7A2A)
#define FACTORY_AT_30_C (*(const uint16_t *)0x1FFF7A2C)
#define FACTORY_AT_110_C (*(const uint16_t *)0x1FFF7A2E)

void adc_start(void)
{
    pin_use_for_adc(PIN_SENSOR);
    pin_use_for_adc(PIN_BATTERY);
}

static bool convert(const enum channel *channels, uint16_t *counts, size_t count)
{
    vTaskSuspendAll();
    enable_clock(&RCC_APB2ENR, RCC_APB2ENR_ADC1EN);
    ADC_CCR = ADC_CCR_ADCPRE_4 | ADC_CCR_TSVREFE;
    ADC1_CR2 = ADC_CR2_ADON;
    /* A turn takes at least three cycles. */
    for (uint32_t turns = clock_hz() / 3000000 * START_US; turns > 0; turns--)
        __asm__ volatile("");
    bool answers = true;
    for (size_t i = 0; i < count && answers; i++) {
        *(channels[i] < 10 ? &ADC1_SMPR2 : &ADC1_SMPR1) = LONGEST_SAMPLE << 3 * (channels[i] % 10);
        ADC1_SQR3 = channels[i];
        ADC1_CR2 = ADC_CR2_ADON | ADC_CR2_SWSTART;
        answers = wait_for(&ADC1_SR, ADC_SR_EOC, ADC_SR_EOC, ATTEMPTS);
        counts[i] = (uint16_t)ADC1_DR;
    }
    ADC1_CR2 = 0;
    ADC_CCR = 0;
    RCC_APB2ENR &= ~RCC_APB2ENR_ADC1EN;
    xTaskResumeAll();
    return answers;
}

bool adc_read_sensor(uint16_t *counts)
{
    return convert(&(enum channel){CHANNEL_SENSOR}, counts, 1);
}

bool adc_read_health(uint32_t *battery_mv, int32_t *temperature_mc)
{
    static const enum channel channels[] = {CHANNEL_REFERENCE, CHANNEL_BATTERY,
                                            CHANNEL_TEMPERATURE};
    uint16_t counts[3];
    if (!convert(channels, counts, 3) || counts[0] == 0 || FACTORY_AT_110_C <= FACTORY_AT_30_C)
        return false;
    /* The reference turns counts at today's supply into counts at the factory's. */
    uint32_t battery = (uint32_t)counts[1] * FACTORY_REFERENCE / counts[0];
    int32_t temperature = (int32_t)counts[2] * FACTORY_REFERENCE / counts[0];
    *battery_mv = battery * FACTORY_SUPPLY_MV * BATTERY_DIVIDER / FULL_SCALE;
    *temperature_mc =
        30000 + (temperature - FACTORY_AT_30_C) * 80000 / (FACTORY_AT_110_C - FACTORY_AT_30_C);
    return true;
}
