// When the timeline is on, under --timeline sampled or off. CUPTI's records cost the program far
// more than our callbacks do, above all for a graph's nodes.
#ifndef HT_INJECT_COLLECT_WINDOWS_H
#define HT_INJECT_COLLECT_WINDOWS_H

#include <stdbool.h>

// This thread's launch is traced, or is a neighbour of one that will be. It may hold any lock.
void ht_windows_need(void);
// Before that launch, with no lock: turns the timeline on if it is needed.
void ht_windows_open_if_needed(void);
bool ht_windows_are_open(void);
// The program has waited for the GPU, as it tends to once a step.
void ht_windows_synchronised(void);

// For the worker, a few times a second, and whenever a part begins or ends.
void ht_windows_tend(bool has_flights);
void ht_windows_begin(void);
void ht_windows_end(void);

#endif
