// A wait is a region of the control-flow graph: a loop that polls, the tries that come before it,
// and the tail that leads from the loop back to where a successful try goes.
#ifndef HT_PATCH_FLOW_WAITS_H
#define HT_PATCH_FLOW_WAITS_H

#include "patch/sass/program.h"

typedef struct ht_wait {
    ht_indexes members;
    ht_indexes loop;  // the members that repeat
    ht_indexes polls; // all that its branches depend on; a peek may be far outside the region
} ht_wait;

typedef struct ht_waits {
    ht_wait *items;
    uint32_t count;
} ht_waits;

// `is_work` marks the instructions that no wait can hold: every other kind of site.
ht_waits ht_waits_find(const ht_program *program, const bool *is_work, ht_arena *arena);

#endif
