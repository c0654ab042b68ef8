#include "randombytes.h"

struct shake *pqclean_random_stream;
