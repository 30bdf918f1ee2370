// Each tab draws its main area, and its part of the side panel.
#ifndef HT_VIEWER_TABS_H
#define HT_VIEWER_TABS_H

#include "viewer.h"

typedef struct ht_tab_view {
    const char *name; // on the command line
    const char *label;
    void (*draw_main)(ht_viewer *viewer, ht_canvas *canvas, ht_box room);
    void (*draw_panel)(ht_viewer *viewer, ht_canvas *canvas, ht_box *room);
} ht_tab_view;

extern const ht_tab_view ht_program_tab, ht_launch_tab, ht_sm_tab, ht_step_tab, ht_diff_tab,
    ht_statistics_tab;
extern const ht_tab_view *const ht_tab_views[HT_TAB_COUNT];

#endif
