/* What the node needs of FreeRTOS beyond os.h. */
#pragma once

#include "board.h"

enum priority {
    PRIORITY_NETWORK = 1,
    PRIORITY_SAMPLER
};

void rtos_start_heap(void);
/* At a priority from which the handler may call FreeRTOS. */
void rtos_enable_interrupt(enum irq irq);
/* Stop mode stops the USARTs, so it is for when the modem has nothing to say. */
void rtos_allow_stop(bool is_allowed);
