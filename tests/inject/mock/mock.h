// A mock of the driver and of CUPTI, in one library, for testing the injected library with no GPU.
// It aborts wherever the real ones would deadlock, break a capture or compute a wrong result.
#ifndef HT_TESTS_MOCK_H
#define HT_TESTS_MOCK_H

#pragma GCC visibility push(default)
#include "inject/host/cuda_api.h"

#include <stdatomic.h>

enum {
    MOCK_NEWER_ATTRIBUTE = CU_FUNC_ATTRIBUTE_MAX, // of a function, as a later driver may have
};

// What cuModuleLoadData takes. The mock patcher writes one as the twin's cubin.
typedef struct mock_code {
    uint64_t hash;     // of the real cubin
    uint64_t variable; // in a twin, where the original's "variable" is
    bool is_twin;
    const void *cubin;
    size_t size;
} mock_code;

// Every kernel's first argument points to one. Its second is how many records each warp writes.
typedef struct mock_job {
    CUmodule module; // the kernel checks that it has this module's code and data
    int constant;    // and this value in its module's "constant"
    atomic_int *raises, *awaits;
    int milliseconds;
    size_t stack_bytes; // of device memory, which its launch allocates
    bool faults, traps; // as it starts; in place of its end
    bool keeps_writing; // records, for as long as it runs
    atomic_int runs, twin_runs;
    int cache, newer_attribute, cluster; // of its last run
} mock_job;

// Whether MOCK_QUIRK names this way of being another machine or driver.
bool mock_quirk(const char *name);
// One that a later CUPTI may add, and that the tracer cannot know.
CUptiResult mock_cupti_later_function(CUpti_SubscriberHandle subscriber);
bool mock_records_kernels(void);
bool mock_holds_counters(void);
bool mock_graph_is_destroyed(CUgraph graph);
#pragma GCC visibility pop

#endif
