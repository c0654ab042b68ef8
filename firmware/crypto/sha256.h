#pragma once

#include <stddef.h>
#include <stdint.h>

#define SHA256_BYTES 32

void sha256_digest(uint8_t digest[SHA256_BYTES], const uint8_t *input, size_t length);
