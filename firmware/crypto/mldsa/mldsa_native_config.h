/* The build sets the level and the RAM mode. A tuned back end goes in here, through
 * MLD_CONFIG_USE_NATIVE_BACKEND_ARITH; a tuned Keccak goes behind shake.h. */
#pragma once

#define MLD_CONFIG_NAMESPACE_PREFIX mldsa
#define MLD_CONFIG_FIPS202_CUSTOM_HEADER "mldsa_shake.h"
#define MLD_CONFIG_SERIAL_FIPS202_ONLY
#define MLD_CONFIG_NO_RANDOMIZED_API
