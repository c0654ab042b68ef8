/* The bench's console. Call plain_console_start first. */
#pragma once

#include <stdint.h>

void print_text(const char *text);
void print_decimal(const char *label, uint64_t value);
void print_hex(const char *label, uint64_t value, unsigned digits);
