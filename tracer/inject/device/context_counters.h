// The recent work in a context, which says whether a launch can have counters.
#ifndef HT_INJECT_DEVICE_CONTEXT_COUNTERS_H
#define HT_INJECT_DEVICE_CONTEXT_COUNTERS_H

#include "inject/host/cuda_api.h"

typedef struct ht_context_counters {
    struct ht_target *last_launched; // NULL if other work came after it
    bool has_new_work;               // since the program last waited for the GPU
    CUstream sole_stream;            // of that work, or NULL
} ht_context_counters;

#endif
