/* report.h on the console's USART. A line leaves while the code that wrote it carries on. */
#pragma once

#include "serial.h"

void console_start(uint32_t baud, enum uart_mode mode);
/* Returns once every line has left. */
void console_flush(void);
