// The places in a loop where storing records delays nothing that others wait for.
#ifndef HT_PATCH_WINDOWS_H
#define HT_PATCH_WINDOWS_H

#include "patch/loops.h"
#include "patch/probe.h"

typedef struct ht_window_place {
    ht_point point;
    uint32_t site; // that it comes after or, on an edge, before
} ht_window_place;

typedef struct ht_windows {
    ht_window_place *items;
    uint32_t count;
} ht_windows;

// All the lanes that run a loop pass each of its windows together.
ht_windows ht_windows_find(const ht_program *program, const ht_places *places,
                           const ht_loops *loops, ht_arena *arena);

#endif
