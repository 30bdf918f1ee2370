// The driver and CUPTI, found at run time: the program may have brought its own CUPTI, and a
// machine with neither must still be able to load this library.
#ifndef HT_INJECT_HOST_CUDA_API_H
#define HT_INJECT_HOST_CUDA_API_H

#include <stdbool.h> // CUPTI 13.1 uses bool without it

#include <cuda.h>
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "base/error.h"

// clang-format off
#define HT_DRIVER_FUNCTIONS(X) \
    X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxRecordEvent) \
    X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDeviceGetUuid) X(cuDevicePrimaryCtxRelease) \
    X(cuDevicePrimaryCtxRetain) X(cuDriverGetVersion) X(cuEventCreate) X(cuEventQuery) \
    X(cuFuncGetAttribute) X(cuFuncGetModule) X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuFuncLoad) \
    X(cuFuncSetAttribute) X(cuGetErrorName) X(cuGraphChildGraphNodeGetGraph) X(cuGraphCreate) \
    X(cuGraphDestroy) X(cuGraphExecGetFlags) X(cuGraphExecKernelNodeSetParams) X(cuGraphGetNodes) \
    X(cuFuncSetCacheConfig) X(cuGraphLaunch) X(cuPointerGetAttribute) \
    X(cuGraphKernelNodeGetAttribute) X(cuGraphKernelNodeGetParams) X(cuGraphNodeGetDependencies_v2) \
    X(cuGraphNodeGetEnabled) X(cuGraphNodeGetType) X(cuGreenCtxGetDevResource) \
    X(cuKernelGetFunction) X(cuLaunchCooperativeKernel) X(cuLaunchKernel) X(cuLaunchKernelEx) \
    X(cuLibraryGetModule) X(cuMemAlloc) X(cuMemAllocHost) X(cuMemFree) \
    X(cuMemGetInfo) X(cuMemcpy2DAsync) X(cuMemcpyDtoDAsync) X(cuMemsetD8Async) \
    X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuModuleLoadData) X(cuModuleUnload) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuStreamCreate) X(cuStreamGetGreenCtx) \
    X(cuStreamIsCapturing) X(cuStreamQuery) X(cuStreamSynchronize) \
    X(cuDeviceGraphMemTrim) X(cuGraphMemAllocNodeGetParams) X(cuGraphUpload) X(cuStreamDestroy) \
    X(cuEventDestroy) X(cuEventRecord) X(cuGraphClone) X(cuGraphDestroyNode) X(cuGraphExecDestroy) \
    X(cuGraphInstantiateWithFlags) X(cuGraphNodeFindInClone) X(cuStreamWaitEvent) \
    X(cuThreadExchangeStreamCaptureMode)

#define HT_CUPTI_FUNCTIONS(X) \
    X(cuptiActivityDisable) X(cuptiActivityEnable) X(cuptiActivityFlushAll) \
    X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords) \
    X(cuptiActivityRegisterCallbacks) X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiEnableCallback) X(cuptiEnableDomain) X(cuptiGetGraphNodeId) X(cuptiGetResultString) \
    X(cuptiGetCallbackName) X(cuptiGetStreamIdEx) X(cuptiGetVersion) X(cuptiSubscribe)

// Without these there are no counters, and everything else works.
#define HT_COUNTER_FUNCTIONS(X) \
    X(cuptiDeviceGetChipName) X(cuptiProfilerGetCounterAvailability) \
    X(cuptiProfilerHostConfigAddMetrics) \
    X(cuptiProfilerHostEvaluateToGpuValues) X(cuptiProfilerHostGetConfigImage) \
    X(cuptiProfilerHostGetConfigImageSize) X(cuptiProfilerHostGetNumOfPasses) \
    X(cuptiProfilerHostInitialize) X(cuptiProfilerInitialize) \
    X(cuptiRangeProfilerCounterDataImageInitialize) X(cuptiRangeProfilerDecodeData) \
    X(cuptiRangeProfilerDisable) X(cuptiRangeProfilerEnable) \
    X(cuptiRangeProfilerGetCounterDataSize) X(cuptiRangeProfilerPopRange) \
    X(cuptiRangeProfilerPushRange) X(cuptiRangeProfilerSetConfig) X(cuptiRangeProfilerStart) \
    X(cuptiRangeProfilerStop)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`
#define HT_CUDA_API_POINTER(name) __typeof__(name) *name;

typedef struct ht_cuda_api_table {
    HT_DRIVER_FUNCTIONS(HT_CUDA_API_POINTER)
    HT_CUPTI_FUNCTIONS(HT_CUDA_API_POINTER)
    HT_COUNTER_FUNCTIONS(HT_CUDA_API_POINTER)
    void *driver_library, *cupti_library;
    bool has_counters;
} ht_cuda_api_table;

extern ht_cuda_api_table ht_cuda_api;

bool ht_cuda_api_load(ht_error *error);

// These log a failure, and keep its name for ht_cuda_api_failure.
bool ht_driver_succeeded(CUresult result, const char *function);
bool ht_cupti_succeeded(CUptiResult result, const char *function);
#define HT_CU(function, ...) ht_driver_succeeded(ht_cuda_api.function(__VA_ARGS__), #function)
#define HT_CUPTI(function, ...) ht_cupti_succeeded(ht_cuda_api.function(__VA_ARGS__), #function)

// This thread's last failure, such as "cuMemAlloc: CUDA_ERROR_OUT_OF_MEMORY".
const char *ht_cuda_api_failure(void);

// Set while this thread runs the library's code, whose driver calls are not the program's.
extern _Thread_local bool ht_in_tracer;

// Between these two, the thread's calls go to `context` and cannot invalidate a stream capture.
typedef struct ht_scope {
    CUstreamCaptureMode mode;
    bool pushed;
} ht_scope;
ht_scope ht_scope_enter(CUcontext context);
void ht_scope_leave(ht_scope scope);

#endif
