/* All that SPHINCS+ takes from PQClean's header of this name, which needs glibc. */
#pragma once

#define PQCLEAN_VLA(type, name, length) type name[length]
