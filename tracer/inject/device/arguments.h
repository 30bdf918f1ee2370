// What a launch's arguments say about the memory that it uses, and who made the launch. It is all
// read on the host, inside the program's own call, with its context current. Requests must be
// whole.
#ifndef HT_INJECT_DEVICE_ARGUMENTS_H
#define HT_INJECT_DEVICE_ARGUMENTS_H

#include <limits.h>

#include "format/limits.h"
#include "inject/device/request.h"

// Holds what an ht_launch points to.
typedef struct ht_arguments {
    ht_tensor tensors[HT_LIMIT_TENSORS];
    ht_size_argument sizes[HT_LIMIT_TENSORS];
} ht_arguments;

void ht_arguments_read(ht_arguments *store, const ht_signature *signature, const ht_kernel *kernel,
                       const ht_request *request, ht_launch *launch);

// Returns how many. With no `kernel` to say which are maps, they are told by their looks if the
// code `uses_maps`.
uint32_t ht_arguments_tensors(const ht_signature *signature, const ht_request *request,
                              const ht_kernel *kernel, bool uses_maps,
                              ht_tensor tensors[HT_LIMIT_TENSORS]);
// From its parameter and words, and its allocation if that is known.
bool ht_looks_like_map(ht_tensor tensor);
// The file whose code made the launch, or "".
void ht_arguments_library(char name[NAME_MAX + 1]);

#endif
