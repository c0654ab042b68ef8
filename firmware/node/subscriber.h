#pragma once

#include "bytes.h"

/* Judges a message and acts on it. Returns false if it cannot be judged now. */
bool subscriber_deliver(struct span topic, struct span data);
