// Which launches a page analyses, and how much room each gets. The limits count events and bytes,
// never time, so the same trace always gives the same page.
#ifndef HT_RENDER_HTML_PLAN_H
#define HT_RENDER_HTML_PLAN_H

#include "faults/faults.h"
#include "summary/summary.h"

typedef struct ht_planned_launch {
    const ht_traced_launch *launch;
    const ht_traced_launch *stand_in; // the representative of its kernel; perhaps itself
    const char *name, *brief;
    bool has_fault;
    size_t room; // in bytes; 0 if it is only listed
} ht_planned_launch;

// One entry for each of the trace's launches, the most wanted first. `only` may be NULL.
ht_planned_launch *ht_plan_page(const ht_summary *summary, const ht_traced_launch *only,
                                const ht_faults *faults, ht_arena *arena);

// Gives room to the first of the entries that fit. They stay in order.
void ht_plan_share_room(ht_planned_launch *plan, size_t count, size_t at_least);

#endif
