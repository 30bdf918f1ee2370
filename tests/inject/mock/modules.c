// The mock's modules, functions and launches.
#include "inside.h"

enum {
    MODULES = 16,
    FUNCTIONS = 8, // of each: a CUkernel and a CUfunction for every name
    DEFAULT_SHARED_BYTES = 48 << 10,
};

static const char *const NAMES[] = {"first", "second", "plain"};

// A slot is reused, so that a new module has the handles of an unloaded one.
static struct CUmod_st modules[MODULES];
static struct CUfunc_st functions[MODULES][FUNCTIONS];

static void announce(CUmodule module, CUpti_CallbackId id) {
    mock_resource(id,
                  &(CUpti_ModuleResourceData){module->id, module->code.size, module->code.cubin});
    module->announced = true;
}

static CUresult load(CUmodule *handle, const mock_code *code, bool lazily) {
    static uint32_t count;
    MOCK_REQUIRE(!code->is_twin || (mock_is_idle() && !mock_captures),
                 "loading a twin could have deadlocked or broken a capture");
    size_t slot = 0;
    while (modules[slot].id)
        MOCK_REQUIRE(++slot < MODULES, "modules were never unloaded");
    *handle = &modules[slot];
    modules[slot] = (struct CUmod_st){.code = *code, .id = ++count};
    for (size_t i = 0; i < 2 * sizeof NAMES / sizeof *NAMES; i++)
        functions[slot][i] = (struct CUfunc_st){
            .is_kernel = i % 2 == 0,
            .module = *handle,
            .name = NAMES[i / 2],
            .attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = DEFAULT_SHARED_BYTES,
        };
    if (!lazily && !mock_quirk("anonymous-modules"))
        announce(*handle, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    return CUDA_SUCCESS;
}

static CUresult load_in_call(CUmodule *module, const void *image) {
    MOCK_CALL(cuModuleLoadData, load(p.module, p.image, false), module, image);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    CUresult result = load_in_call(module, image);
    if (!(*module)->announced)
        announce(*module, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    return result;
}

// A library is a module that is announced only when first needed.
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned numLibraryOptions) {
    MOCK_CALL(cuLibraryLoadData, load((CUmodule *)p.library, p.code, true), library, code,
              jitOptions, jitOptionsValues, numJitOptions, libraryOptions, libraryOptionValues,
              numLibraryOptions);
}

static CUresult unload(CUmodule module) {
    mock_drain();
    announce(module, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    module->id = 0;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    MOCK_CALL(cuModuleUnload, unload(p.hmod), hmod);
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name) {
    CUfunction found = functions[(CUmodule)library - modules];
    while (strcmp(found->name, name) != 0)
        found += 2;
    *pKernel = (CUkernel)found;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel) {
    CUfunction handle = (CUfunction)kernel;
    if (!handle->is_kernel)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!handle->module->announced)
        announce(handle->module, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    *pFunc = handle + 1;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    CUkernel kernel;
    cuLibraryGetKernel(&kernel, (CUlibrary)hmod, name);
    return cuKernelGetFunction(hfunc, kernel);
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
    *dptr = (uintptr_t)(strcmp(name, "constant") ? &hmod->variable : &hmod->constant);
    *bytes = sizeof(int);
    return mock_quirk("hidden-variables") ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction function) {
    return function->is_kernel ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *hmod, CUfunction hfunc) {
    *hmod = hfunc->module;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc) {
    *name = hfunc->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize) {
    *paramOffset = paramIndex * sizeof(void *);
    *paramSize = paramIndex ? sizeof(int) : sizeof(void *);
    return func && paramIndex < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
    if ((int)attrib > MOCK_NEWER_ATTRIBUTE)
        return CUDA_ERROR_INVALID_VALUE;
    *pi = hfunc->attributes[attrib];
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
    hfunc->attributes[attrib] = value;
    return CUDA_SUCCESS;
}

static CUresult set_cache(CUfunction handle, CUfunc_cache cache) {
    handle->cache = cache;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction hfunc, CUfunc_cache config) {
    MOCK_CALL(cuFuncSetCacheConfig, set_cache(p.hfunc, p.config), hfunc, config);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice dev) {
    MOCK_CALL(cuKernelSetCacheConfig, set_cache((CUfunction)p.kernel, p.config), kernel, config,
              dev);
}

CUresult mock_read_arguments(mock_work *work, void **parameters, void **extra) {
    if (work->function->is_kernel)
        cuKernelGetFunction(&work->function, (CUkernel)work->function);
    bool is_twin = work->function->module->code.is_twin;
    int shared_limit = work->function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
    if (!parameters == !extra || (int)work->shared_bytes > shared_limit ||
        (is_twin && mock_quirk("twins-fail")))
        return CUDA_ERROR_INVALID_VALUE;
    void *packed[] = {extra ? extra[1] : NULL, extra ? (char *)extra[1] + sizeof(void *) : NULL};
    work->job = *(mock_job **)(extra ? packed : parameters)[0];
    work->steps = *(int *)(extra ? packed : parameters)[1];
    MOCK_REQUIRE(!is_twin || parameters, "a twin got the original's packed arguments");
    if (is_twin)
        work->probes = *(ht_probe_args *)parameters[2];
    return CUDA_SUCCESS;
}

static CUresult launch(mock_work work, CUstream handle, void **parameters, void **extra) {
    CUresult result = mock_read_arguments(&work, parameters, extra);
    CUstream stream = mock_stream(handle);
    if (result == CUDA_SUCCESS && work.job->stack_bytes)
        result = mock_allocate(&(CUdeviceptr){0}, work.job->stack_bytes);
    if (result == CUDA_SUCCESS && stream->capture)
        mock_capture(stream->capture, &work);
    else if (result == CUDA_SUCCESS)
        mock_enqueue(stream, &work);
    if (result != CUDA_SUCCESS || stream->capture || !getenv("CUDA_LAUNCH_BLOCKING"))
        return result;
    mock_drain();
    return mock_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

#define WORK(handle, from)                                                                         \
    (mock_work) {                                                                                  \
        .function = (handle), .ctas = (from)->gridDimX, .threads = (from)->blockDimX,              \
        .shared_bytes = (from)->sharedMemBytes                                                     \
    }

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    MOCK_CALL(cuLaunchKernel, launch(WORK(p.f, &p), p.hStream, p.kernelParams, p.extra), f,
              gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes,
              hStream, kernelParams, extra);
}

// Its only attribute can be the cluster's size.
static mock_work configured(CUfunction function, const CUlaunchConfig *config) {
    mock_work work = WORK(function, config);
    work.cluster = config->numAttrs ? config->attrs->value.clusterDim.x : 0;
    return work;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra) {
    MOCK_CALL(cuLaunchKernelEx,
              launch(configured(p.f, p.config), p.config->hStream, p.kernelParams, p.extra), config,
              f, kernelParams, extra);
}
