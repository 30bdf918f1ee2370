#include "inject/device/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inject/host/host.h"
#include "inject/host/output.h"

static const uint64_t OWN_STREAM_WAIT = 2 * HT_SECOND;
static const uint64_t OTHER_STREAMS_WAIT = 100 * HT_MILLISECOND;
static const uint64_t POLL_INTERVAL = 50 * HT_MICROSECOND;

static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
static ht_context *_Atomic contexts;
static atomic_uint captures;

static uint32_t attribute(CUdevice device, CUdevice_attribute which) {
    int value = 0;
    HT_CU(cuDeviceGetAttribute, &value, which, device);
    return (uint32_t)value;
}

static void format_uuid(CUdevice device, char text[48]) {
    CUuuid uuid = {0};
    HT_CU(cuDeviceGetUuid, &uuid, device);
    text += sprintf(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", (uint8_t)uuid.bytes[i]);
    }
}

static void describe_device(ht_context *context, CUdevice handle) {
    char name[128] = "", uuid[48];
    int driver = 0;
    HT_CU(cuDeviceGetName, name, sizeof name, handle);
    HT_CU(cuDriverGetVersion, &driver);
    format_uuid(handle, uuid);
#define ATTRIBUTE(name) attribute(handle, CU_DEVICE_ATTRIBUTE_##name)
    ht_device device = {
        .ordinal = (uint32_t)handle,
        .name = name,
        .uuid = uuid,
        .compute_major = ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR),
        .compute_minor = ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
        .driver_version = (uint32_t)driver,
        .sm_count = ATTRIBUTE(MULTIPROCESSOR_COUNT),
        .clock_khz = ATTRIBUTE(CLOCK_RATE),
        .memory_clock_khz = ATTRIBUTE(MEMORY_CLOCK_RATE),
        .memory_bus_bits = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
        .l2_bytes = ATTRIBUTE(L2_CACHE_SIZE),
        .shared_bytes_per_sm = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .shared_bytes_per_cta = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .registers_per_sm = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .warps_per_sm = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) / 32,
        .ctas_per_sm = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR),
    };
    context->is_under_mps = ATTRIBUTE(MPS_ENABLED);
#undef ATTRIBUTE
    ht_post_device(&device);
    context->device = device.ordinal;
    context->sm_count = device.sm_count;
    context->is_hopper = device.compute_major == 9;
    if (!context->is_hopper)
        ht_post_note(HT_NOTE_PROBLEM, NULL,
                     "the %s has compute capability %u.%u, and only kernels on a Hopper GPU (9.0) "
                     "can be traced. If the machine has one, choose it with CUDA_VISIBLE_DEVICES",
                     name, device.compute_major, device.compute_minor);
}

static bool create_stream(ht_context *context) {
    uint32_t id = 0;
    if (!context->memory.stream &&
        HT_CU(cuStreamCreate, &context->memory.stream, CU_STREAM_NON_BLOCKING) &&
        HT_CUPTI(cuptiGetStreamIdEx, context->handle, context->memory.stream, 0, &id))
        context->memory.stream_id = id;
    return context->memory.stream;
}

static bool create_staging(ht_context *context) {
    void *pinned;
    if (!context->memory.staging && HT_CU(cuMemAllocHost, &pinned, (size_t)2 * HT_STAGING_BYTES)) {
        context->memory.staging = pinned;
        context->memory.zeros =
            memset(context->memory.staging + HT_STAGING_BYTES, 0, HT_STAGING_BYTES);
    }
    return context->memory.staging;
}

bool ht_context_allocate(ht_context *context) {
    if (context->memory.pool.size)
        return true;
    size_t free_bytes = 0, total_bytes;
    HT_CU(cuMemGetInfo, &free_bytes, &total_bytes);
    uint64_t size = ht_buffer_pool_size_for(ht_options()->buffer_bytes, free_bytes);
    CUdeviceptr address;
    if (!size || !create_stream(context) || !create_staging(context) ||
        !HT_CU(cuMemAlloc, &address, size))
        return false;
    if (!HT_CU(cuMemsetD8Async, address, 0, size, context->memory.stream) ||
        !HT_CU(cuStreamSynchronize, context->memory.stream)) {
        HT_CU(cuMemFree, address);
        return false;
    }
    context->memory.pool.address = address;
    context->memory.pool.size = size;
    HT_DEBUG("pool of %llu MiB at %llx; %zu MiB were free", (unsigned long long)size >> 20, address,
             free_bytes >> 20);
    return true;
}

bool ht_context_wait_read(const ht_context *context, uint64_t patience_ns) {
    uint64_t deadline = ht_steady_ns() + patience_ns;
    while (context->flights && ht_steady_ns() < deadline)
        ht_sleep(POLL_INTERVAL);
    return !context->flights;
}

ht_context *ht_contexts(void) {
    return contexts;
}

void ht_contexts_describe_devices(void) {
    for (ht_context *context = contexts; context; context = context->next)
        if (!context->parent)
            describe_device(context, (CUdevice)context->device);
}

ht_context *ht_context_find(CUcontext handle) {
    for (ht_context *context = contexts; context; context = context->next)
        if (context->handle == handle && !context->destroyed)
            return context;
    return NULL;
}

static CUgreenCtx green_context(CUstream stream) {
    CUgreenCtx green = NULL;
    return ht_cuda_api.cuStreamGetGreenCtx(stream, &green) == CUDA_SUCCESS ? green : NULL;
}

// With `handle` current. The device's primary context is active, since a green one holds it.
static CUcontext parent_of(CUcontext handle, CUdevice device) {
    CUcontext primary = NULL;
    if (green_context(CU_STREAM_LEGACY) && HT_CU(cuDevicePrimaryCtxRetain, &primary, device))
        HT_CU(cuDevicePrimaryCtxRelease, device);
    return primary == handle ? NULL : primary;
}

static ht_context *find_or_create(CUcontext handle, CUdevice device, ht_context *parent) {
    ht_context *context = ht_context_find(handle);
    if (context || !(context = calloc(1, sizeof *context)))
        return context;
    context->handle = handle;
    context->parent = parent;
    context->memory.stream_id = UINT32_MAX;
    pthread_mutex_init(&context->lock, NULL);
    pthread_mutex_init(&context->memory.pool.lock, NULL);
    HT_DEBUG("context %p on device %d%s", (void *)handle, device, parent ? ", green" : "");
    if (!parent) {
        ht_scope scope = ht_scope_enter(handle);
        describe_device(context, device);
        if (context->is_hopper && (ht_options()->nvdisasm || ht_options()->block)) {
            HT_CU(cuEventCreate, &context->all_work, CU_EVENT_DISABLE_TIMING);
            if (!ht_options_are_paused())
                ht_context_allocate(context);
        }
        ht_scope_leave(scope);
    }
    context->next = contexts;
    contexts = context;
    return context;
}

static ht_context *create(CUcontext handle) {
    CUdevice device;
    size_t free_bytes, total_bytes;
    ht_scope scope = ht_scope_enter(NULL);
    // A primary context stays current after a reset, with nothing behind it.
    bool is_alive = ht_cuda_api.cuMemGetInfo(&free_bytes, &total_bytes) == CUDA_SUCCESS &&
                    HT_CU(cuCtxGetDevice, &device);
    CUcontext primary = is_alive ? parent_of(handle, device) : NULL;
    ht_scope_leave(scope);
    if (!is_alive)
        return NULL;
    pthread_mutex_lock(&creating);
    ht_context *parent = primary ? find_or_create(primary, device, NULL) : NULL;
    ht_context *context = primary && !parent ? NULL : find_or_create(handle, device, parent);
    pthread_mutex_unlock(&creating);
    return context;
}

ht_context *ht_context_get(CUcontext current) {
    ht_context *context = ht_context_find(current);
    if (!context && current)
        context = create(current);
    if (context && context->parent)
        context = context->parent;
    return context && context->is_hopper && !context->destroyed ? context : NULL;
}

static bool wait_for_all_work(ht_context *context, uint64_t patience) {
    uint64_t deadline = ht_steady_ns() + patience;
    bool recorded = false;
    for (;;) {
        if (!recorded && !context->open_calls) {
            if (!HT_CU(cuCtxRecordEvent, context->handle, context->all_work))
                return false;
            recorded = true;
        }
        CUresult state =
            recorded ? ht_cuda_api.cuEventQuery(context->all_work) : CUDA_ERROR_NOT_READY;
        if (state != CUDA_ERROR_NOT_READY || ht_steady_ns() >= deadline)
            return state == CUDA_SUCCESS;
        ht_sleep(POLL_INTERVAL);
    }
}

bool ht_context_wait_quiet(ht_context *context, CUstream stream) {
    if (captures)
        return false;
    uint64_t start = ht_steady_ns();
    while (ht_cuda_api.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY &&
           ht_steady_ns() - start < OWN_STREAM_WAIT)
        ht_sleep(POLL_INTERVAL);
    bool quiet = wait_for_all_work(context, OTHER_STREAMS_WAIT);
    HT_DEBUG("%s after %.1f ms", quiet ? "quiet" : "still busy",
             (double)(ht_steady_ns() - start) / HT_MILLISECOND);
    return quiet;
}

bool ht_context_is_busy(ht_context *context) {
    return !captures && !wait_for_all_work(context, 100 * HT_MILLISECOND) &&
           (context->open_calls ||
            ht_cuda_api.cuEventQuery(context->all_work) == CUDA_ERROR_NOT_READY);
}

bool ht_context_wait_idle(ht_context *context, uint64_t patience_ns) {
    return !captures && wait_for_all_work(context, patience_ns);
}

bool ht_context_is_quiet(ht_context *context) {
    // Even in an idle context the event takes a moment, and the worker may be in a copy.
    return ht_context_wait_idle(context, 2 * HT_MILLISECOND);
}

bool ht_stream_is_own(uint32_t stream_id) {
    for (ht_context *context = contexts; context; context = context->next)
        if (context->memory.stream_id == stream_id)
            return true;
    return false;
}

bool ht_stream_is_green(CUstream stream) {
    return green_context(stream);
}

uint32_t ht_stream_sm_count(const ht_context *context, CUstream stream) {
    CUgreenCtx green = green_context(stream);
    CUdevResource sms = {0};
    if (green && HT_CU(cuGreenCtxGetDevResource, green, &sms, CU_DEV_RESOURCE_TYPE_SM))
        return sms.sm.smCount;
    return context->sm_count;
}

void ht_capture_begin(void) {
    captures++;
    // Whoever found a context quiet before this must finish first.
    for (ht_context *context = contexts; context; context = context->next) {
        pthread_mutex_lock(&context->lock);
        pthread_mutex_unlock(&context->lock);
    }
}

void ht_capture_end(void) {
    captures--;
}

bool ht_capture_is_under_way(void) {
    return captures;
}

bool ht_stream_is_capturing(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return captures && (ht_cuda_api.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
                        status != CU_STREAM_CAPTURE_STATUS_NONE);
}
