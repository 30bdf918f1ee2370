// What any tool pays for CUPTI itself. Named by CUDA_INJECTION64_PATH, this subscribes to launches
// and has kernels and copies timed, and does nothing with either. With BARE_CUPTI_LAUNCHES=N, the
// timing stops after so many, as it does between the tracer's samples.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h> // CUPTI 13.1 uses bool without it
#include <stdlib.h>

#include <cupti.h>

enum {
    BUFFER_BYTES = 1 << 20,
};

static const CUpti_ActivityKind KINDS[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};

static void *cupti;
static atomic_long callbacks_left;

#define CALL(function, ...)                                                                        \
    (((__typeof__(function) *)dlsym(cupti, #function))(__VA_ARGS__) ? abort() : (void)0)

static void CUPTIAPI count_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
    if (--callbacks_left == 0)
        for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++)
            CALL(cuptiActivityDisable, KINDS[i]);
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

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    const char *launch_limit = getenv("BARE_CUPTI_LAUNCHES");
    callbacks_left = launch_limit ? 2 * strtol(launch_limit, NULL, 10) : -1;
    cupti = dlopen(getenv("HOPPER_TRACE_CUPTI"), RTLD_NOW);
    CUpti_SubscriberHandle subscriber;
    CALL(cuptiSubscribe, &subscriber, count_call, NULL);
    const CUpti_CallbackId launches[] = {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                         CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
                                         CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch};
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++)
        CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, launches[i]);
    CALL(cuptiActivityRegisterCallbacks, lend_buffer, drop_buffer);
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++)
        CALL(cuptiActivityEnable, KINDS[i]);
    return 1;
}
