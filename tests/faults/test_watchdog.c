// The watchdog, on the mock driver. A stuck kernel is let go once the library has announced it.
#include "inject/scenario.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#define SHORT_TIMEOUT HT_ENV_HANG_TIMEOUT "=50000000"

static atomic_int go;
static mock_job healthy, stuck = {.awaits = &go};

static void launch(mock_job *job) {
    static CUmodule module;
    job->module = module = module ? module : scenario_module(2);
    scenario_launch(scenario_function(module, "first"), job, STEPS, NULL);
}

static const char *in_parts(const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv(HT_ENV_PARTS), name);
    return path;
}

static bool is_announced(void) {
    glob_t found;
    bool any = glob(in_parts("*" HT_STUCK_ENDING), 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static void release_when_announced(void) {
    while (!is_announced())
        usleep(1000);
    go = 1;
    CALL(cuCtxSynchronize());
}

static void stick_on_the_tenth(void) {
    for (int i = 0; i < 12; i++)
        launch(i == 9 ? &stuck : &healthy);
    release_when_announced();
}

TEST(every_launch_is_traced_and_the_stuck_one_is_saved_once) {
    const outcome *result = RUN(stick_on_the_tenth, SHORT_TIMEOUT);
    assert_string_equal(traced(result, "first"), "0 1 2 3 4 5 6 7 8 9 10 11");
    for (size_t i = 0; i < result->trace->launch_count; i++) {
        const ht_traced_launch *each = &result->trace->launches[i];
        assert_int_equal(each->event_count, CTAS * WARPS * STEPS);
        assert_int_equal(each->launch.flags & ~HT_LAUNCH_COLD,
                         i == 9 ? HT_LAUNCH_STUCK | HT_LAUNCH_UNFINISHED : 0);
    }
}

static void run_slowly(void) {
    healthy.milliseconds = 1500;
    healthy.keeps_writing = true;
    launch(&healthy);
    CALL(cuCtxSynchronize());
    REQUIRE(!is_announced());
}

TEST(a_slow_kernel_is_no_hang) {
    const outcome *result = RUN(run_slowly, HT_ENV_HANG_TIMEOUT "=500000000");
    assert_int_equal(result->trace->launches->launch.flags, HT_LAUNCH_COLD);
}

static void stay_stuck(void) {
    launch(&stuck);
    CALL(cuCtxSynchronize());
}

TEST(kill_on_hang_saves_first) {
    const outcome *result = RUN_TO_ANY_END(stay_stuck, SHORT_TIMEOUT, HT_ENV_KILL_ON_HANG "=1");
    assert_int_equal(result->status, SIGKILL);
    assert_int_equal(result->trace->launch_count, 1);
    assert_true(result->trace->launches->launch.flags & HT_LAUNCH_STUCK);
}

static void survive_an_interrupt(void) {
    launch(&stuck);
    close(open(in_parts(HT_INTERRUPT_FILE), O_WRONLY | O_CREAT, 0600));
    release_when_announced();
}

TEST(ctrl_c_ends_the_wait_for_the_timeout) {
    const outcome *result = RUN(survive_an_interrupt, HT_ENV_HANG_TIMEOUT "=1000000000000");
    assert_true(result->trace->launches->launch.flags & HT_LAUNCH_STUCK);
}

static void terminate_while_running(void) {
    stuck.keeps_writing = getenv("KEEPS_WRITING");
    launch(&stuck);
    while (!stuck.runs)
        usleep(100);
    raise(SIGTERM);
}

TEST(at_the_end_only_a_launch_that_stands_still_is_stuck) {
    uint32_t flags = RUN_TO_ANY_END(terminate_while_running, NULL)->trace->launches->launch.flags;
    assert_int_equal(flags, HT_LAUNCH_COLD | HT_LAUNCH_UNFINISHED | HT_LAUNCH_STUCK);
    flags =
        RUN_TO_ANY_END(terminate_while_running, "KEEPS_WRITING=1")->trace->launches->launch.flags;
    assert_int_equal(flags, HT_LAUNCH_COLD | HT_LAUNCH_UNFINISHED);
}

static void trap_in_the_end(void) {
    healthy = (mock_job){.milliseconds = 800, .traps = true};
    healthy.keeps_writing = getenv("KEEPS_WRITING");
    launch(&healthy);
    REQUIRE(cuCtxSynchronize() != CUDA_SUCCESS);
}

TEST(a_launch_that_stands_still_and_then_traps_keeps_its_records) {
    const ht_trace *trace = RUN_TO_ANY_END(trap_in_the_end, NULL)->trace;
    assert_int_equal(trace->launch_count, 1);
    assert_int_equal(trace->launches->event_count, CTAS * WARPS * STEPS);
    assert_int_equal(trace->launches->launch.flags & ~HT_LAUNCH_COLD,
                     HT_LAUNCH_UNFINISHED | HT_LAUNCH_STUCK | HT_LAUNCH_FAILED);
    assert_int_equal(RUN_TO_ANY_END(trap_in_the_end, "KEEPS_WRITING=1")->trace->launch_count, 0);
}

#define BLOCKING "CUDA_LAUNCH_BLOCKING=1"

static void trap_in_the_call(void) {
    healthy = (mock_job){.module = scenario_module(2), .milliseconds = 800, .traps = true};
    int steps = STEPS;
    CUresult result =
        cuLaunchKernel(scenario_function(healthy.module, "first"), CTAS, 1, 1, 32 * WARPS, 1, 1, 0,
                       NULL, (void *[]){&(mock_job *){&healthy}, &steps}, NULL);
    REQUIRE(result == CUDA_ERROR_ILLEGAL_ADDRESS && healthy.runs == 1);
}

TEST(a_launch_that_blocks_its_call_is_watched) {
    const outcome *result =
        RUN_TO_ANY_END(stay_stuck, SHORT_TIMEOUT, HT_ENV_KILL_ON_HANG "=1", BLOCKING);
    assert_int_equal(result->status, SIGKILL);
    assert_int_equal(result->trace->launch_count, 1);
    assert_true(result->trace->launches->launch.flags & HT_LAUNCH_STUCK);
    result = RUN_TO_ANY_END(trap_in_the_call, BLOCKING);
    assert_int_equal(result->status, 0);
    assert_int_equal(result->trace->launches->event_count, CTAS * WARPS * STEPS);
}

static void stick_untraced(void) {
    launch(&healthy);
    launch(&stuck);
    usleep(1500000);
    raise(SIGTERM);
}

TEST(an_untraced_hang_gets_advice) {
    const outcome *result = RUN_TO_ANY_END(stick_untraced, NULL);
    assert_string_equal(traced(result, "first"), "0");
    assert_int_equal(notes(result, HT_NOTE_PROBLEM, "rerun with --hang-timeout"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(every_launch_is_traced_and_the_stuck_one_is_saved_once),
        SCENARIO(a_slow_kernel_is_no_hang),
        SCENARIO(kill_on_hang_saves_first),
        SCENARIO(ctrl_c_ends_the_wait_for_the_timeout),
        SCENARIO(at_the_end_only_a_launch_that_stands_still_is_stuck),
        SCENARIO(a_launch_that_stands_still_and_then_traps_keeps_its_records),
        SCENARIO(a_launch_that_blocks_its_call_is_watched),
        SCENARIO(an_untraced_hang_gets_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
