#include "inject/ending.h"

#include <stdlib.h>

#include "inject/host.h"
#include "inject/worker.h"

static void finish_at_exit(void) {
    ht_worker_finish(HT_ENDING_NORMAL);
}

// The program's own exit handlers may still launch kernels after this one.
static void catch_up_at_exit(void) {
    if (ht_worker_is_running())
        ht_worker_catch_up(NULL);
}

void ht_ending_watch(void) {
    atexit(finish_at_exit);
}

static void watch_late(void) {
    atexit(catch_up_at_exit);
}

void ht_ending_watch_late(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_late);
}
