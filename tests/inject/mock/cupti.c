// The mock's CUPTI: one subscriber, and activity records.
#include "inside.h"

#include <pthread.h>
#include <time.h>

enum {
    CALLBACKS = 1024,
};

typedef union any_record {
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
} any_record;

static CUpti_CallbackFunc listener;
static void *subscriber_data;
static atomic_bool enabled[CUPTI_CB_DOMAIN_SIZE][CALLBACKS];
static _Thread_local int callback_depth;
static _Thread_local uint32_t correlation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc client_clock;
static atomic_bool kinds[CUPTI_ACTIVITY_KIND_COUNT];
static uint8_t *lent;
static size_t capacity, used;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    if (listener || mock_quirk("subscriber-taken"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    listener = callback;
    subscriber_data = userdata;
    *subscriber = (CUpti_SubscriberHandle)&listener;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    MOCK_REQUIRE(subscriber == (CUpti_SubscriberHandle)&listener, "a foreign subscriber handle");
    memset(enabled, 0, sizeof enabled);
    listener = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    MOCK_REQUIRE(subscriber == (CUpti_SubscriberHandle)&listener, "a foreign subscriber handle");
    if (cbid >= CALLBACKS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain) {
    for (CUpti_CallbackId id = 0; id < CALLBACKS; id++)
        cuptiEnableCallback(enable, subscriber, domain, id);
    return CUPTI_SUCCESS;
}

static void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    callback_depth++;
    if (enabled[domain][id])
        listener(subscriber_data, domain, id, data);
    callback_depth--;
}

void mock_enter(mock_call *call, const void *parameters) {
    static atomic_uint count;
    if (callback_depth)
        return;
    call->data.functionParams = parameters;
    call->data.context = mock_context;
    call->data.correlationId = correlation = ++count;
    call->data.functionReturnValue = &call->result;
    notify(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &call->data);
}

CUresult mock_exit(mock_call *call, CUresult result) {
    call->result = result;
    call->data.callbackSite = CUPTI_API_EXIT;
    if (!callback_depth)
        notify(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &call->data);
    return call->result;
}

void mock_resource(CUpti_CallbackId id, void *descriptor) {
    notify(CUPTI_CB_DOMAIN_RESOURCE, id,
           &(CUpti_ResourceData){.context = mock_context, .resourceDescriptor = descriptor});
}

uint32_t mock_correlation(void) {
    return correlation;
}

uint64_t mock_timestamp(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return client_clock ? client_clock() : (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    MOCK_REQUIRE(!kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL], "the clock changed in mid-record");
    client_clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    MOCK_REQUIRE(!lent, "one client's buffer would go to another");
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    pthread_mutex_lock(&lock);
    kinds[kind] = false;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

bool mock_records_kernels(void) {
    return kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
}

static void deliver(void) {
    if (lent)
        complete(NULL, 0, lent, capacity, used);
    lent = NULL;
    used = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    MOCK_REQUIRE(flag || !mock_quirk("cupti-13.0"), "a flush that could have been avoided crashed");
    pthread_mutex_lock(&lock);
    deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

void mock_record(const mock_work *work, uint32_t stream, uint32_t correlation_id, uint64_t start) {
    any_record item;
#define FIELDS .start = start, .end = mock_timestamp() + 1, .streamId = stream
    if (work->function)
        item.kernel = (CUpti_ActivityKernel9){
            CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, FIELDS, .name = work->function->name,
            .correlationId = correlation_id, .graphNodeId = work->node_id};
    else
        item.copy = (CUpti_ActivityMemcpy5){CUPTI_ACTIVITY_KIND_MEMCPY, FIELDS,
                                            .correlationId = correlation_id};
    pthread_mutex_lock(&lock);
    if (kinds[item.kernel.kind]) {
        size_t limit;
        if (used + sizeof item > capacity)
            deliver();
        if (!lent)
            request(&lent, &capacity, &limit);
        memcpy(lent + used, &item, sizeof item);
        used += sizeof item;
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(any_record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
                               uint32_t *streamId) {
    *streamId = mock_stream(stream)->id;
    return context && !perThreadStream ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_STREAM;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    (void)domain;
    *name = cbid == CUPTI_DRIVER_TRACE_CBID_cuMemsetD32Async       ? "cuMemsetD32Async"
            : cbid == CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2 ? "cuGraphExecUpdate_v2"
                                                                   : "a call";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = mock_quirk("cupti-13.0") ? 130000 : 130200;
    return CUPTI_SUCCESS;
}

// The program's calls of these must never get this far.
#define FATAL(name)                                                                                \
    __attribute__((visibility("default"))) int fatal_##name(void) __asm__(#name);                  \
    int fatal_##name(void) {                                                                       \
        MOCK_REQUIRE(false, #name " ended the tracer's use of CUPTI");                             \
        return 0;                                                                                  \
    }

FATAL(cuptiFinalize)
FATAL(cuptiSubscribe_v2)
FATAL(cuptiActivityRegisterCallbacks_v2)
FATAL(cuptiActivityEnable_v2)
FATAL(cuptiActivityDisable_v2)

CUptiResult mock_cupti_later_function(CUpti_SubscriberHandle subscriber) {
    MOCK_REQUIRE(subscriber == (CUpti_SubscriberHandle)&listener, "a foreign subscriber handle");
    return CUPTI_SUCCESS;
}
