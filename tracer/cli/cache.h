// The directory of patched kernels. It holds code that will run, so it must be the user's alone.
#ifndef HT_CLI_CACHE_H
#define HT_CLI_CACHE_H

#include "base/arena.h"
#include "base/error.h"

// Creates it if need be, and returns its absolute path.
const char *ht_cache_directory(ht_arena *arena, ht_error *error);

#endif
