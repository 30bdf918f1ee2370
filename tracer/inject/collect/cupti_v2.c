#include "inject/collect/cupti_v2.h"

#include <dlfcn.h>

#include "base/arena.h"
#include "inject/host/cuda_api.h"
#include "inject/host/hook.h"
#include "inject/host/host.h"

enum {
    // Attributes that came with the second versions.
    USER_DEFINED_RECORDS = 11,
    THREAD_ID_TYPE = 21,
    TIMESTAMP_CALLBACK = 22,
};

// What the second versions tell a buffer's callbacks: the layouts of user-defined records, so none.
typedef struct buffer_facts {
    uint64_t zeros[32];
} buffer_facts;

typedef void buffer_request(uint8_t **buffer, size_t *size, size_t *most_records, buffer_facts *);
typedef void buffer_return(uint8_t *buffer, size_t size, size_t used, buffer_facts *);

static buffer_request *_Atomic program_request;
static buffer_return *_Atomic program_return;

// The first versions as the program would find them, hooks included.
// clang-format off
#define FIRST_VERSIONS(X) \
    X(cuptiActivityDisable) X(cuptiActivityEnable) X(cuptiActivityEnableAndDump) \
    X(cuptiActivityGetAttribute) X(cuptiActivityGetNextRecord) \
    X(cuptiActivityGetNumDroppedRecords) X(cuptiActivityPopExternalCorrelationId) \
    X(cuptiActivityPushExternalCorrelationId) X(cuptiActivityRegisterCallbacks) \
    X(cuptiActivityRegisterTimestampCallback) X(cuptiActivitySetAttribute) X(cuptiGetTimestamp) \
    X(cuptiSetThreadIdType)
// clang-format on
static struct { FIRST_VERSIONS(HT_CUDA_API_POINTER) } first;

#define SUBSCRIBER __attribute__((unused)) CUpti_SubscriberHandle subscriber

static void CUPTIAPI request_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    program_request(buffer, size, most_records, &(buffer_facts){0});
}

static void CUPTIAPI return_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                   size_t used) {
    (void)context, (void)stream;
    program_return(buffer, size, used, &(buffer_facts){0});
}

static CUptiResult register_buffers(SUBSCRIBER, buffer_request *request, buffer_return *complete) {
    if (!request || !complete)
        return CUPTI_ERROR_INVALID_PARAMETER;
    program_request = request;
    program_return = complete;
    return first.cuptiActivityRegisterCallbacks(request_buffer, return_buffer);
}

// These three have a last argument, which only chooses the fields of user-defined records.
static CUptiResult enable(SUBSCRIBER, CUpti_ActivityKind kind) {
    return first.cuptiActivityEnable(kind);
}

static CUptiResult enable_and_dump(SUBSCRIBER, CUpti_ActivityKind kind) {
    return first.cuptiActivityEnableAndDump(kind);
}

static CUptiResult disable(SUBSCRIBER, CUpti_ActivityKind kind) {
    return first.cuptiActivityDisable(kind);
}

static CUptiResult get_attribute(SUBSCRIBER, CUpti_ActivityAttribute attribute, size_t *size,
                                 void *value) {
    return first.cuptiActivityGetAttribute(attribute, size, value);
}

static CUptiResult set_clock(CUpti_TimestampCallbackFunc clock) {
    return first.cuptiActivityRegisterTimestampCallback(clock ? clock : ht_wall_ns);
}

static CUptiResult set_attribute(SUBSCRIBER, CUpti_ActivityAttribute attribute, size_t *size,
                                 void *value) {
    if (!value)
        return CUPTI_ERROR_INVALID_PARAMETER;
    switch ((int)attribute) {
    case USER_DEFINED_RECORDS: return *(uint8_t *)value ? CUPTI_ERROR_NOT_SUPPORTED : CUPTI_SUCCESS;
    case THREAD_ID_TYPE: return first.cuptiSetThreadIdType(*(CUpti_ActivityThreadIdType *)value);
    case TIMESTAMP_CALLBACK: return set_clock(*(CUpti_TimestampCallbackFunc *)value);
    default: return first.cuptiActivitySetAttribute(attribute, size, value);
    }
}

static CUptiResult next_record(SUBSCRIBER, uint8_t *buffer, size_t used, CUpti_Activity **record) {
    return first.cuptiActivityGetNextRecord(buffer, used, record);
}

static CUptiResult count_dropped(SUBSCRIBER, CUcontext context, uint32_t stream, size_t *count) {
    return first.cuptiActivityGetNumDroppedRecords(context, stream, count);
}

static CUptiResult push_id(SUBSCRIBER, CUpti_ExternalCorrelationKind kind, uint64_t id) {
    return first.cuptiActivityPushExternalCorrelationId(kind, id);
}

static CUptiResult pop_id(SUBSCRIBER, CUpti_ExternalCorrelationKind kind, uint64_t *id) {
    return first.cuptiActivityPopExternalCorrelationId(kind, id);
}

static CUptiResult read_clock(SUBSCRIBER, uint64_t *time) {
    return first.cuptiGetTimestamp(time);
}

void ht_cupti_v2_adapt(void) {
    static const ht_hook hooks[] = {
        {"cuptiActivityRegisterCallbacks_v2", register_buffers, NULL},
        {"cuptiActivityEnable_v2", enable, NULL},
        {"cuptiActivityEnableAndDump_v2", enable_and_dump, NULL},
        {"cuptiActivityDisable_v2", disable, NULL},
        {"cuptiActivityGetAttribute_v2", get_attribute, NULL},
        {"cuptiActivitySetAttribute_v2", set_attribute, NULL},
        {"cuptiActivityGetNextRecord_v2", next_record, NULL},
        {"cuptiActivityGetNumDroppedRecords_v2", count_dropped, NULL},
        {"cuptiActivityPushExternalCorrelationId_v2", push_id, NULL},
        {"cuptiActivityPopExternalCorrelationId_v2", pop_id, NULL},
        {"cuptiGetTimestamp_v2", read_clock, NULL},
    };
#define FIND(name) first.name = dlsym(ht_cuda_api.cupti_library, #name);
    FIRST_VERSIONS(FIND)
    ht_hook_exports(ht_cuda_api.cupti_library, hooks, HT_COUNT(hooks));
    ht_hook_imports(hooks, HT_COUNT(hooks));
}
