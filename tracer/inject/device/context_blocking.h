// What the worker tells a context's blocking calls about its unread launches.
#ifndef HT_INJECT_DEVICE_CONTEXT_BLOCKING_H
#define HT_INJECT_DEVICE_CONTEXT_BLOCKING_H

#include "inject/host/cuda_api.h"

#include <stdatomic.h>

typedef struct ht_context_blocking {
    // The oldest unread launch's number among the calls that add work, and its stream, which is
    // only compared.
    _Atomic uint64_t work_count, oldest_work;
    _Atomic CUstream oldest_stream;
    _Atomic uint64_t seen_running_ns;
    atomic_bool waited_in_vain; // since a launch was last read
} ht_context_blocking;

#endif
