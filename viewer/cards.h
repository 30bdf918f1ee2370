// Findings and faults in the side panel, as cards to click on.
#ifndef HT_VIEWER_CARDS_H
#define HT_VIEWER_CARDS_H

#include "viewer.h"

// Of the launch in view, after its faults. The brief kind has one line each.
void ht_draw_findings(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, bool brief);
// A line each, for one side of the diff.
void ht_draw_findings_of_side(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, bool baseline);

#endif
