// A timeline on screen: its minimap, axis and chart, and what is selected or pointed at in it.
#ifndef HT_VIEWER_PANE_H
#define HT_VIEWER_PANE_H

#include "viewer.h"

enum {
    HT_MINIMAP_HEIGHT = 30
};

// The pane takes over the timeline.
void ht_pane_set(ht_pane *pane, ht_timeline *timeline, const ht_analysis *analysis);
// The same for a timeline with the same rows, which stay where they are.
void ht_pane_replace(ht_pane *pane, ht_timeline *timeline);
void ht_pane_clear(ht_pane *pane);

// These go by the last frame.
ht_pane *ht_pane_at(ht_viewer *viewer, ht_xy point); // or NULL
ht_pick ht_pane_pick(ht_pane *pane, ht_xy point);
// The share of each paint in one row over an interval; or the mean of all rows, for HT_NONE.
void ht_pane_shares(const ht_pane *pane, uint32_t row, ht_interval interval,
                    float shares[HT_PAINT_COUNT]);

// Takes what it needs off the top of `room`, stretching its rows by up to `most_stretch`.
void ht_pane_draw(ht_viewer *viewer, ht_canvas *canvas, ht_pane *pane, ht_box *room,
                  double most_stretch);
// The tab's pane with its legend under it. They take what they need of `room`, less `reserve`.
void ht_draw_pane_and_legend(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, double reserve,
                             double most_stretch);

#endif
