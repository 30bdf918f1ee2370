// When SM counters are read. On the mock driver.
#include "scenario.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(by_default_only_a_kernel_that_the_program_waits_for_is_counted),
        SCENARIO(on_request_the_first_launches_are_counted),
        SCENARIO(without_counters_the_trace_is_whole_and_says_why),
        SCENARIO(counting_a_kernel_that_needs_a_later_launch_is_given_up),
        SCENARIO(a_kernel_that_waits_for_the_host_is_counted),
        SCENARIO(counts_leave_out_later_work_and_survive_an_exit_with_no_wait),
        SCENARIO(a_gpu_that_is_shared_out_gets_no_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
