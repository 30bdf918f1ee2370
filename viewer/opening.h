// Opens traces, launches and tabs, and makes the timelines that they show.
#ifndef HT_VIEWER_OPENING_H
#define HT_VIEWER_OPENING_H

#include "viewer.h"

// On failure these leave what was open as it was, and the status line says why.
bool ht_viewer_open(ht_viewer *viewer, const char *const *paths, size_t count);
bool ht_viewer_show_launch(ht_viewer *viewer, const ht_traced_launch *launch);
bool ht_viewer_set_baseline(ht_viewer *viewer, const ht_traced_launch *launch);
bool ht_viewer_show_tab(ht_viewer *viewer, ht_tab tab);
bool ht_viewer_show_sm(ht_viewer *viewer, uint32_t sm);
// `pane` is HT_PANE_BASELINE or HT_TAB_DIFF, and is in view.
bool ht_viewer_show_sm_in_diff(ht_viewer *viewer, unsigned pane, uint32_t sm);
void ht_viewer_close(ht_viewer *viewer);

// Takes in finished jobs and moves animations on. True while something still moves.
bool ht_viewer_advance(ht_viewer *viewer, double seconds);
// Waits until the tab in view has nothing more to come.
void ht_viewer_settle(ht_viewer *viewer);

#endif
