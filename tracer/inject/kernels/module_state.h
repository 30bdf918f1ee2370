// Makes a twin see the variables of the original's module. All of these need the context's lock.
#ifndef HT_INJECT_KERNELS_MODULE_STATE_H
#define HT_INJECT_KERNELS_MODULE_STATE_H

#include "inject/kernels/target.h"

// Before the twin is loaded: writes the original's addresses into its cubin, or refuses it.
bool ht_module_state_bind(ht_target *target);
// Once it is loaded: finds the __constant__ data of both.
bool ht_module_state_locate(ht_target *target);
// Before a launch that is counted among the target's flights: copies that data in its stream. On
// false the target says why not.
bool ht_module_state_refresh(ht_target *target, CUstream stream, uint32_t stream_id);

#endif
