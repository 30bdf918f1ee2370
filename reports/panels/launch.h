// What is said of one launch: its line in a table, its findings and its figures.
#ifndef HT_PANELS_LAUNCH_H
#define HT_PANELS_LAUNCH_H

#include "diagnose/analysis.h"
#include "panels/voice.h"

// What was not measured is NAN, and a dash as text.
typedef struct ht_launch_line {
    double duration_ns, untraced_ns, overhead_pct, busy_pct;
    const char *verdict; // a constant, such as "exposed epilogue" or "hung"; NULL if not analysed
    ht_paint paint;      // of the verdict, or HT_PAINT_COUNT
    bool hung;
} ht_launch_line;

// `analysis` may be NULL.
ht_launch_line ht_launch_line_of(const ht_traced_launch *launch, const ht_analysis *analysis);
const char *ht_say_duration(ht_voice voice, const ht_launch_line *line); // or "hung"
const char *ht_say_dimensions(ht_voice voice, const uint32_t sizes[3]);  // "16×8"
// "16×8 CTAs of 384 threads, clusters of 2"
const char *ht_say_grid(ht_voice voice, const ht_launch *launch);

// The findings are largest first, and this many of them are large enough to list.
uint32_t ht_listed_findings(const ht_analysis *analysis);
// "1.45×", after a "~" if that is within the noise; NULL if no gain is predicted.
const char *ht_say_gain(ht_voice voice, const ht_finding *finding);

// A sentence to go under the headline; NULL if the floor is not known.
const char *ht_say_floor(ht_voice voice, const ht_analysis *analysis);

// The average SM's time: busy, and then each listed finding. It is empty with no verdict.
ht_shares ht_accounting_of(ht_voice voice, const ht_analysis *analysis);
// How that differs from what the map's pixels add up to.
const char *ht_say_accounting_basis(ht_voice voice, const ht_analysis *analysis);
ht_shares ht_shares_of_sm(ht_voice voice, const ht_sm_summary *sm);

typedef struct ht_fact {
    const char *label, *value;
    const char *note; // or NULL
    ht_certainty certainty;
} ht_fact;

typedef struct ht_facts {
    ht_fact *items;
    size_t count;
} ht_facts;

ht_facts ht_facts_of(ht_voice voice, const ht_analysis *analysis);

#endif
