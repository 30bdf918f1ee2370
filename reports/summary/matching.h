// Two traces: their steps, and their kernels matched by shape.
#ifndef HT_SUMMARY_MATCHING_H
#define HT_SUMMARY_MATCHING_H

#include "summary/comparison.h"
#include "summary/step_change.h"

typedef struct ht_comparison {
    ht_compared_kernel *kernels; // those that hung, and then the longest first
    size_t kernel_count;
    const char **only_before, **only_after; // the traced kernels with no match
    size_t only_before_count, only_after_count;
    const ht_step_change *step; // NULL unless both repeat a step
    ht_summary *summaries[2];
    ht_arena arena;
} ht_comparison;

// Fails if no kernels match, unless there are steps to compare and `steps_suffice`.
ht_comparison *ht_compare(ht_trace *before_trace, ht_trace *after_trace, bool steps_suffice,
                          ht_error *error);
void ht_comparison_free(ht_comparison *comparison);

#endif
