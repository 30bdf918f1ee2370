#include "inject/host/cuda_api.h"

#include <dlfcn.h>
#include <stdio.h>

#include "inject/host/host.h"

ht_cuda_api_table ht_cuda_api;
_Thread_local bool ht_in_tracer;
static _Thread_local char last_failure[160];

static void *find(void *library, const char *name, const char **missing) {
    void *function = dlsym(library, name);
    if (!function)
        *missing = name;
    return function;
}

// cuda.h renames many functions to their current version, so the name is expanded first.
#define QUOTE(name) #name
#define FIND(name) ht_cuda_api.name = find(library, QUOTE(name), &missing);

static bool load_driver(ht_error *error) {
    void *library = ht_cuda_api.driver_library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return HT_FAIL(error, "cannot load the NVIDIA driver's libcuda.so.1: %s", dlerror());
    const char *missing = NULL;
    HT_DRIVER_FUNCTIONS(FIND)
    return !missing ||
           HT_FAIL(error, "the NVIDIA driver has no %s. Install one for CUDA 12.6 or later",
                   missing);
}

// Two copies of CUPTI cannot work in one process, so one that is loaded already comes first.
static void *open_cupti(void) {
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so"};
    void *library = NULL;
    for (size_t i = 0; !library && i < HT_COUNT(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
    if (!library && ht_options()->cupti)
        return dlopen(ht_options()->cupti, RTLD_LAZY);
    for (size_t i = 0; !library && i < HT_COUNT(names); i++)
        library = dlopen(names[i], RTLD_LAZY);
    return library;
}

static bool load_cupti(ht_error *error) {
    void *library = ht_cuda_api.cupti_library = open_cupti();
    if (!library)
        return HT_FAIL(error,
                       "cannot load CUPTI (%s). It is part of the CUDA Toolkit; "
                       "`hopper-trace doctor` says where it was looked for",
                       dlerror());
    const char *missing = NULL;
    HT_CUPTI_FUNCTIONS(FIND)
    if (missing)
        return HT_FAIL(error, "CUPTI has no %s. Use that of CUDA 12.6 or later", missing);
    HT_COUNTER_FUNCTIONS(FIND)
    ht_cuda_api.has_counters = !missing;
    Dl_info found;
    if (dladdr((void *)ht_cuda_api.cuptiSubscribe, &found))
        HT_DEBUG("CUPTI is %s", found.dli_fname);
    return true;
}

bool ht_cuda_api_load(ht_error *error) {
    bool loaded = load_driver(error) && load_cupti(error);
    dlerror(); // the program must not find our misses there
    return loaded;
}

static bool fail(const char *function, const char *name, int code) {
    if (name)
        snprintf(last_failure, sizeof last_failure, "%s: %s", function, name);
    else
        snprintf(last_failure, sizeof last_failure, "%s: error %d", function, code);
    HT_DEBUG("failed: %s", last_failure);
    return false;
}

bool ht_driver_succeeded(CUresult result, const char *function) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    ht_cuda_api.cuGetErrorName(result, &name);
    return fail(function, name, result);
}

bool ht_cupti_succeeded(CUptiResult result, const char *function) {
    if (result == CUPTI_SUCCESS)
        return true;
    const char *name = NULL;
    ht_cuda_api.cuptiGetResultString(result, &name);
    return fail(function, name, result);
}

const char *ht_cuda_api_failure(void) {
    return last_failure;
}

ht_scope ht_scope_enter(CUcontext context) {
    ht_scope scope = {.mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    HT_CU(cuThreadExchangeStreamCaptureMode, &scope.mode);
    scope.pushed = context && HT_CU(cuCtxPushCurrent, context);
    return scope;
}

void ht_scope_leave(ht_scope scope) {
    CUcontext popped;
    if (scope.pushed)
        HT_CU(cuCtxPopCurrent, &popped);
    HT_CU(cuThreadExchangeStreamCaptureMode, &scope.mode);
}
