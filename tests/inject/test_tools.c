// The program's NVTX ranges, and its own use of CUPTI. On the mock driver.
#include "scenario.h"

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <string.h>
#include <time.h>

static mock_job job;

static void launch(int count) {
    job.module = job.module ? job.module : scenario_module(2);
    for (int i = 0; i < count; i++)
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuCtxSynchronize());
}

static void mark_ranges(void) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, "step")};
    REQUIRE(nvtxRangePop() < 0);
    nvtxRangePushW(L"tout \u00e0 \u4e00");
    launch(3);
    nvtxRangePushA("step");
    launch(1);
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePop();
    launch(1);
    nvtxDomainRangePop(domain);
    nvtxRangeId_t id = nvtxRangeStartA("late");
    launch(1);
    nvtxRangeEnd(id);
    nvtxRangeEnd(id);
    launch(3);
    nvtxRangePop();
}

TEST(ranges_are_in_the_timeline) {
    const outcome *result = RUN(mark_ranges, NULL);
    char text[200] = "";
    for (const ht_activity *item = result->activities;
         item < result->activities + result->activity_count; item++)
        if (item->kind == HT_ACTIVITY_RANGE)
            snprintf(text + strlen(text), 40, "%s@%s:%u ", item->domain ? item->domain : "",
                     item->name, item->depth);
    assert_string_equal(text, "@tout \u00e0 \u4e00:0 @step:1 library@step:0 @late:0 ");
}

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>

// As NVTX 3.2.0 asks, which has no answer of its own to fall back on.
static void ask_whether_enabled(void) {
    intptr_t slots[NVTX3EXT_CBID_nvtxDomainIsEnabled + 1] = {0};
    nvtxExtModuleInfo_t module = {.moduleId = NVTX_EXT_PAYLOAD_MODULEID,
                                  .segmentsCount = 1,
                                  .segments = &(nvtxExtModuleSegment_t){0, HT_COUNT(slots), slots}};
    NvtxExtInitializeInjectionFunc_t initialize = dlsym(
        dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_NOW), "InitializeInjectionNvtxExtension");
    REQUIRE(initialize && initialize(&module) && slots[NVTX3EXT_CBID_nvtxDomainIsEnabled]);
    REQUIRE(nvtxDomainIsEnabled(nvtxDomainCreateA("library")));
    mark_ranges();
}

TEST(every_domain_is_enabled) {
    assert_string_equal(traced(RUN(ask_whether_enabled, HT_ENV_NVTX "=late"), "first"), "5");
}
#endif

static const char *traced_in(const char *variable) {
    return traced(RUN(mark_ranges, variable, HT_ENV_LAUNCH_SKIP "=0"), "first");
}

TEST(a_range_selects_launches) {
    assert_string_equal(traced_in(HT_ENV_NVTX "=step"), "3 4");
    assert_string_equal(traced_in(HT_ENV_NVTX "=library@step"), "4");
    assert_string_equal(traced_in(HT_ENV_NVTX "=late"), "5");
    assert_int_equal(notes(RUN(mark_ranges, HT_ENV_NVTX "=none"), HT_NOTE_UNTRACED, "--nvtx"), 1);
}

static int launches_seen, records_seen;
static atomic_int clock_reads;

static void on_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *details) {
    const CUpti_CallbackData *call = details;
    REQUIRE(data == &job && domain == CUPTI_CB_DOMAIN_DRIVER_API);
    if (id != CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
        return;
    const cuLaunchKernel_params *fields = call->functionParams;
    REQUIRE(fields->f == scenario_function(job.module, "first"));
    launches_seen += call->callbackSite == CUPTI_API_ENTER;
}

static void lend(uint8_t **buffer, size_t *size, size_t *limit) {
    static _Alignas(8) uint8_t bytes[1 << 16];
    *buffer = bytes;
    *size = sizeof bytes;
    *limit = 0;
}

static void take(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size, size_t used) {
    (void)context, (void)stream, (void)size;
    for (CUpti_Activity *record = NULL; !cuptiActivityGetNextRecord(bytes, used, &record);)
        records_seen++;
}

static uint64_t fast_clock(void) {
    struct timespec now;
    clock_reads++;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 3 * ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

// The calls that torch.profiler makes.
static void profile(int count) {
    CALL(cuptiActivityRegisterTimestampCallback(fast_clock));
    CALL(cuptiActivityRegisterCallbacks(lend, take));
    CALL(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    records_seen = 0;
    job.twin_runs = 0;
    launch(count);
    CALL(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CALL(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    REQUIRE(records_seen == count && job.twin_runs == 0);
}

static void use_cupti(void) {
    // One way to reach CUPTI is to be linked to it, and the other is this.
    __typeof__(cuptiSubscribe) *subscribe = dlsym(RTLD_DEFAULT, "cuptiSubscribe");
    CUpti_SubscriberHandle subscriber, second;
    CALL(subscribe(&subscriber, on_callback, &job));
    REQUIRE(cuptiSubscribe(&second, on_callback, NULL) != CUPTI_SUCCESS);
    CALL(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    launch(1);
    profile(5);
    CALL(cuptiUnsubscribe(subscriber));
    launch(2);
    profile(4);
    job.milliseconds = 20;
    launch(1);
    REQUIRE(launches_seen == 6);
}

TEST(the_programs_profiler_works_and_the_gap_is_named) {
    const outcome *result = RUN(use_cupti, HT_ENV_LAUNCH_SKIP "=0");
    assert_string_equal(traced(result, "first"), "0 6 7 12");
    assert_int_equal(notes(result, HT_NOTE_GAP, "its 5 launches"), 1);
    assert_int_equal(notes(result, HT_NOTE_GAP, "its 4 launches"), 1);
    assert_int_equal(result->activity_count, 4);
    // The profiler's clock is no longer in place.
    const ht_traced_launch *last = &result->trace->launches[3];
    assert_in_range(last->start_ns, last->launch.host_ns - 100000000,
                    last->launch.host_ns + 10000000000);
}

// The calls that JAX's Mosaic profiler makes.
static void measure_and_finalize(int count) {
    CUpti_SubscriberHandle subscriber;
    CALL(cuptiSubscribe(&subscriber, NULL, NULL));
    CALL(cuptiActivityRegisterCallbacks(lend, take));
    CALL(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    records_seen = 0;
    launch(count);
    CALL(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    CALL(cuptiFinalize());
    CALL(cuptiUnsubscribe(subscriber));
    REQUIRE(records_seen == count);
}

static void take_turns_at_cupti(void) {
    profile(1);
    clock_reads = 0;
    launch(1);
    REQUIRE(clock_reads == 0);
    measure_and_finalize(2);
    REQUIRE(clock_reads > 0); // as it would be with no tracer: only finalizing removes a clock
    clock_reads = 0;
    measure_and_finalize(3);
    launch(1);
    REQUIRE(clock_reads == 0);
}

TEST(a_profiler_may_finalize_and_its_clock_serves_only_itself) {
    assert_string_equal(traced(RUN(take_turns_at_cupti, HT_ENV_LAUNCH_SKIP "=0"), "first"), "1 7");
}

static void take_v2(uint8_t *bytes, size_t size, size_t used, const void *facts) {
    REQUIRE(facts);
    take(NULL, 0, bytes, size, used);
}

// Our headers may be too old to declare these.
#define CALL_V2(name, ...) CALL(((CUptiResult(*)())dlsym(RTLD_DEFAULT, #name "_v2"))(__VA_ARGS__))

static void use_the_second_versions(void) {
    CUpti_SubscriberHandle subscriber;
    launch(1);
    CALL_V2(cuptiSubscribe, &subscriber, NULL, NULL, NULL);
    CALL(mock_cupti_later_function(subscriber));
    CALL_V2(cuptiActivityRegisterCallbacks, subscriber, lend, take_v2);
    CALL_V2(cuptiActivityEnable, subscriber, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, NULL);
    launch(3);
    CALL_V2(cuptiActivityDisable, subscriber, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, NULL);
    CALL(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    CALL(cuptiUnsubscribe(subscriber));
    launch(1);
    REQUIRE(records_seen == 3);
}

TEST(a_profiler_may_use_the_functions_that_take_a_subscriber) {
    const outcome *result = RUN(use_the_second_versions, HT_ENV_LAUNCH_SKIP "=0");
    assert_string_equal(traced(result, "first"), "0 4");
    assert_int_equal(result->activity_count, 2);
}

TEST(a_cupti_that_can_crash_in_a_flush_is_flushed_only_at_the_end) {
    assert_int_equal(RUN(scenario_typical, "MOCK_QUIRK=cupti-13.0")->activity_count, 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(ranges_are_in_the_timeline),
        SCENARIO(a_range_selects_launches),
#ifdef NVTX_EXT_PAYLOAD_MODULEID
        SCENARIO(every_domain_is_enabled),
#endif
        SCENARIO(the_programs_profiler_works_and_the_gap_is_named),
        SCENARIO(a_profiler_may_finalize_and_its_clock_serves_only_itself),
        SCENARIO(a_profiler_may_use_the_functions_that_take_a_subscriber),
        SCENARIO(a_cupti_that_can_crash_in_a_flush_is_flushed_only_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
