// The whole program's timeline, from CUPTI's activity records.
#ifndef HT_INJECT_COLLECT_ACTIVITY_H
#define HT_INJECT_COLLECT_ACTIVITY_H

#include "inject/host/cuda_api.h"

bool ht_activity_start(void);
// Hands over all that CUPTI holds, and stops it recording.
void ht_activity_stop(void);

// Asks CUPTI for its finished records, or with `forced` for all.
void ht_activity_request(bool forced);

// What the record of a launch of a pipeline kernel is to say, when it comes.
void ht_activity_tag(uint32_t correlation, uint32_t graph_node, uint64_t shape, bool traced);
void ht_activity_untag(uint32_t correlation, uint32_t graph_node);
// In the call with this correlation, only the launch is the program's work. The rest is our copy
// of constants, or a kernel that CUPTI runs when it reads counters.
void ht_activity_hide_extras(uint32_t correlation);

// For the worker. All that ran on the device meanwhile was CUPTI's, closing a range of counters.
void ht_activity_hide_stretch(uint32_t device, uint64_t start_ns, uint64_t end_ns);

// An ht_activity's graph_node for CUPTI's id of a node. 0 only for 0.
uint32_t ht_activity_graph_node(uint64_t id);

// For the worker: writes the records that have come, and reports the end of each traced launch.
void ht_activity_write(void (*ended)(uint64_t correlation, uint32_t graph_node));

#endif
