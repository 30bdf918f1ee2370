#include "base/hash.h"

// Compiled in, so that nothing clashes with a copy in the user's program.
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t ht_hash(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
