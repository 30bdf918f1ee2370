// Which launches are traced, and what is recorded of them. On the mock driver.
#include "scenario.h"

#include <cudaProfiler.h>
#include <pthread.h>
#include <string.h>

TEST(the_default_is_the_first_launch_and_three_warm_ones) {
    const outcome *result = RUN(scenario_typical, NULL);
    assert_string_equal(traced(result, "first"), "0 2 7 20");
    assert_string_equal(traced(result, "second"), "0");
    assert_string_equal(traced(result, "plain"), "");
    assert_int_equal(result->trace->parts->note_count, 0);
    for (size_t i = 0; i < 4; i++) {
        const ht_traced_launch *launch = &result->trace->launches[i];
        assert_int_equal(launch->launch.flags, i ? 0 : HT_LAUNCH_COLD);
        assert_int_equal(launch->event_count, CTAS * WARPS * STEPS);
        assert_int_equal(launch->lost_records, 0);
        assert_true(launch->duration_ns > 0 && launch->untraced_count > 0);
    }
}

TEST(outlines_are_added_unless_the_user_chose_the_detail_or_the_launches) {
    const outcome *result = RUN(scenario_typical, HT_ENV_DETAIL "=");
    assert_string_equal(traced(result, "first"), "0 2 4 6 7 20");
    for (size_t i = 0; i < 6; i++) {
        const ht_traced_launch *launch = &result->trace->launches[i];
        assert_int_equal(launch->launch.detail,
                         i == 2 || i == 3 ? HT_DETAIL_OUTLINE : HT_DETAIL_PIPELINE);
        assert_int_equal(launch->launch.shape, result->trace->launches->launch.shape);
        assert_true(launch->untraced_count > 0);
    }
    assert_int_equal(result->trace->parts->note_count, 0);
    result = RUN(scenario_typical, HT_ENV_DETAIL "=", HT_ENV_LAUNCH_COUNT "=2");
    assert_string_equal(traced(result, "first"), "0 1");
}

TEST(a_kernel_whose_outline_is_refused_is_traced_without_one) {
    const outcome *result = RUN(scenario_typical, HT_ENV_DETAIL "=", "MOCK_QUIRK=no-outlines");
    assert_string_equal(traced(result, "first"), "0 2 7 20");
    assert_int_equal(result->trace->parts->note_count, 0);
}

TEST(the_timeline_has_the_programs_work_and_none_of_ours) {
    const outcome *result = RUN(scenario_typical, NULL);
    assert_int_equal(result->activity_count, 32);
    int twins = 0;
    for (size_t i = 0; i < result->activity_count; i++)
        twins += !!(result->activities[i].flags & HT_ACTIVITY_TRACED);
    assert_int_equal(twins, 5);
}

TEST(skip_count_and_every_name_exact_launches) {
    const outcome *result =
        RUN(scenario_typical, HT_ENV_LAUNCH_SKIP "=3", HT_ENV_LAUNCH_COUNT "=2");
    assert_string_equal(traced(result, "first"), "3 4");
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "--launch-skip"), 1);
    assert_string_equal(traced(RUN(scenario_typical, HT_ENV_LAUNCH_SKIP "=28"), "first"), "28 29");
    result = RUN(scenario_typical, HT_ENV_LAUNCH_SKIP "=1", HT_ENV_LAUNCH_EVERY "=9",
                 HT_ENV_LAUNCH_COUNT "=3");
    assert_string_equal(traced(result, "first"), "1 10 19");
}

TEST(jitter_traces_every_launch_and_says_its_seed) {
    const outcome *result = RUN(scenario_typical, HT_ENV_JITTER "=41");
    assert_int_equal(result->trace->launch_count, 31);
    for (size_t i = 0; i < result->trace->launch_count; i++) {
        assert_true(result->trace->launches[i].launch.flags & HT_LAUNCH_JITTERED);
        assert_int_equal(result->trace->launches[i].launch.jitter_seed, 41);
    }
    assert_int_equal(RUN(scenario_typical, HT_ENV_JITTER "=42")->patches, 0);
    assert_int_equal(RUN(scenario_typical, HT_ENV_DETAIL "=full")->patches, 2);
}

TEST(a_kernel_filter_spares_the_others) {
    const outcome *result = RUN(scenario_typical, HT_ENV_KERNEL "=^sec");
    assert_string_equal(traced(result, "first"), "");
    assert_string_equal(traced(result, "second"), "0");
    assert_int_equal(result->patches, 1);
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "--kernel"), 1);
}

static void start_and_stop_profiling(void) {
    mock_job job = {.module = scenario_module(2)};
    for (int i = 0; i < 30; i++) {
        if (i == 10 || i == 13)
            CALL(i == 10 ? cuProfilerStart() : cuProfilerStop());
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    }
    CALL(cuCtxSynchronize());
}

TEST(profiler_start_and_stop_bound_the_tracing) {
    assert_string_equal(traced(RUN(start_and_stop_profiling, NULL), "first"), "0 2 7 10 12");
    assert_string_equal(traced(RUN(start_and_stop_profiling, HT_ENV_FROM_START "=off"), "first"),
                        "10 12");
}

static void launch_many(void) {
    scenario_repeat(300);
}

TEST(named_launches_wait_for_room_in_a_small_pool) {
    const outcome *result =
        RUN(launch_many, HT_ENV_LAUNCH_COUNT "=300", "MOCK_QUIRK=nearly-full-gpu");
    assert_int_equal(result->trace->launch_count, 300);
    for (size_t i = 0; i < 300; i++)
        assert_int_equal(result->trace->launches[i].event_count, CTAS * WARPS * STEPS);
}

TEST(a_small_buffer_counts_what_it_lost) {
    const ht_traced_launch *launch = RUN(scenario_typical, HT_ENV_BUFFER "=4096")->trace->launches;
    assert_true(launch->lost_records > 0);
    assert_int_equal(launch->records + launch->lost_records, CTAS * WARPS * STEPS);
    const outcome *result = RUN(scenario_typical, HT_ENV_BUFFER "=512");
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "raise --buffer"), 2);
}

TEST(other_sms_keep_only_entry_and_exit) {
    ht_trace *trace = RUN(scenario_typical, HT_ENV_SMS "=1,3")->trace;
    const ht_warp *warps = ht_trace_warps(trace, trace->launches, NULL);
    assert_int_equal(trace->launches->warp_count, CTAS * WARPS);
    assert_int_equal(trace->launches->lost_records, 0);
    for (size_t i = 0; i < trace->launches->warp_count; i++) {
        assert_int_equal(warps[i].event_count, warps[i].sm % 2 ? STEPS : 0);
        assert_int_equal(!(warps[i].flags & HT_WARP_UNSELECTED), warps[i].sm % 2);
    }
}

static void vary_the_arguments(void) {
    CUmodule module = scenario_module(2);
    mock_job jobs[] = {{.module = module}, {.module = module}};
    scenario_launch(scenario_function(module, "first"), &jobs[0], STEPS, NULL);
    scenario_launch(scenario_function(module, "first"), &jobs[1], STEPS, NULL);
    scenario_launch(scenario_function(module, "first"), &jobs[0], STEPS + 1, NULL);
    CALL(cuCtxSynchronize());
}

TEST(only_launches_of_one_problem_are_compared) {
    const ht_trace *trace = RUN(vary_the_arguments, NULL)->trace;
    assert_int_equal(trace->launches[0].untraced_count, 1);
    assert_int_equal(trace->launches[1].untraced_count, 0);
}

static void launch_every_way(void) {
    CUlibrary library;
    CUkernel kernel;
    CALL(cuLibraryLoadData(&library, scenario_code(1), NULL, NULL, 0, NULL, NULL, 0));
    CALL(cuLibraryGetKernel(&kernel, library, "first"));
    mock_job job = {.module = (CUmodule)library};
    scenario_launch((CUfunction)kernel, &job, STEPS, NULL);
    CALL(cuCtxSynchronize());

    // Settings that change after the twin was loaded.
    CUdeviceptr constant;
    size_t size;
    CUfunction function = scenario_function(job.module, "first");
    CALL(cuModuleGetGlobal(&constant, &size, job.module, "constant"));
    *(int *)constant = job.constant = 42;
    CALL(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));

    struct {
        mock_job *job;
        int steps;
    } packed = {&job, STEPS};
    size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {2, 1, 1}};
    CUlaunchConfig config = {CTAS, 1, 1, 32 * WARPS, 1, 1, 100000, NULL, &cluster, 1};
    CALL(cuLaunchKernelEx(&config, function, NULL, extra));
    CALL(cuCtxSynchronize());
    REQUIRE(job.twin_runs == 2);
}

TEST(kernel_handles_packed_arguments_and_late_settings_work) {
    const outcome *result =
        RUN(launch_every_way, HT_ENV_LAUNCH_COUNT "=2", "MOCK_QUIRK=reads-constants");
    assert_string_equal(traced(result, "first"), "0 1");
    assert_int_equal(result->trace->launches[1].launch.cluster[0], 2);
    assert_int_equal(result->trace->launches[1].launch.dynamic_shared_bytes, 100000);
}

static void expect_cache(CUfunction function, mock_job *job, CUfunc_cache cache) {
    scenario_launch(function, job, STEPS, NULL);
    CALL(cuCtxSynchronize());
    REQUIRE(job->cache == (int)cache);
}

static void change_settings(void) {
    CUkernel kernel;
    mock_job job = {.module = scenario_module(2)};
    CUfunction function = scenario_function(job.module, "first");
    CALL(cuLibraryGetKernel(&kernel, (CUlibrary)job.module, "first"));
    CALL(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_EQUAL, 0));
    expect_cache(function, &job, CU_FUNC_CACHE_PREFER_EQUAL);
    CALL(cuFuncSetCacheConfig(function, CU_FUNC_CACHE_PREFER_L1));
    CALL(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_SHARED, 0));
    CALL(cuFuncSetAttribute(function, (CUfunction_attribute)MOCK_NEWER_ATTRIBUTE, 3));
    expect_cache((CUfunction)kernel, &job, CU_FUNC_CACHE_PREFER_L1);
    REQUIRE(job.newer_attribute == 3);
}

TEST(a_twin_has_every_attribute_and_the_cache_preference) {
    assert_string_equal(traced(RUN(change_settings, HT_ENV_LAUNCH_SKIP "=0"), "first"), "0 1");
}

static void use_one_name_twice(void) {
    mock_job jobs[] = {{.module = scenario_module(1)}, {.module = scenario_module(2)}};
    for (int i = 0; i < 2; i++)
        scenario_launch(scenario_function(jobs[i].module, "first"), &jobs[i], STEPS, NULL);
    CALL(cuCtxSynchronize());
}

TEST(kernels_of_one_name_get_their_own_twins_or_none) {
    assert_string_equal(traced(RUN(use_one_name_twice, NULL), "first"), "0 0");
    const outcome *result = RUN(use_one_name_twice, "MOCK_QUIRK=anonymous-modules");
    assert_string_equal(traced(result, "first"), "");
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "several modules"), 1);
}

static void reload_and_reset(void) {
    for (int i = 0; i < 20; i++) {
        mock_job job = {.module = scenario_module(1 + i % 2)};
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
        CALL(i == 17 ? cuDevicePrimaryCtxReset(0) : cuModuleUnload(job.module));
    }
}

TEST(unloads_and_resets_lose_nothing) {
    assert_int_equal(RUN(reload_and_reset, NULL)->trace->launch_count, 20);
    assert_int_equal(RUN(reload_and_reset, HT_ENV_DETAIL "=")->trace->launch_count, 20);
}

static void *launch_on_own_stream(void *job) {
    CUstream stream = scenario_stream();
    for (int i = 0; i < 200; i++) {
        scenario_launch(scenario_function(((mock_job *)job)->module, i % 2 ? "first" : "second"),
                        job, STEPS, stream);
        if (i % 16 == 0)
            CALL(cuStreamSynchronize(stream));
    }
    return NULL;
}

static void launch_from_threads(void) {
    mock_job job = {.module = scenario_module(1)};
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CALL(pthread_create(&threads[i], NULL, launch_on_own_stream, &job));
    for (int i = 0; i < 4; i++)
        CALL(pthread_join(threads[i], NULL));
    CALL(cuCtxSynchronize());
    REQUIRE(job.runs == 801);
}

TEST(threads_launch_side_by_side) {
    const outcome *result = RUN(launch_from_threads, HT_ENV_LAUNCH_SKIP "=0");
    assert_int_equal(result->trace->launch_count, 801);
    assert_int_equal(result->activity_count, 801);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(the_default_is_the_first_launch_and_three_warm_ones),
        SCENARIO(outlines_are_added_unless_the_user_chose_the_detail_or_the_launches),
        SCENARIO(a_kernel_whose_outline_is_refused_is_traced_without_one),
        SCENARIO(the_timeline_has_the_programs_work_and_none_of_ours),
        SCENARIO(skip_count_and_every_name_exact_launches),
        SCENARIO(jitter_traces_every_launch_and_says_its_seed),
        SCENARIO(a_kernel_filter_spares_the_others),
        SCENARIO(profiler_start_and_stop_bound_the_tracing),
        SCENARIO(named_launches_wait_for_room_in_a_small_pool),
        SCENARIO(a_small_buffer_counts_what_it_lost),
        SCENARIO(other_sms_keep_only_entry_and_exit),
        SCENARIO(only_launches_of_one_problem_are_compared),
        SCENARIO(kernel_handles_packed_arguments_and_late_settings_work),
        SCENARIO(a_twin_has_every_attribute_and_the_cache_preference),
        SCENARIO(kernels_of_one_name_get_their_own_twins_or_none),
        SCENARIO(unloads_and_resets_lose_nothing),
        SCENARIO(threads_launch_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
