// The directory of patched kernels. It holds code that will run, so it must be the user's alone.
#ifndef HT_CLI_CACHE_H
#define HT_CLI_CACHE_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

enum {
    HT_CACHE_BYTES = 1 << 30,
};

// Creates it if need be, and returns its absolute path.
const char *ht_cache_directory(ht_arena *arena, ht_error *error);
// Deletes the oldest entries until the rest fit.
void ht_cache_trim(const char *directory, uint64_t limit);

#endif
