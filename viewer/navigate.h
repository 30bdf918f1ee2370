// Moving the selection, and the view with it. Each needs an open trace.
#ifndef HT_VIEWER_NAVIGATE_H
#define HT_VIEWER_NAVIGATE_H

#include "opening.h"

// `direction` is 1 for later and -1 for earlier.
void ht_select(ht_viewer *viewer, ht_pick pick);
void ht_select_neighbour(ht_viewer *viewer, int direction);
void ht_select_along_arrow(ht_viewer *viewer, int direction);
void ht_select_match(ht_viewer *viewer, int direction); // of the query

bool ht_viewer_show_first_launch(ht_viewer *viewer); // the one that matters most, if there is any
// The same, and then the Program tab if several kernels matter and nothing is wrong with that one.
bool ht_viewer_show_start(ht_viewer *viewer);
bool ht_follow_finding(ht_viewer *viewer, uint32_t index);
bool ht_follow_baseline_finding(ht_viewer *viewer, uint32_t index); // in the diff
// With no fault of that index, goes to the first CTA that never ended.
bool ht_follow_fault(ht_viewer *viewer, uint32_t index);
void ht_show_neighbouring_sm(ht_viewer *viewer, int direction);
void ht_focus(ht_viewer *viewer); // on the selection, or else the marked range
void ht_mark_selection(ht_viewer *viewer);
void ht_fold_all(ht_viewer *viewer); // or unfold, if any row is folded

// The traced launch selected in the program's timeline, or NULL.
const ht_traced_launch *ht_selected_launch(const ht_viewer *viewer);

#endif
