// The process's signal handlers, stacks and descriptors are the program's own. On the mock driver.
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    SMALL_STACK_BYTES = 64 << 10,
    FILES = 8,
};

static volatile sig_atomic_t handled;

static void handle(int signal_number) {
    handled = signal_number;
}

static void handle_signals_if_nobody_does(void) {
    // A library that is loaded later finds its functions in this way.
    __typeof__(signal) *looked_up = dlsym(RTLD_DEFAULT, "bsd_signal");
    struct sigaction old;
    scenario_repeat(1);
    REQUIRE(signal(SIGHUP, handle) == SIG_DFL && looked_up(SIGABRT, handle) == SIG_DFL);
    REQUIRE(sysv_signal(SIGINT, handle) == SIG_DFL);
    REQUIRE(!sigaction(SIGTERM, NULL, &old) && old.sa_handler == SIG_DFL);
    CALL(sigaction(SIGTERM, &(struct sigaction){.sa_handler = handle}, NULL));
    raise(SIGTERM);
    REQUIRE(handled == SIGTERM);
    CALL(sigaction(SIGTERM, &old, NULL));
    scenario_repeat(1);
    raise(SIGTERM);
}

TEST(the_program_finds_the_default_actions_and_can_put_them_back) {
#ifdef __SANITIZE_ADDRESS__
    skip(); // the sanitizer wraps these functions, and calls libc's where we cannot see
#endif
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    const outcome *result = RUN_TO_ANY_END(handle_signals_if_nobody_does, NULL);
    assert_int_equal(result->status, SIGTERM);
    assert_int_equal(result->trace->launch_count, 2);
    assert_true(result->trace->launches[1].duration_ns > 0);
}

static void launch_once(void) {
    scenario_repeat(1);
}

static void *launch_in_thread(void *unused) {
    launch_once();
    return unused;
}

static void use_small_stacks(void) {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    CALL(pthread_attr_setstacksize(&small, SMALL_STACK_BYTES));
    CALL(pthread_setattr_default_np(&small));
    CALL(pthread_create(&thread, NULL, launch_in_thread, NULL));
    CALL(pthread_join(thread, NULL));
}

static void use_a_fiber(void) {
    ucontext_t home, fiber;
    char *stack =
        mmap(NULL, SMALL_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CALL(mprotect(stack, 1, PROT_NONE));
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SMALL_STACK_BYTES};
    fiber.uc_link = &home;
    makecontext(&fiber, launch_once, 0);
    CALL(swapcontext(&home, &fiber));
}

TEST(a_small_stack_is_enough_to_launch_from) {
    assert_true(RUN(use_small_stacks, HT_ENV_METRICS "=on")->trace->launches->metric_count);
    assert_true(RUN(use_a_fiber, HT_ENV_METRICS "=on")->trace->launches->metric_count);
}

static void expect_empty(int first, int last) {
    struct stat status;
    for (int fd = first; fd <= last; fd++)
        REQUIRE(!fstat(fd, &status) && status.st_size == 0);
}

static void close_every_descriptor(void) {
    scenario_repeat(1);
    CALL(cuDevicePrimaryCtxReset(0));
    closefrom(STDERR_FILENO);
    for (int i = 0; i < FILES; i++)
        REQUIRE(memfd_create("results", 0) == STDERR_FILENO + i);
    scenario_typical();
    CALL(cuDevicePrimaryCtxReset(0));
    expect_empty(STDERR_FILENO, STDERR_FILENO + FILES - 1);
}

static void replace_every_descriptor(void) {
    scenario_repeat(1);
    CALL(cuDevicePrimaryCtxReset(0));
    int file = memfd_create("results", 0);
    for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            REQUIRE(dup2(file, fd) == fd);
    scenario_typical();
    CALL(cuDevicePrimaryCtxReset(0));
    expect_empty(file, file);
}

TEST(nothing_is_written_to_a_descriptor_that_the_program_has_taken) {
    assert_int_equal(RUN(close_every_descriptor, HT_ENV_PROGRESS "=1")->trace->launch_count, 6);
    assert_int_equal(RUN(replace_every_descriptor, NULL)->trace->launch_count, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(the_program_finds_the_default_actions_and_can_put_them_back),
        SCENARIO(a_small_stack_is_enough_to_launch_from),
        SCENARIO(nothing_is_written_to_a_descriptor_that_the_program_has_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
