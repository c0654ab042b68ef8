/* The network task's loop: do what is due, then sleep as deeply as the duty cycle allows. */
#pragma once

_Noreturn void network_run(void);
