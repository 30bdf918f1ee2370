#include "inject/collect/cupti_sharing.h"

#include "inject/collect/activity.h"
#include "inject/collect/cupti_v2.h"
#include "inject/collect/worker.h"
#include "inject/host/hook.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/shapes/gate.h"

enum {
    DOMAINS = 16,
    CALLBACKS = 2048,
    KINDS = 256,
};

static CUpti_SubscriberHandle subscriber;
static bool (*is_ours)(CUpti_CallbackDomain, CUpti_CallbackId);

static struct {
    CUpti_CallbackFunc _Atomic function;
    void *_Atomic data;
    atomic_bool subscribed, wants[DOMAINS][CALLBACKS];
} listener;

// Recursive, because CUPTI calls the program back from inside these calls.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct {
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    CUpti_TimestampCallbackFunc clock;
    bool kinds[KINDS];
    _Atomic uint64_t since_ns; // 0 while the records are ours
} collector;

static struct {
    HT_CUDA_API_POINTER(cuptiActivityEnableContext)
    HT_CUDA_API_POINTER(cuptiActivityDisableContext)
    HT_CUDA_API_POINTER(cuptiActivityEnableAndDump)
    HT_CUDA_API_POINTER(cuptiActivitySetAttribute)
} real;

void ht_cupti_sharing_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    CUpti_CallbackFunc function = listener.function;
    if (function && (unsigned)domain < DOMAINS && id < CALLBACKS && listener.wants[domain][id])
        function(listener.data, domain, id, data);
}

static CUptiResult subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc function,
                             void *data) {
    if (!handle)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (atomic_exchange(&listener.subscribed, true))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    HT_DEBUG("the program subscribes to CUPTI");
    listener.data = data;
    listener.function = function;
    // Our own, so that it is good in any function of a later CUPTI that we do not know.
    *handle = subscriber;
    return CUPTI_SUCCESS;
}

static bool is_listener(CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain) {
    return handle == subscriber && listener.subscribed && (unsigned)domain < DOMAINS;
}

static CUptiResult enable_callback(uint32_t enable, CUpti_SubscriberHandle handle,
                                   CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (!is_listener(handle, domain) || id >= CALLBACKS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    listener.wants[domain][id] = enable;
    return ht_cuda_api.cuptiEnableCallback(enable || is_ours(domain, id), subscriber, domain, id);
}

static CUptiResult enable_domain(uint32_t enable, CUpti_SubscriberHandle handle,
                                 CUpti_CallbackDomain domain) {
    if (!is_listener(handle, domain))
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (CUpti_CallbackId id = 0; id < CALLBACKS; id++)
        // One by one, so that ours are not off even for a moment.
        if (atomic_exchange(&listener.wants[domain][id], enable) && !enable && !is_ours(domain, id))
            ht_cuda_api.cuptiEnableCallback(0, subscriber, domain, id);
    return enable ? ht_cuda_api.cuptiEnableDomain(1, subscriber, domain) : CUPTI_SUCCESS;
}

static CUptiResult enable_all_domains(uint32_t enable, CUpti_SubscriberHandle handle) {
    if (!is_listener(handle, CUPTI_CB_DOMAIN_DRIVER_API))
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (int domain = CUPTI_CB_DOMAIN_DRIVER_API; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
        enable_domain(enable, handle, domain);
    return CUPTI_SUCCESS;
}

static CUptiResult get_callback_state(uint32_t *enabled, CUpti_SubscriberHandle handle,
                                      CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (!enabled || !is_listener(handle, domain) || id >= CALLBACKS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *enabled = listener.wants[domain][id];
    return CUPTI_SUCCESS;
}

// CUPTI allows this after cuptiFinalize too, which has already ended the subscription.
static CUptiResult unsubscribe(CUpti_SubscriberHandle handle) {
    if (handle != subscriber)
        return CUPTI_ERROR_INVALID_PARAMETER;
    enable_all_domains(0, handle);
    listener.function = NULL;
    listener.subscribed = false;
    return CUPTI_SUCCESS;
}

void ht_cupti_sharing_note_gap(void) {
    if (collector.since_ns)
        ht_post_note(
            HT_NOTE_GAP, NULL,
            "the program's own profiler recorded for %.3f s. That stretch is missing from "
            "the timeline, and its %llu launches of kernels with a pipeline were not traced",
            (double)(ht_steady_ns() - collector.since_ns) / HT_SECOND,
            (unsigned long long)ht_gate_yielded_launches());
}

static void pause_recording(void) {
    for (const ht_context *context = ht_contexts(); context; context = context->next)
        if (context->flights && ht_worker_is_running())
            ht_worker_catch_up(NULL);
    ht_activity_stop();
}

static void hand_over(void) {
    if (collector.since_ns)
        return;
    HT_DEBUG("the program takes the activity records");
    ht_gate_yield(true);
    pause_recording();
    collector.since_ns = ht_steady_ns();
    if (collector.clock)
        HT_CUPTI(cuptiActivityRegisterTimestampCallback, collector.clock);
    if (collector.request)
        HT_CUPTI(cuptiActivityRegisterCallbacks, collector.request, collector.complete);
}

// The program is done once it has turned every kind of record off, and has flushed.
static void take_back_if_done(void) {
    for (size_t kind = 0; kind < KINDS; kind++)
        if (collector.kinds[kind])
            return;
    if (!collector.since_ns || !ht_worker_is_running())
        return;
    HT_DEBUG("the activity records are ours again");
    ht_cupti_sharing_note_gap();
    collector.since_ns = 0;
    // The program's clock may count in other units, or be in a library that it unloads.
    if (collector.clock)
        HT_CUPTI(cuptiActivityRegisterTimestampCallback, ht_wall_ns);
    ht_activity_start();
    ht_gate_yield(false);
}

void ht_cupti_sharing_resume(void) {
    pthread_mutex_lock(&lock);
    if (!collector.since_ns)
        ht_activity_start();
    pthread_mutex_unlock(&lock);
}

static CUptiResult register_buffers(CUpti_BuffersCallbackRequestFunc request,
                                    CUpti_BuffersCallbackCompleteFunc complete) {
    if (!request || !complete)
        return CUPTI_ERROR_INVALID_PARAMETER;
    pthread_mutex_lock(&lock);
    collector.request = request;
    collector.complete = complete;
    CUptiResult result =
        collector.since_ns ? ht_cuda_api.cuptiActivityRegisterCallbacks(request, complete) : 0;
    pthread_mutex_unlock(&lock);
    return result;
}

static CUptiResult register_clock(CUpti_TimestampCallbackFunc clock) {
    if (!clock)
        return CUPTI_ERROR_INVALID_PARAMETER;
    pthread_mutex_lock(&lock);
    collector.clock = clock;
    CUptiResult result =
        collector.since_ns ? ht_cuda_api.cuptiActivityRegisterTimestampCallback(clock) : 0;
    pthread_mutex_unlock(&lock);
    return result;
}

// These two enclose a call that turns a kind of record on.
static void begin_enabling(void) {
    pthread_mutex_lock(&lock);
    hand_over();
}

static CUptiResult end_enabling(CUpti_ActivityKind kind, CUptiResult result) {
    collector.kinds[(unsigned)kind % KINDS] |= result == CUPTI_SUCCESS;
    pthread_mutex_unlock(&lock);
    return result;
}

static CUptiResult enable_kind(CUpti_ActivityKind kind) {
    begin_enabling();
    return end_enabling(kind, ht_cuda_api.cuptiActivityEnable(kind));
}

static CUptiResult enable_kind_and_dump(CUpti_ActivityKind kind) {
    begin_enabling();
    return end_enabling(kind, real.cuptiActivityEnableAndDump(kind));
}

static CUptiResult enable_kind_in(CUcontext context, CUpti_ActivityKind kind) {
    begin_enabling();
    return end_enabling(kind, real.cuptiActivityEnableContext(context, kind));
}

static CUptiResult disable_kind_in(CUcontext context, CUpti_ActivityKind kind) {
    pthread_mutex_lock(&lock);
    CUptiResult result = CUPTI_SUCCESS;
    if (collector.since_ns)
        result = context ? real.cuptiActivityDisableContext(context, kind)
                         : ht_cuda_api.cuptiActivityDisable(kind);
    collector.kinds[(unsigned)kind % KINDS] = false;
    pthread_mutex_unlock(&lock);
    return result;
}

static CUptiResult disable_kind(CUpti_ActivityKind kind) {
    return disable_kind_in(NULL, kind);
}

static CUptiResult flush(uint32_t flags) {
    pthread_mutex_lock(&lock);
    CUptiResult result =
        collector.since_ns ? ht_cuda_api.cuptiActivityFlushAll(flags) : CUPTI_SUCCESS;
    if (flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
        take_back_if_done();
    pthread_mutex_unlock(&lock);
    return result;
}

// Some attributes may change only while nothing is being recorded.
static CUptiResult set_attribute(CUpti_ActivityAttribute attribute, size_t *size, void *value) {
    pthread_mutex_lock(&lock);
    bool pauses = !collector.since_ns && ht_worker_is_running();
    if (pauses)
        pause_recording();
    CUptiResult result = real.cuptiActivitySetAttribute(attribute, size, value);
    if (pauses)
        ht_activity_start();
    pthread_mutex_unlock(&lock);
    return result;
}

// Ends only the program's use of CUPTI.
static CUptiResult finalize(void) {
    unsubscribe(subscriber);
    pthread_mutex_lock(&lock);
    for (unsigned kind = 0; kind < KINDS; kind++)
        if (collector.kinds[kind])
            disable_kind(kind);
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    collector.request = NULL;
    collector.complete = NULL;
    collector.clock = NULL;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

void ht_cupti_sharing_start(CUpti_SubscriberHandle ours,
                            bool (*is_our_callback)(CUpti_CallbackDomain domain,
                                                    CUpti_CallbackId id)) {
#define HOOK(name, replacement)                                                                    \
    { #name, replacement, NULL }
#define WRAP(name, replacement)                                                                    \
    { #name, replacement, (void **)&real.name }
    static const ht_hook hooks[] = {
        HOOK(cuptiSubscribe, subscribe),
        HOOK(cuptiSubscribe_v2, subscribe), // its last argument only names the subscriber
        HOOK(cuptiUnsubscribe, unsubscribe),
        HOOK(cuptiEnableCallback, enable_callback),
        HOOK(cuptiEnableDomain, enable_domain),
        HOOK(cuptiEnableAllDomains, enable_all_domains),
        HOOK(cuptiGetCallbackState, get_callback_state),
        HOOK(cuptiActivityRegisterCallbacks, register_buffers),
        HOOK(cuptiActivityRegisterTimestampCallback, register_clock),
        HOOK(cuptiActivityEnable, enable_kind),
        WRAP(cuptiActivityEnableAndDump, enable_kind_and_dump),
        WRAP(cuptiActivityEnableContext, enable_kind_in),
        HOOK(cuptiActivityDisable, disable_kind),
        WRAP(cuptiActivityDisableContext, disable_kind_in),
        HOOK(cuptiActivityFlushAll, flush),
        WRAP(cuptiActivitySetAttribute, set_attribute),
        HOOK(cuptiFinalize, finalize),
    };
    subscriber = ours;
    is_ours = is_our_callback;
    ht_hook_exports(ht_cuda_api.cupti_library, hooks, HT_COUNT(hooks));
    ht_hook_imports(hooks, HT_COUNT(hooks));
    ht_cupti_v2_adapt();
}
