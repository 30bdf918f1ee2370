#include "inject/calls.h"

#include <string.h>

#include "inject/collect/worker.h"
#include "inject/ending.h"
#include "inject/graph/graph.h"
#include "inject/graph/graph_counters.h"
#include "inject/graph/graph_launch.h"
#include "inject/graph/node_ids.h"
#include "inject/host/host.h"
#include "inject/host/open_ranges.h"
#include "inject/host/stalls.h"
#include "inject/kernels/attributes.h"
#include "inject/kernels/twin_loading.h"
#include "inject/launch/blocking_calls.h"
#include "inject/launch/counters.h"
#include "inject/launch/launch.h"
#include "inject/launch/out_of_memory.h"
#include "inject/launch/timed_events.h"
#include "inject/shapes/gate.h"

enum {
    PER_THREAD = 1 << 8, // added to a variant: a NULL stream is the thread's own
};

typedef struct watched_call {
    void (*handle)(const CUpti_CallbackData *data, int variant);
    int variant;
} watched_call;

// Where a call that may load a module names it.
typedef enum module_source {
    FIRST_IS_MODULE_OUT,
    FIRST_IS_FUNCTION_OUT,
    FIRST_IS_LIBRARY_OUT,
    FIRST_IS_FUNCTION,
    SECOND_IS_FUNCTION,
    THIRD_IS_FUNCTION,
    SECOND_IS_LIBRARY,
    THIRD_IS_LIBRARY,
} module_source;

static bool is_entry(const CUpti_CallbackData *data) {
    return data->callbackSite == CUPTI_API_ENTER;
}

static bool succeeded(const CUpti_CallbackData *data) {
    return !is_entry(data) && *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS;
}

// For calls whose leading arguments are all pointers, or padded to that size.
static void *argument(const CUpti_CallbackData *data, int index) {
    return ((void *const *)data->functionParams)[index];
}

static void on_launch(const CUpti_CallbackData *data, int variant) {
    if (is_entry(data))
        ht_launch_enter(data, variant & ~PER_THREAD, variant & PER_THREAD);
    else
        ht_launch_exit(data, variant & ~PER_THREAD);
}

static void on_work(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    if (is_entry(data))
        ht_work_enter(data);
    else
        ht_work_end();
}

static void on_synchronise(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    if (succeeded(data))
        ht_synchronised(data);
}

static void on_event_create(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    const cuEventCreate_params *call = data->functionParams;
    if (succeeded(data))
        ht_timed_events_created(*call->phEvent, call->Flags);
}

static void on_event_record(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    ht_context *context = is_entry(data) ? ht_context_get(data->context) : NULL;
    if (context && !context->is_timing && ht_timed_events_has(argument(data, 0)))
        context->is_timing = true;
}

typedef enum copy_call {
    COPIES,
    COPIES_TO_HOST,
    COPIES_IN_STREAM,
} copy_call;

// Every one of these calls starts with a destination, a source and a size.
static void on_copy(const CUpti_CallbackData *data, int variant) {
    copy_call call = variant & ~PER_THREAD;
    ht_context *context = is_entry(data) ? ht_context_get(data->context) : NULL;
    CUstream stream = call == COPIES_IN_STREAM ? argument(data, 3) : NULL;
    if (context)
        ht_blocking_calls_copy(context, data->functionParams,
                               ht_explicit_stream(stream, variant & PER_THREAD),
                               call == COPIES_TO_HOST);
    if (call == COPIES_TO_HOST)
        on_synchronise(data, 0);
}

static void on_free(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    ht_context *context =
        is_entry(data) && argument(data, 0) ? ht_context_get(data->context) : NULL;
    if (context)
        ht_blocking_calls_free(context);
}

// The buffer pool comes before the program looks at the free memory, so what it sees stays true.
static void on_memory(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    ht_context_get(data->context);
}

static CUmodule module_of_function(CUfunction handle) {
    CUmodule module = NULL;
    HT_CU(cuFuncGetModule, &module, ht_function_of(handle));
    return module;
}

static CUmodule module_of_library(CUlibrary library) {
    CUmodule module = NULL;
    HT_CU(cuLibraryGetModule, &module, library);
    return module;
}

static CUmodule loaded_module(const CUpti_CallbackData *data, module_source source) {
    switch (source) {
    case FIRST_IS_MODULE_OUT: return *(CUmodule *)argument(data, 0);
    case FIRST_IS_FUNCTION_OUT: return module_of_function(*(CUfunction *)argument(data, 0));
    case FIRST_IS_LIBRARY_OUT: return module_of_library(*(CUlibrary *)argument(data, 0));
    case FIRST_IS_FUNCTION: return module_of_function(argument(data, 0));
    case SECOND_IS_FUNCTION: return module_of_function(argument(data, 1));
    case THIRD_IS_FUNCTION: return module_of_function(argument(data, 2));
    case SECOND_IS_LIBRARY: return module_of_library(argument(data, 1));
    case THIRD_IS_LIBRARY: return module_of_library(argument(data, 2));
    }
    return NULL;
}

static void on_load(const CUpti_CallbackData *data, int source) {
    if (is_entry(data))
        ht_images_call_begin();
    else if (succeeded(data) && ht_images_call_loaded() && data->context)
        ht_images_call_end(loaded_module(data, source));
    else
        ht_images_call_end(NULL);
}

static void on_function_cache(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    const cuFuncSetCacheConfig_params *call = data->functionParams;
    on_load(data, FIRST_IS_FUNCTION);
    if (succeeded(data))
        ht_attributes_function_cache(ht_context_get(data->context), call->hfunc, call->config);
}

static void on_kernel_cache(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    const cuKernelSetCacheConfig_params *call = data->functionParams;
    on_load(data, FIRST_IS_FUNCTION);
    if (succeeded(data))
        ht_attributes_kernel_cache(ht_context_get(data->context), call->kernel, call->dev,
                                   call->config);
}

static void on_unload(const CUpti_CallbackData *data, int is_module) {
    if (!is_entry(data))
        ht_images_forget_handles();
    else if (is_module)
        ht_images_remove_module(argument(data, 0));
}

static void on_begin_capture(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    if (is_entry(data)) {
        ht_context_get(data->context);
        ht_capture_begin();
    } else if (!succeeded(data)) {
        ht_capture_end();
    }
}

// The call can fail and still end the capture, or fail and leave it going.
static void on_end_capture(const CUpti_CallbackData *data, int variant) {
    static _Thread_local bool was_capturing;
    bool capturing =
        ht_stream_is_capturing(ht_explicit_stream(argument(data, 0), variant & PER_THREAD));
    if (is_entry(data))
        was_capturing = capturing;
    else if (was_capturing && !capturing)
        ht_capture_end();
}

static void on_graph_launch(const CUpti_CallbackData *data, int variant) {
    if (is_entry(data))
        ht_graph_launch_enter(data, variant & PER_THREAD);
    else
        ht_graph_launch_exit(data);
}

static void on_instantiate(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    if (is_entry(data))
        ht_node_ids_begin();
    else
        ht_graph_instantiated(ht_context_get(data->context),
                              succeeded(data) ? *(CUgraphExec *)argument(data, 0) : NULL,
                              argument(data, 1));
}

typedef enum graph_change {
    UPDATES_GRAPH,
    SETS_OLD_KERNEL,
    SETS_KERNEL,
    SETS_ANY_NODE,
    DESTROYS_NODE,
    DESTROYS_GRAPH,
} graph_change;

static void set_node(const CUpti_CallbackData *data, graph_change change) {
    // Each version of the description starts as the one before it does.
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    const CUgraphNodeParams *any = argument(data, 2);
    if (change == SETS_ANY_NODE && any->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    memcpy(&kernel, change == SETS_ANY_NODE ? &any->kernel : argument(data, 2),
           change == SETS_OLD_KERNEL ? sizeof(CUDA_KERNEL_NODE_PARAMS_v1) : sizeof kernel);
    ht_graph_node_updated(argument(data, 0), argument(data, 1), &kernel);
}

static void on_graph_change(const CUpti_CallbackData *data, int change) {
    // What is destroyed is forgotten first, before another thread can be given its address.
    if (is_entry(data) && change == DESTROYS_NODE)
        ht_graph_node_destroyed(argument(data, 0));
    else if (is_entry(data) && change == DESTROYS_GRAPH)
        ht_graph_destroyed(argument(data, 0));
    else if (is_entry(data) && change == UPDATES_GRAPH)
        ht_graph_updating(argument(data, 0), argument(data, 1));
    else if (succeeded(data) && change == UPDATES_GRAPH)
        ht_graph_updated(argument(data, 0), argument(data, 1));
    else if (succeeded(data) && change != DESTROYS_NODE && change != DESTROYS_GRAPH)
        set_node(data, change);
}

static void on_destroy_source(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    cuGraphDestroy_params *call = (cuGraphDestroy_params *)data->functionParams;
    if (is_entry(data))
        call->hGraph = ht_graph_source_destroying(call->hGraph);
}

static void on_profiler(const CUpti_CallbackData *data, int started) {
    if (!is_entry(data))
        return;
    HT_DEBUG("%s", data->functionName);
    ht_gate_profiler(started);
}

typedef enum closing_call {
    DESTROYS_CONTEXT,
    RESETS_DEVICE,
    RELEASES_DEVICE, // destroys the primary context only if this was its last user
} closing_call;

static void free_destroyed(void) {
    for (ht_context *context = ht_contexts(); context; context = context->next)
        if (context->destroyed) {
            pthread_mutex_lock(&context->lock);
            ht_twin_loading_forget(context);
            pthread_mutex_unlock(&context->lock);
        }
}

// By the resource callback it is too late: the driver then holds locks that the worker needs.
static void on_close(const CUpti_CallbackData *data, int call) {
    if (!is_entry(data)) {
        free_destroyed();
        return;
    }
    HT_DEBUG("%s", data->functionName);
    for (ht_context *context = ht_contexts(); context; context = context->next) {
        bool is_named = call == DESTROYS_CONTEXT
                            ? context->handle == argument(data, 0)
                            : (CUdevice)context->device == *(const CUdevice *)data->functionParams;
        if (is_named && !context->destroyed && context->flights)
            ht_worker_catch_up(call == RELEASES_DEVICE ? NULL : context);
    }
}

// Their records only point to their parents, and are made again when needed.
static void on_green_destroy(const CUpti_CallbackData *data, int variant) {
    (void)variant;
    for (ht_context *context = ht_contexts(); context && !is_entry(data); context = context->next)
        if (context->parent)
            context->destroyed = true;
}

#define CALL(name) [CUPTI_DRIVER_TRACE_CBID_##name]
#define BOTH(name, handle, variant)                                                                \
    [CUPTI_DRIVER_TRACE_CBID_##name] = {handle, variant},                                          \
    [CUPTI_DRIVER_TRACE_CBID_##name##_ptsz] = {handle, (variant) | PER_THREAD}

static const watched_call WATCHED[HT_DRIVER_CALLS] = {
    BOTH(cuLaunchKernel, on_launch, HT_CALL_PLAIN),
    BOTH(cuLaunchKernelEx, on_launch, HT_CALL_EXTENDED),
    BOTH(cuLaunchCooperativeKernel, on_launch, HT_CALL_COOPERATIVE),

    BOTH(cuLaunchHostFunc, on_work, 0),
    BOTH(cuStreamAddCallback, on_work, 0),
    BOTH(cuStreamWaitValue32_v2, on_work, 0),
    BOTH(cuStreamWaitValue64_v2, on_work, 0),
    BOTH(cuStreamBatchMemOp_v2, on_work, 0),
    BOTH(cuWaitExternalSemaphoresAsync, on_work, 0),

    BOTH(cuStreamSynchronize, on_synchronise, 0),
    CALL(cuCtxSynchronize) = {on_synchronise, 0},
#if CUDA_VERSION >= 13000
    CALL(cuCtxSynchronize_v2) = {on_synchronise, 0},
#endif
    CALL(cuEventSynchronize) = {on_synchronise, 0},
    CALL(cuEventCreate) = {on_event_create, 0},
    BOTH(cuEventRecord, on_event_record, 0),
    BOTH(cuEventRecordWithFlags, on_event_record, 0),

    CALL(cuMemcpyDtoH_v2) = {on_copy, COPIES_TO_HOST},
    CALL(cuMemcpyDtoH_v2_ptds) = {on_copy, COPIES_TO_HOST | PER_THREAD},
    CALL(cuMemcpyHtoD_v2) = {on_copy, COPIES},
    CALL(cuMemcpyHtoD_v2_ptds) = {on_copy, COPIES | PER_THREAD},
    CALL(cuMemcpy) = {on_copy, COPIES},
    CALL(cuMemcpy_ptds) = {on_copy, COPIES | PER_THREAD},
    BOTH(cuMemcpyDtoHAsync_v2, on_copy, COPIES_IN_STREAM),
    BOTH(cuMemcpyHtoDAsync_v2, on_copy, COPIES_IN_STREAM),
    BOTH(cuMemcpyAsync, on_copy, COPIES_IN_STREAM),
    CALL(cuMemFree_v2) = {on_free, 0},
    CALL(cuMemFreeHost) = {on_free, 0},

    CALL(cuMemGetInfo_v2) = {on_memory, 0},
    CALL(cuMemAlloc_v2) = {on_memory, 0},
    CALL(cuMemCreate) = {on_memory, 0},

    CALL(cuModuleLoad) = {on_load, FIRST_IS_MODULE_OUT},
    CALL(cuModuleLoadData) = {on_load, FIRST_IS_MODULE_OUT},
    CALL(cuModuleLoadDataEx) = {on_load, FIRST_IS_MODULE_OUT},
    CALL(cuModuleLoadFatBinary) = {on_load, FIRST_IS_MODULE_OUT},
    CALL(cuLibraryGetModule) = {on_load, FIRST_IS_MODULE_OUT},
    CALL(cuModuleGetFunction) = {on_load, FIRST_IS_FUNCTION_OUT},
    CALL(cuKernelGetFunction) = {on_load, FIRST_IS_FUNCTION_OUT},
    CALL(cuLibraryLoadData) = {on_load, FIRST_IS_LIBRARY_OUT},
    CALL(cuLibraryLoadFromFile) = {on_load, FIRST_IS_LIBRARY_OUT},
    CALL(cuFuncLoad) = {on_load, FIRST_IS_FUNCTION},
    CALL(cuFuncSetAttribute) = {on_load, FIRST_IS_FUNCTION},
    CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor) = {on_load, SECOND_IS_FUNCTION},
    CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) = {on_load, SECOND_IS_FUNCTION},
    CALL(cuOccupancyMaxActiveClusters) = {on_load, SECOND_IS_FUNCTION},
    CALL(cuFuncGetAttribute) = {on_load, THIRD_IS_FUNCTION},
    CALL(cuOccupancyMaxPotentialClusterSize) = {on_load, SECOND_IS_FUNCTION},
    CALL(cuKernelSetAttribute) = {on_load, SECOND_IS_FUNCTION}, // after two ints
    CALL(cuLibraryGetKernel) = {on_load, SECOND_IS_LIBRARY},
    CALL(cuLibraryGetGlobal) = {on_load, THIRD_IS_LIBRARY},
    CALL(cuFuncSetCacheConfig) = {on_function_cache, 0},
    CALL(cuKernelSetCacheConfig) = {on_kernel_cache, 0},
    CALL(cuModuleUnload) = {on_unload, true},
    CALL(cuLibraryUnload) = {on_unload, false},

    BOTH(cuStreamBeginCapture, on_begin_capture, 0),
    BOTH(cuStreamBeginCapture_v2, on_begin_capture, 0),
    BOTH(cuStreamBeginCaptureToGraph, on_begin_capture, 0),
    BOTH(cuStreamEndCapture, on_end_capture, 0),

    BOTH(cuGraphLaunch, on_graph_launch, 0),
    CALL(cuGraphInstantiate) = {on_instantiate, 0},
    CALL(cuGraphInstantiate_v2) = {on_instantiate, 0},
    CALL(cuGraphInstantiateWithFlags) = {on_instantiate, 0},
    BOTH(cuGraphInstantiateWithParams, on_instantiate, 0),
    CALL(cuGraphExecUpdate) = {on_graph_change, UPDATES_GRAPH},
    CALL(cuGraphExecUpdate_v2) = {on_graph_change, UPDATES_GRAPH},
    CALL(cuGraphExecKernelNodeSetParams) = {on_graph_change, SETS_OLD_KERNEL},
    CALL(cuGraphExecKernelNodeSetParams_v2) = {on_graph_change, SETS_KERNEL},
    CALL(cuGraphExecNodeSetParams) = {on_graph_change, SETS_ANY_NODE},
    CALL(cuGraphDestroyNode) = {on_graph_change, DESTROYS_NODE},
    CALL(cuGraphExecDestroy) = {on_graph_change, DESTROYS_GRAPH},
    CALL(cuGraphDestroy) = {on_destroy_source, 0},

    CALL(cuProfilerStart) = {on_profiler, true},
    CALL(cuProfilerStop) = {on_profiler, false},

    CALL(cuGreenCtxDestroy) = {on_green_destroy, 0},
    CALL(cuCtxDestroy) = {on_close, DESTROYS_CONTEXT},
    CALL(cuCtxDestroy_v2) = {on_close, DESTROYS_CONTEXT},
    CALL(cuDevicePrimaryCtxReset) = {on_close, RESETS_DEVICE},
    CALL(cuDevicePrimaryCtxReset_v2) = {on_close, RESETS_DEVICE},
    CALL(cuDevicePrimaryCtxRelease) = {on_close, RELEASES_DEVICE},
    CALL(cuDevicePrimaryCtxRelease_v2) = {on_close, RELEASES_DEVICE},
};

static bool is_watched[HT_DRIVER_CALLS], changes_graph[HT_DRIVER_CALLS];

static bool starts_with(const char *name, const char *start) {
    return !strncmp(name, start, strlen(start));
}

// There are over a hundred of these. They matter only because counters must not take them in.
static bool moves_data(const char *name) {
    return starts_with(name, "cuMemcpy") || starts_with(name, "cuMemset") ||
           starts_with(name, "cuMemPrefetch");
}

// By name, so that one which a later driver adds is not missed. Each starts with the graph.
static bool sets_executable_graph(const char *name) {
    return starts_with(name, "cuGraphExecUpdate") || starts_with(name, "cuGraphNodeSetEnabled") ||
           (starts_with(name, "cuGraphExec") && strstr(name, "Set"));
}

void ht_calls_choose(void) {
    bool counts = ht_options()->metrics != HT_METRICS_OFF;
    for (CUpti_CallbackId id = 0; id < HT_DRIVER_CALLS; id++) {
        const char *name = NULL;
        ht_cuda_api.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
        changes_graph[id] = name && sets_executable_graph(name);
        is_watched[id] = WATCHED[id].handle || ht_out_of_memory_watches(id) || changes_graph[id] ||
                         (counts && name && moves_data(name));
    }
}

bool ht_calls_are_watching(CUpti_CallbackId id) {
    return id < HT_DRIVER_CALLS && is_watched[id];
}

void ht_calls_handle(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    if (ht_in_tracer || !ht_calls_are_watching(id))
        return;
    const watched_call *call = &WATCHED[id];
    // The exit of a swapped call must still put it back when the process has begun to end.
    bool swaps = call->handle == on_launch || call->handle == on_graph_launch;
    if (!ht_worker_is_running() && (is_entry(data) || !swaps))
        return;
    ht_in_tracer = true;
    if (is_entry(data))
        ht_open_ranges_note_call(data->correlationId);
    bool is_work = call->handle != on_synchronise && call->handle != on_event_create &&
                   call->handle != on_event_record;
    if (is_entry(data) && is_work)
        ht_counters_before_call(data->context);
    if (is_entry(data) && changes_graph[id])
        ht_graph_counters_changed(argument(data, 0));
    // A handler is to see the call's last result, but a swapped call must be put back first.
    if (!is_entry(data) && !swaps)
        ht_out_of_memory_recover(id, data);
    if (call->handle)
        call->handle(data, call->variant);
    if (!is_entry(data) && swaps)
        ht_out_of_memory_recover(id, data);
    if (ht_contexts())
        ht_ending_watch_late();
    ht_stall_end();
    ht_in_tracer = false;
}
