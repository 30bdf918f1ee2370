// Gets kernels' twins, from the cache or from hopper-trace-patch. No driver calls.
#ifndef HT_INJECT_KERNELS_PATCHER_H
#define HT_INJECT_KERNELS_PATCHER_H

#include "inject/host/options.h"
#include "inject/kernels/images.h"
#include "twin/marks.h"
#include "twin/twin.h"

typedef struct ht_twin_order {
    const ht_image *image;
    const char *name;
    ht_detail detail;
    ht_marks marks;
    const ht_inject_options *options;
    // The result. The caller frees the arena, which holds the twin.
    atomic_bool is_done;
    bool succeeded;
    ht_arena arena;
    ht_twin twin;
    ht_error error;
} ht_twin_order;

// Works on it in the background. It must stay in place until it is done.
void ht_patcher_start(ht_twin_order *order);
// How many orders are patched side by side.
size_t ht_patcher_width(void);
// How many have been done so far.
uint64_t ht_patcher_done_count(void);
bool ht_patcher_is_busy(void);
// As the process ends: removes the files of those under way.
void ht_patcher_abandon(void);

#endif
