// What follows from who made a kernel, and from which card it ran on.
#ifndef HT_FORMAT_MAKERS_H
#define HT_FORMAT_MAKERS_H

#include "format/records.h"

typedef enum ht_language {
    HT_LANGUAGE_UNKNOWN, // it has no line information, and no vendor's library launched it
    HT_LANGUAGE_CUDA,
    HT_LANGUAGE_CUTLASS, // its WGMMAs are issued by a CUTLASS collective
    HT_LANGUAGE_TRITON,
    HT_LANGUAGE_GLUON,
    HT_LANGUAGE_PYTHON, // another language that is written in Python
    HT_LANGUAGE_CLOSED_LIBRARY,
} ht_language;

// From its source files and from who launched it, never from its name.
ht_language ht_language_of(const ht_kernel *kernel, const ht_launch *launch);

enum {
    HT_FULL_TENSOR_RATE = 4096, // at which a site's tensor_cycles are counted
};

// Dense bf16 FLOP a cycle an SM.
uint32_t ht_device_tensor_rate(const ht_device *device);

#endif
