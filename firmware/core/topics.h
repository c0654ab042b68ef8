/* Topics have the form device/{id}/{channel}/..., which names the sender and the class. */
#pragma once

#include "algorithms.h"

#define MAX_TOPIC_BYTES 128
#define MAX_DEVICE_BYTES 32
#define KEY_TOPIC_SUFFIX "critical/key"

bool topic_matches(const char *filter, struct span topic);
/* Splits off the device, and what follows its slash. Returns false if the topic names none. */
bool topic_split(struct span topic, struct span *device, struct span *suffix);
/* Returns the class of the first filter that matches. An unknown topic is critical. */
enum criticality topic_criticality(struct span topic);
