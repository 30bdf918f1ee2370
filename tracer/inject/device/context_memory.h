// A context's buffer pool, and what the worker reads it with.
#ifndef HT_INJECT_DEVICE_CONTEXT_MEMORY_H
#define HT_INJECT_DEVICE_CONTEXT_MEMORY_H

#include "inject/device/buffer_pool.h"
#include "inject/host/cuda_api.h"

enum {
    HT_STAGING_BYTES = HT_MAX_RING_BYTES,
};

typedef struct ht_context_memory {
    ht_buffer_pool pool;
    bool has_first_launch; // of some shape, since the program last synchronised
    bool is_lent;          // the pool went to the program, and a smaller one is to be made
    CUstream stream;       // ours, for reading and zeroing the buffer pool
    _Atomic uint32_t stream_id;
    uint8_t *staging, *zeros; // pinned, HT_STAGING_BYTES each
} ht_context_memory;

#endif
