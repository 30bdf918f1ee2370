// Two launches, cause by cause.
#ifndef HT_SUMMARY_COMPARISON_H
#define HT_SUMMARY_COMPARISON_H

#include "diagnose/analysis.h"
#include "diagnose/kernel_groups.h"

// One kernel in one of the traces. A figure that was not measured is NAN.
typedef struct ht_compared_side {
    const ht_traced_launch *launch; // the representative one; ht_analyse it to draw it
    const char *name;
    const char *verdict, *verdict_label;
    char design[96]; // as ht_analysis.shape
    double flops;    // without padding
    bool hung;       // then `launch` is the one that did, and no duration or share is given
    double median_ns, min_ns, max_ns;
    uint32_t samples;
    bool untraced; // the three durations are of untraced launches; false if there was none
    double cycles_per_ns, tensor_busy_pct;
    double cycles[HT_USE_COUNT];    // on the average available SM; HT_USE_MISSING is 0
    double share_pct[HT_USE_COUNT]; // as the findings show them: without the probes' own cost
} ht_compared_side;

typedef struct ht_compared_kernel {
    ht_compared_side before, after;
    double change_pct; // of the median duration; positive is slower
    bool within_noise; // the change is no more than the two sides' spreads together
    bool work_differs; // so the change says nothing of the kernel
} ht_compared_kernel;

// The group's launch that hung, if one did; or else its representative.
const ht_traced_launch *ht_telling_launch(ht_trace *trace, const ht_kernel_group *group);
// What to show of a trace that has launches: one that hung, or else the kernel that took longest.
const ht_traced_launch *ht_first_launch(ht_trace *trace);

// One launch as a side, by its own duration. The side does not need the analysis afterwards.
ht_compared_side ht_side_of_launch(const ht_analysis *analysis, const char *name);
// A group's telling launch, with the spread of its like.
bool ht_side_of_group(ht_compared_side *out, ht_trace *trace, const ht_kernel_group *group,
                      ht_error *error);
// By their tensors, or else by how much math they do. False where nothing tells.
bool ht_work_differs(const ht_compared_side *a, const ht_compared_side *b);
// "8x4096x4096 against 16x4096x4096"; NULL if the work does not differ.
const char *ht_compared_work(const ht_compared_kernel *pair, ht_arena *arena);
// Goes by untraced durations if both sides have them.
ht_compared_kernel ht_compare_sides(ht_compared_side before, ht_compared_side after);
// "After hung", "Before hung" or "Both hung"; NULL if neither did.
const char *ht_compared_hang(const ht_compared_kernel *pair);

// The uses that either side has, the largest change first. None unless both sides have shares.
size_t ht_compared_uses(const ht_compared_kernel *pair, bool in_ns, unsigned uses[HT_USE_COUNT]);

#endif
