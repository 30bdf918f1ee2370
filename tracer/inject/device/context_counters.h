// The recent work in a context, which says whether a launch can have counters.
#ifndef HT_INJECT_DEVICE_CONTEXT_COUNTERS_H
#define HT_INJECT_DEVICE_CONTEXT_COUNTERS_H

#include <stdatomic.h>

#include "inject/host/cuda_api.h"

typedef struct ht_context_counters {
    struct ht_known_shape *last_launched; // NULL if other work came after it
    uint64_t new_work;        // calls that added some, since the program last waited for the GPU
    CUstream sole_stream;     // of that work, or NULL
    uint64_t last_mixed_work; // the number of the last call that left it without a sole stream
    atomic_bool is_reserved; // by a graph that runs in pieces: even copies are to wait for the lock
    atomic_bool has_device_graphs; // which kernels can launch
} ht_context_counters;

#endif
