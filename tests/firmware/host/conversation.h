#pragma once

#include "transport.h"

/* Opens a session, sends a message, takes what comes, and closes. Each step is reported. */
void converse(const struct transport *transport);
/* The same through the modem's driver, from its reset to its deep sleep. */
void converse_through_modem(void);
