// The whole program's timeline, from CUPTI's activity records.
#ifndef HT_INJECT_COLLECT_ACTIVITY_H
#define HT_INJECT_COLLECT_ACTIVITY_H

#include "inject/shapes/shape.h"

bool ht_activity_start(void);
// Hands over all that CUPTI holds, and stops it recording.
void ht_activity_stop(void);

// Turns the records off for a while, or on again. Returns false where CUPTI cannot be trusted to.
bool ht_activity_switch(bool on);
// They are about to be turned on, so tags are to be kept.
void ht_activity_expect_records(void);

// Asks CUPTI for its finished records, or with `forced` for all.
void ht_activity_request(bool forced);

// What the record of a launch is to say, when it comes. `flags` are an ht_activity's.
void ht_activity_tag(uint32_t correlation, uint32_t graph_node, ht_known_shape *shape,
                     uint32_t flags);
// The same for every launch of CUPTI's node `id` that has no tag. False if there is no room.
bool ht_activity_tag_node(uint64_t id, ht_known_shape *shape);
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
