/* Takes letters from the outbox to the broker, one at a time. */
#pragma once

#include "bytes.h"

/* Signs the next letter that can be signed, unless that is done. Returns whether one is ready. */
bool publisher_prepare(void);
/* Sends that letter on the open session. Returns whether it was delivered. */
bool publisher_send(void);

/* For the session: the broker has the QoS 2 message in flight, or has lost the session. */
void publisher_note_received(void);
void publisher_note_new_session(void);
