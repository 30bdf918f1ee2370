// What the library keeps for one CUDA context, and when it is safe to do things there.
//
// Loading a module or allocating may wait for all of a context's work, and that work may be
// waiting for a launch that the program has yet to make. So those happen only while the context is
// quiet: nothing in flight, no call under way that adds work, and no capture. Every such call
// starts by taking the context's lock, so whoever holds the lock keeps a quiet context quiet.
#ifndef HT_INJECT_DEVICE_CONTEXT_H
#define HT_INJECT_DEVICE_CONTEXT_H

#include "format/records.h"
#include "inject/device/context_blocking.h"
#include "inject/device/context_counters.h"
#include "inject/device/context_kernels.h"
#include "inject/device/context_memory.h"
#include "inject/device/context_watchdog.h"

// Never freed, so a pointer to one stays good after the program destroys the context.
typedef struct ht_context {
    struct ht_context *next;
    CUcontext handle;
    struct ht_context *parent; // of a green context, which shares the parent's modules and memory
    uint32_t device, sm_count;
    bool is_hopper, is_under_mps;
    atomic_bool closing, destroyed;
    atomic_bool is_timing;  // the program has recorded a timed event since it last waited
    atomic_uint open_calls; // that add work
    atomic_uint flights;    // traced launches not yet read back

    ht_context_memory memory; // changes only under the lock, and while there are no flights
    ht_context_blocking blocking;
    ht_context_watchdog watchdog;

    pthread_mutex_t lock; // guards the rest, and the context's targets
    CUevent all_work;
    ht_context_kernels kernels;
    ht_context_counters counters;
} ht_context;

// For the thread's current context. The first call allocates the buffer pool, so it must come
// before the context's first launch. NULL where nothing can be traced.
ht_context *ht_context_get(CUcontext current);
// One that is known already, or NULL. Never calls the driver.
ht_context *ht_context_find(CUcontext handle);
ht_context *ht_contexts(void);
// Posts them again, for a new part.
void ht_contexts_describe_devices(void);

// With the lock held and the context quiet. Does nothing if the buffer pool is there.
bool ht_context_allocate(ht_context *context);

// Waits until the worker has read every traced launch.
bool ht_context_wait_read(const ht_context *context, uint64_t patience_ns);

// With the lock held. Waits a bounded time for the context to become quiet: long for `stream`,
// whose work the next launch would follow anyway, and briefly for the rest.
bool ht_context_wait_quiet(ht_context *context, CUstream stream);
bool ht_context_wait_idle(ht_context *context, uint64_t patience_ns);
bool ht_context_is_quiet(ht_context *context);
// Whether it surely has work in flight.
bool ht_context_is_busy(ht_context *context);

bool ht_stream_is_own(uint32_t stream_id);
bool ht_stream_is_green(CUstream stream);
uint32_t ht_stream_sm_count(const ht_context *context, CUstream stream);

// Captures are counted over the whole process.
void ht_capture_begin(void);
void ht_capture_end(void);
bool ht_capture_is_under_way(void);
bool ht_stream_is_capturing(CUstream stream);

#endif
