// How long a warp takes over a list of instructions: by their stall counts and scoreboards, and by
// the rates of the units that it shares with other warps.
#ifndef HT_LINES_PACE_H
#define HT_LINES_PACE_H

#include "lines/paths.h"

// What can take much longer than the code says.
typedef enum ht_doubt {
    HT_DOUBT_NONE,
    HT_DOUBT_TURNS,  // of a loop that leaves no event
    HT_DOUBT_SHARED, // bank conflicts
    HT_DOUBT_GLOBAL, // misses, queues and scattered addresses
    HT_DOUBT_SPILLS,
    HT_DOUBT_HELD, // a fence, a call, a TMA instruction, or a wait that leaves no event
    HT_DOUBT_COUNT,
} ht_doubt;

typedef struct ht_step {
    uint32_t block;
    uint32_t work;            // in the numbering of ht_flow_graph
    uint32_t line, goes_with; // the caller's to fill in: leaving out either leaves out the step
    uint8_t unit, stall, sets, holds, awaits;
    uint8_t doubt;
    bool in_loop;
    float cost, latency; // the cycles for which it keeps its unit; until its result after that
} ht_step;

typedef struct ht_steps {
    ht_step *items;
    uint32_t count;
} ht_steps;

// As far as the beginning of the last block's site, which for a batch is its first MMA.
ht_steps ht_steps_of(const ht_flow_graph *graph, uint32_t from, ht_path path, ht_arena *arena);

typedef struct ht_pace {
    double crowd; // the warps that run these steps together on each scheduler
    ht_doubt doubt;
    double slowness; // what is in doubt takes this many times as long
} ht_pace;

static inline bool ht_step_has_doubt(const ht_step *step, ht_doubt doubt) {
    return doubt == HT_DOUBT_TURNS ? step->in_loop : doubt && step->doubt == doubt;
}

typedef struct ht_step_time {
    double issue;
    double weight; // its use of its unit, and the waits for its result
} ht_step_time;

// Returns the cycles. `left_out` is by line, and `times` by step; either may be NULL.
double ht_steps_run(ht_steps steps, ht_pace pace, const bool *left_out, ht_step_time *times);

#endif
