/* ADC1, which is on only while it converts. Each call returns false if it does not answer. */
#pragma once

#include "board.h"

void adc_start(void);
bool adc_read_sensor(uint16_t *counts);
bool adc_read_health(uint32_t *battery_mv, int32_t *temperature_mc);
