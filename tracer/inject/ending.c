#include "inject/ending.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/collect/worker.h"
#include "inject/host/hook.h"
#include "inject/host/host.h"

static void finish_at_exit(void) {
    ht_worker_finish(HT_ENDING_NORMAL);
}

// The program's own exit handlers may still launch kernels after this one.
static void catch_up_at_exit(void) {
    if (ht_worker_is_running())
        ht_worker_catch_up(NULL);
}

// Python's forked workers all end this way.
static void finish_and_exit(int status) {
    ht_worker_finish(HT_ENDING_ABRUPT);
    syscall(SYS_exit_group, status);
}

static void finish_and_die(int signal_number) {
    struct sigaction installed;
    // A handler that the program added later may call ours, where it would skip the default.
    if (sigaction(signal_number, NULL, &installed) || installed.sa_handler != finish_and_die)
        return;
    ht_worker_finish(HT_ENDING_ABRUPT);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

// Only where the signal would end the program anyway.
static void watch_signal(int signal_number) {
    struct sigaction installed;
    if (!sigaction(signal_number, NULL, &installed) && installed.sa_handler == SIG_DFL)
        sigaction(signal_number, &(struct sigaction){.sa_handler = finish_and_die}, NULL);
}

void ht_ending_watch(void) {
    static const ht_hook exits[] = {{"_exit", finish_and_exit, NULL},
                                    {"_Exit", finish_and_exit, NULL}};
    atexit(finish_at_exit);
    ht_hook_imports(exits, HT_COUNT(exits));
    watch_signal(SIGINT);
    watch_signal(SIGTERM);
    watch_signal(SIGHUP);
    watch_signal(SIGABRT);
}

static void watch_late(void) {
    atexit(catch_up_at_exit);
}

void ht_ending_watch_late(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_late);
}
