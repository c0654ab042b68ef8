/* The root and the node's own certificate. Renewals follow the provisioning record in its sector,
 * which the node never erases, so a power cut leaves the newest whole one. */
#pragma once

#include "handshake.h"
#include "keys.h"

/* Returns false if the settings hold no usable root, or a certificate for another key. */
bool credentials_load(struct handshake_policy *policy, const struct key_set *keys);
bool credentials_store_renewal(struct span certificate);
