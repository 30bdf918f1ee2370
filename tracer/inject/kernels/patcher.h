// Gets kernels' twins, from the cache or from hopper-trace-patch. No driver calls.
#ifndef HT_INJECT_KERNELS_PATCHER_H
#define HT_INJECT_KERNELS_PATCHER_H

#include "inject/kernels/images.h"
#include "twin/twin.h"

enum {
    HT_MAX_PATCH_JOBS = 8,
};

typedef struct ht_twin_order {
    const ht_image *image;
    const char *name;
    // The result. The caller frees the arena, which holds the twin.
    bool succeeded;
    ht_arena arena;
    ht_twin twin;
    ht_error error;
} ht_twin_order;

// Runs up to HT_MAX_PATCH_JOBS side by side, and waits for them.
void ht_patcher_run(ht_twin_order *jobs, size_t count);

#endif
