// Kernel names for people. Safe inside the user's program. Each result lives in `arena` or is the
// symbol itself, which is also what comes back when it is not mangled or memory runs out.
#ifndef HT_FORMAT_NAMES_H
#define HT_FORMAT_NAMES_H

#include "base/arena.h"

enum {
    HT_SHORT_NAME_BYTES = 72,
};

// The whole C++ name, with its parameters. It can run to many kilobytes.
const char *ht_name_demangle(const char *symbol, ht_arena *arena);

// At most HT_SHORT_NAME_BYTES long: "gemm<128, 256>", "device_kernel<GemmUniversal<...>>".
const char *ht_name_short(const char *symbol, ht_arena *arena);

// Short names for a list. Different symbols that would share one get a word that tells them apart:
// "device_kernel<GemmUniversal<...>> [KernelTmaWarpSpecializedPingpong]".
void ht_names_short(const char *const *symbols, size_t count, ht_arena *arena, const char **names);

#endif
