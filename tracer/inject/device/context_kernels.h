// A context's targets, and the loading of their twins.
#ifndef HT_INJECT_DEVICE_CONTEXT_KERNELS_H
#define HT_INJECT_DEVICE_CONTEXT_KERNELS_H

#include "base/map.h"

typedef struct ht_context_kernels {
    struct ht_target *targets;
    ht_map sets_by_code;
    ht_map sets_by_handle, targets_by_handle; // the second has only kernels with a pipeline
    uint64_t image_epoch;
    uint32_t patching;         // orders that are out
    uint64_t patches_seen;     // of the process's, when those were last looked at
    uint64_t patched_since_ns; // when some twin became ready to be loaded, or 0
    // A stretch runs from one synchronisation to the next. It loops once the program has gone back
    // to a kernel with a pipeline after launching another.
    uint64_t stretch, looping_stretches;
    bool is_looping;
    const struct ht_target *last_target;
    uint32_t failed_waits; // for quiet
    uint64_t launches_until_wait;
} ht_context_kernels;

#endif
