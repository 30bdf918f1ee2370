// No call of the program's may fail for want of the memory that a buffer pool holds. When one does,
// the pool is freed and the call is made again; a new pool then makes do with what is left.
#ifndef HT_INJECT_LAUNCH_OUT_OF_MEMORY_H
#define HT_INJECT_LAUNCH_OUT_OF_MEMORY_H

#include "inject/device/context.h"

// Whether the call is one that can take device memory.
bool ht_out_of_memory_watches(CUpti_CallbackId id);

// At the exit of any call, with its arguments as the program gave them. May change its result.
void ht_out_of_memory_recover(CUpti_CallbackId id, const CUpti_CallbackData *data);

// With the context's lock, before a call that takes up to `bytes` and had better not fail first.
// Frees the pool if they may not fit beside it.
void ht_out_of_memory_make_room(ht_context *context, uint64_t bytes);

// With the context's lock. Makes the new pool if one is due and the context is quiet.
void ht_out_of_memory_renew_pool(ht_context *context);

#endif
