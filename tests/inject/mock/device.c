// The mock's device, context, memory and streams.
#include "inside.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

CUcontext mock_context = (CUcontext)&mock_context;
atomic_int mock_captures;
static _Thread_local CUstreamCaptureMode capture_mode;

bool mock_quirk(const char *name) {
    const char *quirk = getenv("MOCK_QUIRK");
    return quirk && !strcmp(quirk, name);
}

static bool is_initialized;

CUresult cuInit(unsigned Flags) {
    (void)Flags;
    is_initialized = true;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path)
        return CUDA_SUCCESS;
    void *library = dlopen(path, RTLD_NOW);
    MOCK_REQUIRE(library, dlerror());
    ((int (*)(void))dlsym(library, "InitializeInjection"))();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 1;
    return is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

static void require_unsafe_call_allowed(void) {
    MOCK_REQUIRE(!mock_captures || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED,
                 "a call broke a capture");
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    return ctx == mock_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    *pctx = mock_context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, (size_t)len, "Mock GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    (void)dev;
    *pi = attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? MOCK_SMS : 0;
    if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *pi = mock_quirk("ampere") ? 8 : 9;
    if (attrib == CU_DEVICE_ATTRIBUTE_MPS_ENABLED)
        *pi = mock_quirk("mps");
    return CUDA_SUCCESS;
}

static CUresult reset(void) {
    mock_drain();
    mock_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, NULL);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
    MOCK_CALL(cuDevicePrimaryCtxReset_v2, reset(), dev);
}

static size_t used_bytes;
static struct {
    CUdeviceptr address;
    size_t size;
} allocations[64];

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    *total = mock_quirk("nearly-full-gpu") ? 16 << 20 : (size_t)80 << 30;
    *free = mock_quirk("full-gpu") ? 1 << 20 : *total - used_bytes;
    return CUDA_SUCCESS;
}

static void *map(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
}

CUresult cuMemAllocHost(void **pp, size_t bytesize) {
    require_unsafe_call_allowed();
    MOCK_REQUIRE(mock_is_idle(), "an allocation could have deadlocked");
    *pp = map(bytesize);
    return CUDA_SUCCESS;
}

CUresult mock_allocate(CUdeviceptr *address, size_t size) {
    static size_t count;
    size_t free_bytes, total_bytes;
    cuMemGetInfo(&free_bytes, &total_bytes);
    if (size > free_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    MOCK_REQUIRE(count < sizeof allocations / sizeof *allocations, "too many allocations");
    used_bytes += allocations[count].size = size;
    *address = allocations[count++].address = (CUdeviceptr)map(size);
    return CUDA_SUCCESS;
}

static size_t stranded_bytes;

// As in the real driver, a try that fails keeps all that it could get.
CUresult mock_allocate_for_graph(size_t size) {
    size_t free_bytes, total_bytes;
    cuMemGetInfo(&free_bytes, &total_bytes);
    used_bytes += size > free_bytes ? free_bytes : size;
    stranded_bytes += size > free_bytes ? free_bytes : 0;
    return size > free_bytes ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuDeviceGraphMemTrim(CUdevice device) {
    (void)device;
    used_bytes -= stranded_bytes;
    stranded_bytes = 0;
    return CUDA_SUCCESS;
}

static CUresult allocate_now(CUdeviceptr *address, size_t size) {
    require_unsafe_call_allowed();
    MOCK_REQUIRE(mock_is_idle(), "an allocation could have deadlocked");
    return mock_allocate(address, size);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    MOCK_CALL(cuMemAlloc_v2, allocate_now(p.dptr, p.bytesize), dptr, bytesize);
}

static CUresult allocate_in(CUstream stream, CUdeviceptr *address, size_t size) {
    if (!stream->capture)
        return mock_allocate(address, size);
    mock_capture(stream->capture, &(mock_work){.allocates = size});
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
    MOCK_CALL(cuMemAllocAsync, allocate_in(mock_stream(p.hStream), p.dptr, p.bytesize), dptr,
              bytesize, hStream);
}

CUresult cuMemAllocPitch(CUdeviceptr *dptr, size_t *pPitch, size_t WidthInBytes, size_t Height,
                         unsigned ElementSizeBytes) {
    MOCK_CALL(cuMemAllocPitch_v2, allocate_now(p.dptr, (*p.pPitch = p.WidthInBytes) * p.Height),
              dptr, pPitch, WidthInBytes, Height, ElementSizeBytes);
}

CUresult cuMemFree(CUdeviceptr dptr) {
    MOCK_REQUIRE(mock_is_idle(), "freeing could have deadlocked");
    require_unsafe_call_allowed();
    size_t i = 0;
    while (allocations[i].address != dptr)
        i++;
    used_bytes -= allocations[i].size;
    allocations[i].address = 0;
    return munmap((void *)dptr, allocations[i].size) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult fill(CUdeviceptr address, CUstream stream) {
    static int zero;
    mock_enqueue(mock_stream(stream), &(mock_work){.to = (int *)address, .from = &zero});
    mock_traffic++;
    return CUDA_SUCCESS;
}

// Of one word, with zero.
CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream) {
    MOCK_CALL(cuMemsetD32Async, fill(p.dstDevice, p.hStream), dstDevice, ui, N, hStream);
}

// Fresh pages are zero already, and untouched ones cost nothing.
CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    MOCK_REQUIRE(dstDevice && N && hStream && !uc && mock_is_idle(), "a memset took an SM");
    return CUDA_SUCCESS;
}

// As in the real driver, a copy to pageable memory keeps other copies out while it waits.
static atomic_bool copies_locked;

static CUresult copy_to_host(void *to, CUdeviceptr from, size_t size) {
    copies_locked = true;
    while (mock_stream(NULL)->queued)
        usleep(50);
    memcpy(to, (void *)from, size);
    copies_locked = false;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
    MOCK_CALL(cuMemcpyDtoH_v2, copy_to_host(p.dstHost, p.srcDevice, p.ByteCount), dstHost,
              srcDevice, ByteCount);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
    while (copies_locked)
        usleep(50);
    MOCK_REQUIRE(!mock_stream(hStream)->queued, "a copy went into a stream of the program's");
    mock_traffic++;
    bool to_host = pCopy->dstMemoryType == CU_MEMORYTYPE_HOST;
    const char *from = to_host ? (const char *)pCopy->srcDevice : pCopy->srcHost;
    char *to = to_host ? pCopy->dstHost : (char *)pCopy->dstDevice;
    for (size_t row = 0; row < pCopy->Height; row++)
        memcpy(to + row * pCopy->dstPitch, from + row * pCopy->srcPitch, pCopy->WidthInBytes);
    mock_record(&(mock_work){0}, hStream->id, 0, mock_timestamp());
    return mock_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    MOCK_REQUIRE(ByteCount == sizeof(int) && !mock_stream(hStream)->capture, "an unexpected copy");
    mock_enqueue(mock_stream(hStream),
                 &(mock_work){.to = (int *)dstDevice, .from = (int *)srcDevice});
    return CUDA_SUCCESS;
}

CUstream mock_stream(CUstream handle) {
    static struct CUstream_st legacy = {.id = 7};
    return !handle || handle == CU_STREAM_LEGACY ? &legacy : handle;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    static struct CUstream_st streams[32];
    static atomic_uint count;
    (void)Flags;
    uint32_t index = count++;
    streams[index].id = 13 + index;
    *phStream = &streams[index];
    return CUDA_SUCCESS;
}

CUresult cuStreamGetGreenCtx(CUstream hStream, CUgreenCtx *phCtx) {
    bool is_green = mock_quirk("green-streams") && mock_stream(hStream) != mock_stream(NULL);
    *phCtx = is_green ? (CUgreenCtx)hStream : NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream) {
    require_unsafe_call_allowed();
    return mock_stream(hStream)->queued ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult wait_for_stream(CUstream stream) {
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        usleep(50);
    return mock_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    MOCK_CALL(cuStreamSynchronize, wait_for_stream(p.hStream), hStream);
}

CUresult cuCtxSynchronize(void) {
    mock_call call = {.id = CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize};
    mock_enter(&call, NULL);
    mock_drain();
    return mock_exit(&call, mock_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    static atomic_uintptr_t count;
    MOCK_CALL(cuEventCreate, (*p.phEvent = (CUevent)++count, CUDA_SUCCESS), phEvent, Flags);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    MOCK_CALL(cuEventRecord, CUDA_SUCCESS, hEvent, hStream);
}

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent) {
    MOCK_REQUIRE(hCtx && hEvent && !mock_captures, "a context's event broke a capture");
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent) {
    return hEvent && mock_is_idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult bare_call(CUpti_CallbackId id) {
    mock_call call = {.id = id, .data.functionName = "a call"};
    mock_enter(&call, NULL);
    return mock_exit(&call, CUDA_SUCCESS);
}

__attribute__((visibility("default"))) CUresult cuProfilerStart(void) {
    return bare_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
}

__attribute__((visibility("default"))) CUresult cuProfilerStop(void) {
    return bare_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}
