/* PQClean draws randomness with no argument, so it comes from a stream that the caller seeds. */
#pragma once

#include "shake.h"

extern struct shake *pqclean_random_stream;

#define randombytes(output, length) shake_squeeze(pqclean_random_stream, output, length)
