// What the side panel says about the marked range.
#ifndef HT_VIEWER_MARKED_H
#define HT_VIEWER_MARKED_H

#include "viewer.h"

// Draws nothing if nothing is marked.
void ht_draw_marked_range(ht_viewer *viewer, ht_canvas *canvas, ht_box *room);

#endif
