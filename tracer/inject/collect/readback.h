// Reads a flight's piece into the trace. Only the worker calls these, in the flight's context.
//
// Everything goes through the copy engines on a stream of our own, so it needs no SM, does not
// wait for the program's work, and reaches a kernel that is stuck.
#ifndef HT_INJECT_COLLECT_READBACK_H
#define HT_INJECT_COLLECT_READBACK_H

#include "inject/collect/flight.h"

typedef enum ht_launch_progress {
    HT_NOT_STARTED,
    HT_RUNNING,
    HT_OVER,
    HT_UNREADABLE, // see ht_api_failure
} ht_launch_progress;

// A cheap look at one warp. HT_OVER means only that reading all the headers is worth it.
ht_launch_progress ht_readback_peek(const ht_flight *flight);

// Reads the headers. A launch that is over is written, and its piece zeroed. One that is running
// is written, as unfinished, only if `even_if_running`.
ht_launch_progress ht_readback_collect(ht_flight *flight, bool even_if_running);

// For a running launch, a hash of all that its probes have written.
ht_launch_progress ht_readback_fingerprint(ht_flight *flight, uint64_t *fingerprint);
// Writes a launch as unfinished, and leaves its piece alone. False if it is not running.
bool ht_readback_save(ht_flight *flight);

#endif
