// A hash of all that a running launch's probes have written, for the watchdog.
#ifndef HT_INJECT_COLLECT_FINGERPRINT_H
#define HT_INJECT_COLLECT_FINGERPRINT_H

#include "inject/collect/snapshot.h"

// Sets `fingerprint` only if it returns HT_RUNNING.
ht_launch_progress ht_fingerprint_take(const ht_flight *flight, uint64_t *fingerprint);

#endif
