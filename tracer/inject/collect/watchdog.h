// Tells a launch that is stuck from one that is slow. All but ht_watchdog_work is for the worker.
//
// Every probe writes to the launch's piece, so a launch is stuck when its piece has stopped
// changing. Waiting writes nothing, however often a warp polls.
#ifndef HT_INJECT_COLLECT_WATCHDOG_H
#define HT_INJECT_COLLECT_WATCHDOG_H

#include "inject/collect/flight.h"

// In the flight's context. Saves the launch, once, if it has run past the timeout and is stuck, and
// tells `hopper-trace record`. Returns whether it did.
bool ht_watchdog_look(ht_flight *flight);
// Before a running launch is read for the last time: flags it if it is stuck.
void ht_watchdog_last_look(ht_flight *flight);

// Frees the copy that is kept of a launch that stands still.
void ht_watchdog_forget(ht_flight *flight);

// With the context's lock, for each call that adds work to it.
void ht_watchdog_work(ht_context *context);
// Says how to catch a hang if the GPU stays busy with no traced launch. With `at_end` the program
// is being stopped, and the advice goes into the trace.
void ht_watchdog_check_untraced(bool at_end);

#endif
