// A context's targets, and the loading of their twins.
#ifndef HT_INJECT_DEVICE_CONTEXT_KERNELS_H
#define HT_INJECT_DEVICE_CONTEXT_KERNELS_H

#include "base/map.h"

typedef struct ht_context_kernels {
    struct ht_target *targets;
    ht_map targets_by_handle;
    uint64_t image_epoch;
    bool twins_wanted;
    uint32_t failed_waits; // for quiet
    uint64_t launches_until_wait;
} ht_context_kernels;

#endif
