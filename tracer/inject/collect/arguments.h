// What a traced launch's arguments say about the memory that it uses, and who made the launch.
// It is all read on the host, and costs the kernel nothing.
#ifndef HT_INJECT_COLLECT_ARGUMENTS_H
#define HT_INJECT_COLLECT_ARGUMENTS_H

#include <limits.h>

#include "format/limits.h"
#include "inject/kernels/target.h"

// Holds what an ht_launch points to.
typedef struct ht_arguments {
    ht_tensor tensors[HT_LIMIT_TENSORS];
    ht_size_argument sizes[HT_LIMIT_TENSORS];
    char library[NAME_MAX + 1];
} ht_arguments;

// Called inside the program's own call, with its context current. The request must be whole.
void ht_arguments_read(ht_arguments *store, const ht_target *target, const ht_request *request,
                       ht_launch *launch);

#endif
