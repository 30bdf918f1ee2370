// The program comes first: no deadlock, no sign of the patcher, and a reason for whatever is not
// traced. On the mock driver.
#include "scenario.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static void launch_after_set_up(void) {
    mock_job set_up = {.module = scenario_module(2), .milliseconds = 300};
    mock_job job = {.module = set_up.module};
    scenario_launch(scenario_function(job.module, "plain"), &set_up, STEPS, NULL);
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuCtxSynchronize());
}

TEST(one_launch_behind_other_work_is_traced) {
    assert_string_equal(traced(RUN(launch_after_set_up, NULL), "first"), "0");
}

// Two kernels on two streams, each of which ends only once the other has begun.
static void meet(CUmodule left, CUmodule right, int rounds, bool wait_between) {
    static atomic_int flags[8][2];
    static mock_job jobs[8][2];
    CUstream streams[] = {scenario_stream(), scenario_stream()};
    for (int round = 0; round < rounds; round++) {
        for (int side = 0; side < 2; side++) {
            mock_job *job = &jobs[round][side];
            job->module = side ? right : left;
            job->raises = &flags[round][side];
            job->awaits = &flags[round][!side];
            scenario_launch(scenario_function(job->module, side ? "second" : "first"), job, STEPS,
                            streams[side]);
        }
        if (wait_between || round == rounds - 1)
            CALL(cuCtxSynchronize());
    }
}

static void meet_in_one_module(void) {
    CUmodule module = scenario_module(1);
    meet(module, module, 1, true);
}

static void meet_once(void) {
    meet(scenario_module(2), scenario_module(1), 1, true);
}

static void meet_with_waits(void) {
    meet(scenario_module(2), scenario_module(1), 2, true);
}

static void meet_without_waits(void) {
    meet(scenario_module(2), scenario_module(1), 2, false);
}

static void launch_in_two_streams_at_once(void) {
    static atomic_int flag;
    mock_job held = {.module = scenario_module(1), .awaits = &flag};
    mock_job other = {.module = held.module, .raises = &flag};
    CUfunction kernel = scenario_function(held.module, "first");
    scenario_launch(kernel, &held, STEPS, scenario_stream());
    scenario_launch(kernel, &other, STEPS, scenario_stream());
    CALL(cuCtxSynchronize());
}

TEST(a_kernel_that_reads_constants_is_traced_in_one_stream_at_a_time) {
    const char *every = HT_ENV_LAUNCH_SKIP "=0";
    assert_string_equal(traced(RUN(launch_in_two_streams_at_once, every), "first"), "0 1");
    const outcome *result =
        RUN(launch_in_two_streams_at_once, every, "MOCK_QUIRK=reads-constants", HT_ENV_CACHE "=");
    assert_string_equal(traced(result, "first"), "0");
}

TEST(kernels_that_wait_for_each_other_never_deadlock) {
    assert_string_equal(traced(RUN(meet_in_one_module, NULL), "second"), "0");
    assert_string_equal(traced(RUN(meet_with_waits, NULL), "second"), "1");
    assert_string_equal(traced(RUN(meet_without_waits, NULL), "second"), "1");
    const outcome *result = RUN(meet_once, NULL);
    assert_string_equal(traced(result, "first"), "0");
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "never idle"), 1);
}

// As some benchmarks do: the stream is blocked, filled, and only then let go.
static void fill_a_blocked_stream(void) {
    atomic_int open = 0;
    mock_job gate = {.module = scenario_module(2), .awaits = &open}, job = {.module = gate.module};
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    scenario_launch(scenario_function(job.module, "plain"), &gate, STEPS, NULL);
    for (int i = 0; i < 800; i++)
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    open = 1;
    CALL(cuCtxSynchronize());
}

TEST(launches_behind_a_blocked_stream_are_not_held_for_long) {
    assert_string_equal(traced(RUN(fill_a_blocked_stream, NULL), "first"), "0 2 7 20");
}

static void launch_during_a_capture(void) {
    mock_job slow = {.module = scenario_module(2), .milliseconds = 20};
    mock_job job = {.module = scenario_module(1)};
    CUstream capturing = scenario_stream(), other = scenario_stream();
    CUgraph graph;
    scenario_launch(scenario_function(slow.module, "first"), &slow, STEPS, other);
    CALL(cuStreamBeginCapture(capturing, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scenario_launch(scenario_function(slow.module, "first"), &slow, STEPS, capturing);
    scenario_launch(scenario_function(job.module, "second"), &job, STEPS, other);
    usleep(100000);
    CALL(cuStreamEndCapture(capturing, &graph));
    scenario_launch(scenario_function(job.module, "second"), &job, STEPS, other);
    CALL(cuCtxSynchronize());
}

TEST(a_capture_is_left_alone) {
    const outcome *result = RUN(launch_during_a_capture, NULL);
    assert_string_equal(traced(result, "first"), "0");
    assert_string_equal(traced(result, "second"), "1");
}

TEST(launches_that_were_asked_for_and_missed_are_counted) {
    const outcome *result = RUN(launch_during_a_capture, HT_ENV_LAUNCH_EVERY "=1");
    assert_int_equal(notes(result, HT_NOTE_GAP, ""), 1);
    assert_int_equal(notes(result, HT_NOTE_GAP, "1 of the 2 launches of second"), 1);
    assert_int_equal(notes(result, HT_NOTE_GAP, "never idle"), 1);
}

static void on_child(int signal_number) {
    _Exit(signal_number);
}

static void watch_for_children(void) {
    signal(SIGCHLD, on_child);
    scenario_repeat(1);
    REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    signal(SIGCHLD, SIG_IGN);
    scenario_typical();
}

TEST(the_patcher_goes_unnoticed) {
    assert_int_equal(RUN(watch_for_children, NULL)->trace->launch_count, 6);
}

static void expect_untraced(const char *variable, const char *reason) {
    const outcome *result = RUN(scenario_typical, variable, HT_ENV_CACHE "=");
    assert_int_equal(result->trace->launch_count, 0);
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, reason), 2);
    assert_int_equal(result->activity_count, 32);
}

TEST(a_kernel_without_a_twin_runs_and_says_why) {
    expect_untraced("MOCK_QUIRK=patcher-refuses", "the mock refuses");
    expect_untraced("MOCK_QUIRK=patcher-fails", "the mock fails");
    expect_untraced("MOCK_QUIRK=patcher-crashes", "signal 9");
    expect_untraced(HT_ENV_PATCHER "=/nonexistent", "cannot run /nonexistent");
    expect_untraced("MOCK_QUIRK=hidden-variables", "variable");
    expect_untraced("MOCK_QUIRK=twins-fail", "did not launch");
    expect_untraced("MOCK_QUIRK=full-gpu", "too little free memory");
}

static void expect_problem(const char *variable, const char *words) {
    const outcome *result = RUN(scenario_typical, variable);
    assert_int_equal(result->trace->launch_count, 0);
    assert_int_equal(notes(result, HT_NOTE_PROBLEM, ""), 1);
    assert_int_equal(notes(result, HT_NOTE_PROBLEM, words), 1);
}

TEST(a_machine_that_cannot_trace_gets_one_message) {
    expect_problem("MOCK_QUIRK=ampere", "compute capability 8.0");
    expect_problem("MOCK_QUIRK=subscriber-taken", "another profiler");
    expect_problem("MOCK_QUIRK=swap-ignored", "without its probes");
    expect_problem(HT_ENV_NVDISASM "=", "nvdisasm");
    expect_problem(HT_ENV_CUPTI "=/nonexistent", "cannot load CUPTI");
    expect_problem(HT_ENV_KERNEL "=(", "regular expression");
    expect_problem("NSYS_PROFILING_SESSION_ID=1", "Nsight Systems");
}

TEST(the_cache_is_used_repaired_and_private) {
    assert_int_equal(RUN(scenario_typical, NULL)->patches, 2);
    assert_int_equal(RUN(scenario_typical, NULL)->patches, 0);
    assert_int_equal(RUN(scenario_typical, HT_ENV_DETAIL "=full")->patches, 2);
    char pattern[4096];
    glob_t entries;
    snprintf(pattern, sizeof pattern, "%s/*", scenario_cache());
    assert_int_equal(glob(pattern, 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 4);
    for (size_t i = 0; i < entries.gl_pathc; i++)
        assert_int_equal(truncate(entries.gl_pathv[i], 50), 0);
    globfree(&entries);
    const outcome *result = RUN(scenario_typical, NULL);
    assert_int_equal(result->patches, 2);
    assert_int_equal(result->trace->launch_count, 5);
    assert_int_equal(RUN(scenario_typical, NULL)->patches, 0);
    assert_int_equal(chmod(scenario_cache(), 0777), 0);
    assert_int_equal(RUN(scenario_typical, NULL)->patches, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(one_launch_behind_other_work_is_traced),
        SCENARIO(a_kernel_that_reads_constants_is_traced_in_one_stream_at_a_time),
        SCENARIO(kernels_that_wait_for_each_other_never_deadlock),
        SCENARIO(launches_behind_a_blocked_stream_are_not_held_for_long),
        SCENARIO(a_capture_is_left_alone),
        SCENARIO(launches_that_were_asked_for_and_missed_are_counted),
        SCENARIO(the_patcher_goes_unnoticed),
        SCENARIO(a_kernel_without_a_twin_runs_and_says_why),
        SCENARIO(a_machine_that_cannot_trace_gets_one_message),
        SCENARIO(the_cache_is_used_repaired_and_private),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
