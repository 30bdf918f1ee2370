// The library's one long-lived thread. It follows traced launches, and alone writes the trace.
// Others only ever wait for it a bounded time, so it cannot hang the program.
#ifndef HT_INJECT_COLLECT_WORKER_H
#define HT_INJECT_COLLECT_WORKER_H

#include "inject/collect/flight.h"

// `at_end` runs on the worker just before the trace is closed, and may post notes.
bool ht_worker_start(void (*at_end)(void));

// False before the start, after the end, and in a forked child.
bool ht_worker_is_running(void);

// Before a twin's launch, in case the call blocks. See blocked_launch.h.
void ht_worker_watch(ht_flight *flight);
// It has a range of counters to close.
void ht_worker_wake(void);
// The twin is on its way; the worker takes over.
void ht_worker_follow(ht_flight *flight);

// Waits until the launches so far are in the trace, as long as some keep finishing. With
// `doomed`, that context is about to go: its launches are then written as they stand.
void ht_worker_catch_up(ht_context *doomed);
// Catches up, and then runs `task` on the worker. False if the worker is stuck.
bool ht_worker_run(void (*task)(void));

typedef enum ht_ending {
    HT_ENDING_NONE,
    HT_ENDING_NORMAL,
    HT_ENDING_ABRUPT, // the part is left marked as partial
} ht_ending;

// Writes all that is left. May be called from a signal handler.
void ht_worker_finish(ht_ending how);

#endif
