// Makes what the code says of a stretch agree with the time that it was measured to take.
#ifndef HT_LINES_FIT_H
#define HT_LINES_FIT_H

#include "lines/exposure.h"
#include "lines/pace.h"

typedef struct ht_fit {
    ht_steps steps; // of the likeliest path; none if no path is known
    ht_pace pace;
    double explained; // the share of the time that they account for
} ht_fit;

// `banks_conflict`: the counters show enough bank conflicts to matter.
ht_fit ht_fit_stretch(const ht_flow_graph *graph, const ht_stretch *stretch, bool banks_conflict,
                      ht_arena *arena);

#endif
