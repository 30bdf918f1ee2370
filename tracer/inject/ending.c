#include "inject/ending.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/collect/worker.h"
#include "inject/host/hook.h"
#include "inject/host/host.h"
#include "inject/host/signals.h"

static void finish_at_exit(void) {
    ht_worker_finish(HT_ENDING_NORMAL);
}

// The program's own exit handlers may still launch kernels after this one.
static void catch_up_at_exit(void) {
    if (ht_worker_is_running())
        ht_worker_catch_up(NULL);
}

static void finish_abruptly(void) {
    ht_worker_finish(HT_ENDING_ABRUPT);
}

// Python's forked workers all end this way.
static void finish_and_exit(int status) {
    finish_abruptly();
    syscall(SYS_exit_group, status);
}

void ht_ending_watch(void) {
    static const ht_hook exits[] = {{"_exit", finish_and_exit, NULL},
                                    {"_Exit", finish_and_exit, NULL}};
    atexit(finish_at_exit);
    ht_hook_imports(exits, HT_COUNT(exits));
    ht_signals_watch(finish_abruptly);
}

static void watch_late(void) {
    atexit(catch_up_at_exit);
}

void ht_ending_watch_late(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_late);
}
