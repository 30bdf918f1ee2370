// Gives a twin the settings that the program has made on its original.
#ifndef HT_INJECT_KERNELS_ATTRIBUTES_H
#define HT_INJECT_KERNELS_ATTRIBUTES_H

#include "inject/kernels/target.h"

// The driver has no way to ask for a cache preference, so these two follow the calls that set one.
// `context` is the current one, or NULL.
void ht_attributes_function_cache(ht_context *context, CUfunction function, CUfunc_cache cache);
void ht_attributes_kernel_cache(ht_context *context, CUkernel kernel, CUdevice device,
                                CUfunc_cache cache);

// With the context's lock, before each launch of the twin. `launched` is the program's handle.
bool ht_attributes_copy(ht_target *target, CUfunction launched);

#endif
