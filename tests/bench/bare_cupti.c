// What any tool pays for CUPTI itself. Named by CUDA_INJECTION64_PATH, this subscribes to launches
// and, with BARE_CUPTI_TIMES set, has kernels and copies timed. It does nothing with either.
#include <dlfcn.h>
#include <stdbool.h> // CUPTI 13.1 uses bool without it
#include <stdlib.h>

#include <cupti.h>

enum {
    BUFFER_BYTES = 1 << 20,
};

static void CUPTIAPI ignore_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static void CUPTIAPI lend_buffer(uint8_t **bytes, size_t *size, size_t *max_records) {
    *bytes = malloc(*size = BUFFER_BYTES);
    *max_records = 0;
}

static void CUPTIAPI drop_buffer(CUcontext context, uint32_t stream, uint8_t *bytes,
                                 size_t capacity, size_t size) {
    (void)context, (void)stream, (void)capacity, (void)size;
    free(bytes);
}

#define CALL(function, ...)                                                                        \
    (((__typeof__(function) *)dlsym(cupti, #function))(__VA_ARGS__) ? abort() : (void)0)

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    void *cupti = dlopen(getenv("HOPPER_TRACE_CUPTI"), RTLD_NOW);
    CUpti_SubscriberHandle subscriber;
    CALL(cuptiSubscribe, &subscriber, ignore_call, NULL);
    const CUpti_CallbackId launches[] = {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                         CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
                                         CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch};
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++)
        CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, launches[i]);
    if (!getenv("BARE_CUPTI_TIMES"))
        return 1;
    CALL(cuptiActivityRegisterCallbacks, lend_buffer, drop_buffer);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMSET);
    return 1;
}
