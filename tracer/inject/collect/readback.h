// Decodes a flight's records into the trace. For the worker, in the flight's context.
#ifndef HT_INJECT_COLLECT_READBACK_H
#define HT_INJECT_COLLECT_READBACK_H

#include "inject/collect/snapshot.h"

// A launch that is over is written, and its piece zeroed. One that is running is written, as
// unfinished, only if `even_if_running`.
ht_launch_progress ht_readback_collect(ht_flight *flight, bool even_if_running);

// Writes a launch as unfinished, and leaves its piece alone. False if it is not running.
bool ht_readback_save(ht_flight *flight);

// After an error on the GPU: as stuck, from the watchdog's copy, or else with no warps.
void ht_readback_write_failed(ht_flight *flight);

#endif
