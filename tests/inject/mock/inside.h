// What the mock's own files share.
#ifndef HT_TESTS_MOCK_INSIDE_H
#define HT_TESTS_MOCK_INSIDE_H

#include "mock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "twin/device_buffer.h"

#define MOCK_REQUIRE(condition, message)                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "mock driver: %s\n", message), abort()))

// Wraps a driver call in CUPTI's callbacks. `body` reads the arguments back from `p`.
#define MOCK_CALL(name, body, ...)                                                                 \
    name##_params p = {__VA_ARGS__};                                                               \
    mock_call call = {.id = CUPTI_DRIVER_TRACE_CBID_##name, .data.functionName = #name};           \
    mock_enter(&call, &p);                                                                         \
    return mock_exit(&call, body)

typedef struct mock_call {
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    CUresult result;
} mock_call;

struct CUmod_st {
    mock_code code;
    uint32_t id;
    int variable, constant;
    bool announced;
};

struct CUfunc_st {
    bool is_kernel; // a CUkernel, whose function is the next one
    CUmodule module;
    const char *name;
    int attributes[MOCK_NEWER_ATTRIBUTE + 1];
    CUfunc_cache cache;
};

struct CUstream_st {
    uint32_t id;
    atomic_int queued;
    CUgraph capture;
};

// A kernel with its arguments, or with no function a copy of one int.
typedef struct mock_work {
    CUfunction function;
    uint32_t ctas, threads, shared_bytes;
    mock_job *job;
    int steps;
    ht_probe_args probes;
    int *to, *from;
    uint64_t node_id;
    // As in the real driver, a graph update's cluster size takes effect only in a node that was
    // set.
    uint32_t cluster, updated_cluster;
    bool was_set;
    size_t allocates; // if not 0, this is a graph's allocation
} mock_work;

#define MOCK_SMS (mock_quirk("many-sms") ? 32 : 4)

extern CUcontext mock_context;
extern atomic_int mock_captures;
extern atomic_int mock_traffic; // how many kernels, memsets and copies of records there have been
extern atomic_bool mock_faulted;

void mock_enter(mock_call *call, const void *parameters);
CUresult mock_exit(mock_call *call, CUresult result);
void mock_resource(CUpti_CallbackId id, void *descriptor);
uint32_t mock_correlation(void);
uint64_t mock_timestamp(void);
void mock_record(const mock_work *work, uint32_t stream, uint32_t correlation, uint64_t start);

CUresult mock_allocate(CUdeviceptr *address, size_t size);
CUresult mock_allocate_for_graph(size_t size);
CUstream mock_stream(CUstream handle);
void mock_enqueue(CUstream stream, const mock_work *work);
bool mock_is_idle(void);
// For a call that waits for the whole GPU.
void mock_drain(void);

CUresult mock_read_arguments(mock_work *work, void **parameters, void **extra);
void mock_capture(CUgraph graph, const mock_work *work);

#endif
