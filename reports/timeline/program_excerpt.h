// What the program's view holds of a timeline. Private to the views.
#ifndef HT_TIMELINE_PROGRAM_EXCERPT_H
#define HT_TIMELINE_PROGRAM_EXCERPT_H

#include "summary/summary.h"

enum {
    HT_ACTIVITY_MERGED = 1 << 30, // no trace has it: the total time of many, from the first's start
};

// All of the part's activities; or with a summary, if there are too many, those near its typical
// step and the traced launches, and the rest merged. That sets `*is_merged`. The caller frees them.
ht_activity *ht_program_excerpt(ht_trace *trace, const ht_part *part, const ht_summary *summary,
                                size_t *count, bool *is_merged);

#endif
