// When SM counters are read. On the mock driver.
#include "scenario.h"

#include <string.h>

#define BY_DEFAULT HT_ENV_METRICS "="

// Which launches have counters, as a set of bits.
static uint64_t counted(const outcome *result) {
    uint64_t ordinals = 0;
    for (size_t i = 0; i < result->trace->launch_count; i++) {
        const ht_traced_launch *launch = &result->trace->launches[i];
        for (size_t j = 0; j < launch->metric_count; j++)
            assert_true(launch->metrics[j].value == 1);
        if (launch->metric_count)
            ordinals |= 1ULL << launch->launch.ordinal;
    }
    return ordinals;
}

static void wait_after_ten(void) {
    mock_job job = {.module = scenario_module(2)};
    for (int i = 0; i < 30; i++) {
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
        if (i % 10 == 9)
            CALL(cuCtxSynchronize());
    }
}

TEST(by_default_only_a_kernel_that_the_program_waits_for_is_counted) {
    const outcome *result = RUN(wait_after_ten, BY_DEFAULT);
    assert_string_equal(traced(result, "first"), "0 2 7 10 20");
    assert_int_equal(counted(result), 1 << 10);
    assert_int_equal(result->activity_count, 30);
    assert_int_equal(result->trace->launches[3].launch.flags, HT_LAUNCH_COUNTED);
    assert_int_equal(counted(RUN(scenario_typical, BY_DEFAULT)), 0);
    assert_int_equal(counted(RUN(wait_after_ten, BY_DEFAULT, HT_ENV_LAUNCH_EVERY "=2")), 0);
    assert_int_equal(counted(RUN(wait_after_ten, HT_ENV_METRICS "=off")), 0);
}

TEST(on_request_the_first_launches_are_counted) {
    const outcome *result = RUN(wait_after_ten, HT_ENV_METRICS "=sm__a,sm__b.max");
    assert_int_equal(counted(result), 1 << 0 | 1 << 2);
    assert_string_equal(result->trace->launches->metrics[0].name, "sm__a.sum");
    assert_string_equal(result->trace->launches->metrics[1].name, "sm__b.max");
}

static void expect_unavailable(const char *metrics, const char *quirk, const char *words) {
    const outcome *result = RUN(wait_after_ten, metrics, quirk);
    assert_string_equal(traced(result, "first"), "0 2 7 20");
    assert_int_equal(counted(result), 0);
    assert_int_equal(notes(result, HT_NOTE_METRICS_UNAVAILABLE, words), 1);
}

TEST(without_counters_the_trace_is_whole_and_says_why) {
    expect_unavailable(HT_ENV_METRICS "=on", "MOCK_QUIRK=counters-denied", "ERR_NVGPUCTRPERM");
    expect_unavailable(HT_ENV_METRICS "=sm__a,typo", NULL, "no metric typo");
    expect_unavailable(HT_ENV_METRICS "=a__,b__,c__,d__,e__,f__,g__,h__,i__,j__", NULL, "2 passes");
}

static void need_a_later_launch(void) {
    atomic_int flag = 0;
    mock_job waiter = {.module = scenario_module(1), .awaits = &flag};
    mock_job raiser = {.module = waiter.module, .raises = &flag};
    scenario_launch(scenario_function(waiter.module, "first"), &waiter, STEPS, scenario_stream());
    for (int i = 0; i < 3; i++) {
        scenario_launch(scenario_function(waiter.module, "second"), &raiser, STEPS, NULL);
        CALL(cuCtxSynchronize());
    }
}

TEST(counting_a_kernel_that_needs_a_later_launch_is_given_up) {
    const outcome *result = RUN(need_a_later_launch, HT_ENV_METRICS "=on");
    assert_int_equal(counted(result), 1 << 2);
    assert_int_equal(notes(result, HT_NOTE_METRICS_UNAVAILABLE, "the kernel ran"), 1);
}

static void answer_each_launch(void) {
    atomic_int flag;
    mock_job job = {.module = scenario_module(2), .awaits = &flag};
    for (int i = 0; i < 6; i++) {
        flag = 0;
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
        flag = 1;
        CALL(cuCtxSynchronize());
    }
}

TEST(a_kernel_that_waits_for_the_host_is_counted) {
    assert_int_equal(counted(RUN(answer_each_launch, BY_DEFAULT)), 1 << 2);
}

static void clear_after_a_launch(void) {
    static int word;
    static mock_job job = {.milliseconds = 20};
    job.module = scenario_module(2);
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuMemsetD32Async((CUdeviceptr)&word, 0, 1, NULL));
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
}

TEST(counts_leave_out_later_work_and_survive_an_exit_with_no_wait) {
    const outcome *result =
        RUN(clear_after_a_launch, HT_ENV_METRICS "=on", HT_ENV_LAUNCH_SKIP "=0");
    assert_int_equal(counted(result), 1 << 0 | 1 << 1);
    assert_int_equal(result->activity_count, 3);
}

static void launch_in_a_stream(void) {
    mock_job job = {.module = scenario_module(2)};
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, scenario_stream());
    CALL(cuCtxSynchronize());
}

TEST(a_gpu_that_is_shared_out_gets_no_counters) {
    expect_unavailable(HT_ENV_METRICS "=on", "MOCK_QUIRK=mps", "MPS");
    const outcome *result =
        RUN(launch_in_a_stream, HT_ENV_METRICS "=on", "MOCK_QUIRK=green-streams");
    assert_string_equal(traced(result, "first"), "0");
    assert_int_equal(counted(result), 0);
    assert_int_equal(notes(result, HT_NOTE_METRICS_UNAVAILABLE, "green context"), 1);
}

static CUevent timed_event(void) {
    CUevent event;
    CALL(cuEventCreate(&event, CU_EVENT_DEFAULT));
    return event;
}

// As Triton's do_bench: one launch, five between two events, a warm-up, and many between events.
static void benchmark(const char *kernel) {
    mock_job job = {.module = scenario_module(2), .milliseconds = 1};
    const int counts[] = {1, 5, 10, 30};
    for (int round = 0; round < 4; round++) {
        if (round % 2)
            CALL(cuEventRecord(timed_event(), NULL));
        for (int i = 0; i < counts[round]; i++)
            scenario_launch(scenario_function(job.module, kernel), &job, STEPS, NULL);
        CALL(cuCtxSynchronize());
    }
}

static void benchmark_first(void) {
    benchmark("first");
}

static void benchmark_plain(void) {
    benchmark("plain");
}

TEST(launches_that_the_program_times_together_are_not_counted) {
    assert_int_equal(counted(RUN(benchmark_first, BY_DEFAULT)), 1 << 6);
    const outcome *result = RUN(benchmark_plain, BY_DEFAULT);
    for (size_t i = 0; i < result->activity_count; i++)
        assert_int_equal(result->activities[i].flags, i == 6 ? HT_ACTIVITY_COUNTED : 0);
}

static CUstream beside;

// The steps go on for long enough that the timeline has shown which kernel matters.
static void run_steps(void) {
    mock_job heavy = {.module = scenario_module(2), .milliseconds = 5};
    mock_job light = {.module = heavy.module};
    for (int step = 0; step < 80; step++) {
        scenario_launch(scenario_function(heavy.module, "plain"), &heavy, STEPS, NULL);
        if (step < 2)
            scenario_launch(scenario_function(heavy.module, "plain"), &light, 2 * STEPS, NULL);
        scenario_launch(scenario_function(heavy.module, "first"), &light, STEPS, beside);
        CALL(cuCtxSynchronize());
    }
}

static void run_steps_in_two_streams(void) {
    beside = scenario_stream();
    run_steps();
}

TEST(a_hot_kernel_with_no_pipeline_is_counted_once_and_alone) {
    const outcome *result = RUN(run_steps, BY_DEFAULT);
    const ht_shape *heavy = shape_of(result, "plain", STEPS);
    assert_int_equal(heavy->metric_count, 9);
    assert_true(heavy->metrics->value == 1 && heavy->counted_ns >= 5000000);
    assert_int_equal(shape_of(result, "plain", 2 * STEPS)->metric_count, 0);
    assert_int_equal(result->activity_count, 2 * 80 + 2);
    heavy = shape_of(RUN(run_steps_in_two_streams, BY_DEFAULT), "plain", STEPS);
    assert_int_equal(heavy->metric_count, 0);
    assert_non_null(strstr(heavy->not_counted, "other streams"));
}

// Three problems on one grid, of which two take the same time.
static void run_kin(void) {
    mock_job usual = {.module = scenario_module(2), .milliseconds = 10};
    mock_job longer = {.module = usual.module, .milliseconds = 25};
    CUfunction plain = scenario_function(usual.module, "plain");
    for (int step = 0; step < 30; step++) {
        scenario_launch(plain, &usual, STEPS, NULL);
        scenario_launch(plain, &usual, 2 * STEPS, NULL);
        scenario_launch(plain, &longer, 3 * STEPS, NULL);
        CALL(cuCtxSynchronize());
        REQUIRE(!mock_holds_counters());
    }
}

TEST(shapes_that_do_the_same_work_are_counted_once_and_a_wait_lets_the_counters_go) {
    const outcome *result = RUN(run_kin, BY_DEFAULT);
    assert_int_equal(shape_of(result, "plain", STEPS)->metric_count +
                         shape_of(result, "plain", 2 * STEPS)->metric_count,
                     9);
    assert_int_equal(shape_of(result, "plain", 3 * STEPS)->metric_count, 9);
}

TEST(a_named_kernel_with_no_pipeline_is_counted_even_if_it_runs_once) {
    const outcome *result = RUN(scenario_typical, BY_DEFAULT, HT_ENV_KERNEL "=plain");
    assert_int_equal(shape_of(result, "plain", STEPS)->metric_count, 9);
    assert_int_equal(result->patches, 0);
    result = RUN(scenario_typical, BY_DEFAULT, HT_ENV_KERNEL "=plain", "MOCK_QUIRK=mps");
    assert_non_null(strstr(shape_of(result, "plain", STEPS)->not_counted, "MPS"));
    result = RUN(benchmark_plain, BY_DEFAULT, "MOCK_QUIRK=counters-denied");
    assert_null(shape_of(result, "plain", STEPS)->not_counted);
    assert_int_equal(notes(result, HT_NOTE_METRICS_UNAVAILABLE, "ERR_NVGPUCTRPERM"), 1);
}

static void need_a_later_plain_launch(void) {
    atomic_int flag = 0;
    mock_job waiter = {.module = scenario_module(2), .awaits = &flag};
    mock_job raiser = {.module = waiter.module, .raises = &flag};
    scenario_launch(scenario_function(waiter.module, "plain"), &waiter, STEPS, scenario_stream());
    scenario_launch(scenario_function(waiter.module, "plain"), &raiser, 2 * STEPS, NULL);
    CALL(cuCtxSynchronize());
}

TEST(counting_a_named_kernel_does_not_keep_back_the_launch_that_it_needs) {
    const outcome *result = RUN(need_a_later_plain_launch, BY_DEFAULT, HT_ENV_KERNEL "=plain");
    assert_non_null(strstr(shape_of(result, "plain", STEPS)->not_counted, "other work"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(by_default_only_a_kernel_that_the_program_waits_for_is_counted),
        SCENARIO(on_request_the_first_launches_are_counted),
        SCENARIO(without_counters_the_trace_is_whole_and_says_why),
        SCENARIO(counting_a_kernel_that_needs_a_later_launch_is_given_up),
        SCENARIO(a_kernel_that_waits_for_the_host_is_counted),
        SCENARIO(counts_leave_out_later_work_and_survive_an_exit_with_no_wait),
        SCENARIO(a_gpu_that_is_shared_out_gets_no_counters),
        SCENARIO(launches_that_the_program_times_together_are_not_counted),
        SCENARIO(a_hot_kernel_with_no_pipeline_is_counted_once_and_alone),
        SCENARIO(shapes_that_do_the_same_work_are_counted_once_and_a_wait_lets_the_counters_go),
        SCENARIO(a_named_kernel_with_no_pipeline_is_counted_even_if_it_runs_once),
        SCENARIO(counting_a_named_kernel_does_not_keep_back_the_launch_that_it_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
