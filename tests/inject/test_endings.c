// However the program ends, its status is its own and its records are kept. On the mock driver.
#include "scenario.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static mock_job job;

static void launch(void) {
    job.module = job.module ? job.module : scenario_module(2);
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
}

static void end_without_waiting(void) {
    job.milliseconds = 50;
    launch();
}

TEST(a_launch_still_running_at_exit_is_waited_for) {
    const ht_traced_launch *only = RUN(end_without_waiting, NULL)->trace->launches;
    assert_int_equal(only->launch.flags, HT_LAUNCH_COLD);
    assert_true(only->event_count && only->duration_ns);
}

static void end_quickly(void) {
    scenario_repeat(1);
    _exit(3);
}

static void end_by_signal(void) {
    scenario_repeat(1);
    raise(SIGTERM);
}

static void expect_partial(void (*program)(void), int status) {
    const outcome *result = RUN_TO_ANY_END(program, NULL);
    assert_int_equal(result->status, status);
    assert_false(result->trace->complete);
    assert_int_equal(result->trace->launch_count, 1);
    assert_int_equal(result->trace->launches->event_count, CTAS * WARPS * STEPS);
    assert_true(result->trace->launches->duration_ns > 0);
}

TEST(an_abrupt_end_keeps_the_last_launch) {
    expect_partial(end_quickly, W_EXITCODE(3, 0));
    expect_partial(end_by_signal, SIGTERM);
}

static void interrupt_a_stuck_kernel(void) {
    static atomic_int never;
    job.awaits = &never;
    launch();
    while (!job.runs)
        usleep(100);
    raise(SIGINT);
}

TEST(a_stuck_kernel_is_read_as_it_stands) {
    signal(SIGINT, SIG_DFL); // a shell has its background jobs ignore it
    const outcome *result = RUN_TO_ANY_END(interrupt_a_stuck_kernel, NULL);
    assert_int_equal(result->status, SIGINT);
    assert_true(result->trace->launches->launch.flags & HT_LAUNCH_UNFINISHED);
    assert_int_equal(result->trace->launches->event_count, CTAS * WARPS * STEPS);
}

static void interrupt(int signal_number) {
    (void)signal_number;
    raise(SIGINT);
}

static void interrupt_a_copy(void) {
    static atomic_int never;
    int to, from = 0;
    job.awaits = &never;
    launch();
    signal(SIGALRM, interrupt);
    ualarm(300000, 0);
    cuMemcpyDtoH(&to, (CUdeviceptr)&from, sizeof to);
}

TEST(a_copy_behind_a_stuck_kernel_does_not_lock_the_worker_out) {
    signal(SIGINT, SIG_DFL);
    const outcome *result = RUN_TO_ANY_END(interrupt_a_copy, NULL);
    assert_int_equal(result->status, SIGINT);
    assert_int_equal(result->trace->launch_count, 1);
}

static struct sigaction previous;

static void chain(int signal_number) {
    if (previous.sa_handler != SIG_DFL)
        previous.sa_handler(signal_number);
}

static void handle_the_signal(void) {
    CALL(sigaction(SIGTERM, &(struct sigaction){.sa_handler = chain}, &previous));
    raise(SIGTERM);
    scenario_repeat(1);
}

TEST(a_signal_that_the_program_handles_ends_nothing) {
    assert_int_equal(RUN(handle_the_signal, NULL)->trace->launch_count, 1);
}

static bool is_forked_child;

// In a forked child, the leak check can wait forever for a lock that a vanished thread held.
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) {
    return is_forked_child;
}

static void fork_children(void) {
    scenario_repeat(1);
    // This waits for the worker, so that it is not in the sanitizer's malloc at the fork.
    CALL(cuDevicePrimaryCtxReset(0));
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        is_forked_child = !child;
        if (!child)
            alarm(20);
        if (!child && i == 2)
            raise(SIGTERM);
        if (!child && i == 1)
            _exit(0);
        if (!child)
            exit(0);
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == (i == 2 ? SIGTERM : 0));
    }
    scenario_repeat(1);
}

TEST(forked_children_leave_the_trace_alone) {
    assert_int_equal(RUN(fork_children, NULL)->trace->launch_count, 2);
}

static void fault(void) {
    job.faults = true;
    launch();
    REQUIRE(cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(a_gpu_fault_is_named) {
    const outcome *result = RUN_TO_ANY_END(fault, NULL);
    assert_int_equal(result->status, 0);
    assert_false(result->trace->complete);
    assert_int_equal(notes(result, HT_NOTE_PROBLEM, "GPU reported an error"), 1);
}

static void fill_the_disk(void) {
    scenario_repeat(1);
    CALL(setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, 8192}));
    scenario_repeat(200);
}

TEST(a_full_disk_leaves_a_readable_start) {
    const outcome *result = RUN_TO_ANY_END(fill_the_disk, HT_ENV_LAUNCH_SKIP "=0");
    assert_int_equal(result->status, 0);
    assert_false(result->trace->complete);
    assert_in_range(result->trace->launch_count, 1, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(a_launch_still_running_at_exit_is_waited_for),
        SCENARIO(an_abrupt_end_keeps_the_last_launch),
        SCENARIO(a_stuck_kernel_is_read_as_it_stands),
        SCENARIO(a_copy_behind_a_stuck_kernel_does_not_lock_the_worker_out),
        SCENARIO(a_signal_that_the_program_handles_ends_nothing),
        SCENARIO(forked_children_leave_the_trace_alone),
        SCENARIO(a_gpu_fault_is_named),
        SCENARIO(a_full_disk_leaves_a_readable_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
