#include "inject/launch/out_of_memory.h"

#include <dlfcn.h>
#include <string.h>

#include "inject/host/host.h"
#include "inject/host/output.h"

// Freeing waits for the GPU, which may be waiting for the program.
static const uint64_t PATIENCE = 5 * HT_SECOND;
// The driver takes memory for graphs in large blocks.
static const uint64_t ROUNDING_BYTES = 256 << 20;

// Each call, with its arguments from `p`. Those under BOTH have a per-thread form too. Besides the
// allocations: a module brings its variables, a launch may load one or grow the threads' stacks,
// and a graph's allocations are made when it is uploaded or launched.
// clang-format off
#define GRID p->gridDimX, p->gridDimY, p->gridDimZ, p->blockDimX, p->blockDimY, p->blockDimZ
#define LIBRARY_OPTIONS p->jitOptions, p->jitOptionsValues, p->numJitOptions, p->libraryOptions, \
    p->libraryOptionValues, p->numLibraryOptions
#define CALLS(ONE, BOTH) \
    ONE(cuMemAlloc_v2, p->dptr, p->bytesize) \
    ONE(cuMemAllocPitch_v2, p->dptr, p->pPitch, p->WidthInBytes, p->Height, p->ElementSizeBytes) \
    ONE(cuMemAllocManaged, p->dptr, p->bytesize, p->flags) \
    BOTH(cuMemAllocAsync, p->dptr, p->bytesize, p->hStream) \
    BOTH(cuMemAllocFromPoolAsync, p->dptr, p->bytesize, p->pool, p->hStream) \
    ONE(cuMemCreate, p->handle, p->size, p->prop, p->flags) \
    ONE(cuMemMap, p->ptr, p->size, p->offset, p->handle, p->flags) \
    ONE(cuMemSetAccess, p->ptr, p->size, p->desc, p->count) \
    ONE(cuArrayCreate_v2, p->pHandle, p->pAllocateArray) \
    ONE(cuArray3DCreate_v2, p->pHandle, p->pAllocateArray) \
    ONE(cuMipmappedArrayCreate, p->pHandle, p->pMipmappedArrayDesc, p->numMipmapLevels) \
    ONE(cuCtxSetLimit, p->limit, p->value) \
    ONE(cuCtxCreate_v2, p->pctx, p->flags, p->dev) \
    ONE(cuCtxCreate_v3, p->pctx, p->paramsArray, p->numParams, p->flags, p->dev) \
    ONE(cuCtxCreate_v4, p->pctx, p->ctxCreateParams, p->flags, p->dev) \
    ONE(cuDevicePrimaryCtxRetain, p->pctx, p->dev) \
    ONE(cuGreenCtxCreate, p->phCtx, p->desc, p->dev, p->flags) \
    ONE(cuStreamCreate, p->phStream, p->Flags) \
    ONE(cuStreamCreateWithPriority, p->phStream, p->flags, p->priority) \
    ONE(cuModuleLoad, p->module, p->fname) \
    ONE(cuModuleLoadData, p->module, p->image) \
    ONE(cuModuleLoadDataEx, p->module, p->image, p->numOptions, p->options, p->optionValues) \
    ONE(cuModuleLoadFatBinary, p->module, p->fatCubin) \
    ONE(cuModuleGetFunction, p->hfunc, p->hmod, p->name) \
    ONE(cuModuleGetGlobal_v2, p->dptr, p->bytes, p->hmod, p->name) \
    ONE(cuLibraryLoadData, p->library, p->code, LIBRARY_OPTIONS) \
    ONE(cuLibraryLoadFromFile, p->library, p->fileName, LIBRARY_OPTIONS) \
    ONE(cuLibraryGetModule, p->pMod, p->library) \
    ONE(cuLibraryGetKernel, p->pKernel, p->library, p->name) \
    ONE(cuLibraryGetGlobal, p->dptr, p->bytes, p->library, p->name) \
    ONE(cuKernelGetFunction, p->pFunc, p->kernel) \
    ONE(cuKernelSetAttribute, p->attrib, p->val, p->kernel, p->dev) \
    ONE(cuFuncLoad, p->function) \
    ONE(cuFuncGetAttribute, p->pi, p->attrib, p->hfunc) \
    ONE(cuFuncSetAttribute, p->hfunc, p->attrib, p->value) \
    BOTH(cuLaunchKernel, p->f, GRID, p->sharedMemBytes, p->hStream, p->kernelParams, p->extra) \
    BOTH(cuLaunchKernelEx, p->config, p->f, p->kernelParams, p->extra) \
    BOTH(cuLaunchCooperativeKernel, p->f, GRID, p->sharedMemBytes, p->hStream, p->kernelParams) \
    ONE(cuGraphInstantiate_v2, p->phGraphExec, p->hGraph, p->phErrorNode, p->logBuffer, \
        p->bufferSize) \
    ONE(cuGraphInstantiateWithFlags, p->phGraphExec, p->hGraph, p->flags) \
    BOTH(cuGraphInstantiateWithParams, p->phGraphExec, p->hGraph, p->instantiateParams) \
    BOTH(cuGraphUpload, p->hGraph, p->hStream) \
    BOTH(cuGraphLaunch, p->hGraph, p->hStream)

#define NAME(name, ...) [CUPTI_DRIVER_TRACE_CBID_##name] = #name,
#define TWO_NAMES(name, ...) [CUPTI_DRIVER_TRACE_CBID_##name] = #name, \
    [CUPTI_DRIVER_TRACE_CBID_##name##_ptsz] = #name "_ptsz",
// NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the suffix is joined on purpose
static const char *const NAMES[] = {CALLS(NAME, TWO_NAMES)};

#define CASE(name, ...) case CUPTI_DRIVER_TRACE_CBID_##name: { \
    const name##_params *p = fields; return function(__VA_ARGS__); }
#define TWO_CASES(name, ...) case CUPTI_DRIVER_TRACE_CBID_##name##_ptsz: \
    case CUPTI_DRIVER_TRACE_CBID_##name: { \
    const name##_params *p = fields; return function(__VA_ARGS__); }
// clang-format on

static CUresult call_again(CUpti_CallbackId id, const void *fields) {
    // The fields have the types of the parameters, so no prototype is needed.
    CUresult (*function)() = dlsym(ht_cuda_api.driver_library, NAMES[id]);
    switch (function ? id : CUPTI_DRIVER_TRACE_CBID_INVALID) {
        CALLS(CASE, TWO_CASES)
    default: return CUDA_ERROR_OUT_OF_MEMORY;
    }
}

bool ht_out_of_memory_watches(CUpti_CallbackId id) {
    return id < HT_COUNT(NAMES) && NAMES[id];
}

// The least that the call needs to find free, as far as it shows.
static uint64_t least_bytes(CUpti_CallbackId id, const void *fields) {
    if (id == CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2)
        return ((const cuMemAlloc_v2_params *)fields)->bytesize;
    return id == CUPTI_DRIVER_TRACE_CBID_cuMemCreate ? ((const cuMemCreate_params *)fields)->size
                                                     : 0;
}

// A framework's allocator runs out as a matter of course, which must not cost a wait each time.
static bool could_help(const ht_context *context, uint64_t wanted_bytes) {
    size_t free_bytes = 0, total_bytes;
    HT_CU(cuMemGetInfo, &free_bytes, &total_bytes);
    for (const ht_context *other = ht_contexts(); other; other = other->next)
        if (other->device == context->device && !other->destroyed)
            free_bytes += other->memory.pool.size;
    return wanted_bytes <= free_bytes;
}

static bool free_pool(ht_context *context) {
    ht_buffer_pool *pool = &context->memory.pool;
    // During a capture, the driver cannot be asked whether a context is idle.
    if ((!ht_capture_is_under_way() && !ht_context_wait_idle(context, PATIENCE)) ||
        !ht_context_wait_read(context, PATIENCE) || ht_buffer_pool_free_bytes(pool) != pool->size ||
        !HT_CU(cuMemFree, pool->address))
        return false;
    pool->size = 0;
    return true;
}

static bool lend_pool(ht_context *context, uint64_t wanted_bytes) {
    if (context->destroyed || !context->memory.pool.size)
        return false;
    pthread_mutex_lock(&context->lock);
    ht_scope scope = ht_scope_enter(context->handle);
    bool is_needed = context->memory.pool.size && could_help(context, wanted_bytes);
    bool lent = is_needed && free_pool(context);
    if (is_needed && !lent)
        ht_post_note(HT_NOTE_PROBLEM, NULL,
                     "the program ran out of GPU memory while the GPU was too busy for the trace "
                     "buffer's %llu MiB to be given back. Lower --buffer",
                     (unsigned long long)context->memory.pool.size >> 20);
    ht_scope_leave(scope);
    pthread_mutex_unlock(&context->lock);
    return lent;
}

void ht_out_of_memory_make_room(ht_context *context, uint64_t bytes) {
    size_t free_bytes, total_bytes;
    ht_scope scope = ht_scope_enter(context->handle);
    if (context->memory.pool.size && HT_CU(cuMemGetInfo, &free_bytes, &total_bytes) &&
        bytes + ROUNDING_BYTES > free_bytes)
        context->memory.is_lent = free_pool(context);
    ht_scope_leave(scope);
}

void ht_out_of_memory_renew_pool(ht_context *context) {
    if (!context->memory.is_lent || context->destroyed)
        return;
    ht_scope scope = ht_scope_enter(context->handle);
    if (ht_context_is_quiet(context)) {
        context->memory.is_lent = false;
        ht_context_allocate(context);
    }
    ht_scope_leave(scope);
}

void ht_out_of_memory_recover(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    CUresult *result = data->functionReturnValue;
    if (*result != CUDA_ERROR_OUT_OF_MEMORY || !ht_out_of_memory_watches(id))
        return;
    // Not every call says which device it is for.
    ht_context *current = ht_context_get(data->context);
    bool lent = false;
    for (ht_context *context = ht_contexts(); context; context = context->next)
        if (!current || context->device == current->device ||
            id != CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2)
            lent |= lend_pool(context, least_bytes(id, data->functionParams));
    if (!lent)
        return;
    // A graph that ran out holds on to what it got, and does not use that in a second try.
    if (current && !strncmp(NAMES[id], "cuGraph", strlen("cuGraph")))
        HT_CU(cuDeviceGraphMemTrim, (CUdevice)current->device);
    // The call may add work.
    if (current)
        pthread_mutex_lock(&current->lock);
    *result = call_again(id, data->functionParams);
    if (current)
        pthread_mutex_unlock(&current->lock);
    HT_DEBUG("gave up the buffer pool, and %s then returned %d", NAMES[id], *result);
    for (ht_context *context = ht_contexts(); context; context = context->next) {
        pthread_mutex_lock(&context->lock);
        context->memory.is_lent = context->memory.stream && !context->memory.pool.size;
        ht_out_of_memory_renew_pool(context);
        pthread_mutex_unlock(&context->lock);
    }
}
