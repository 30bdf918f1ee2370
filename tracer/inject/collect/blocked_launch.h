// Under CUDA_LAUNCH_BLOCKING a launch's call returns only when its kernel has ended, so one that
// hangs would never reach the worker. It is lent to the watchdog for as long as the call lasts.
#ifndef HT_INJECT_COLLECT_BLOCKED_LAUNCH_H
#define HT_INJECT_COLLECT_BLOCKED_LAUNCH_H

#include "inject/collect/flight.h"

// Before the driver's call. False if launches do not block, or another thread's is lent.
bool ht_blocked_launch_lend(ht_flight *flight);
// After it. Returns whether the GPU has reported an error, which a call that failed then only
// passes on: its kernel did run.
bool ht_blocked_launch_take_back(ht_flight *flight, CUresult result);

// For the worker.
bool ht_blocked_launch_exists(void);
// As ht_watchdog_look. With `is_last`, a launch that stands still is saved whatever the timeout.
bool ht_blocked_launch_look(bool is_last);

#endif
