// What the side panel and the tooltip say about a bar.
#ifndef HT_VIEWER_DETAILS_H
#define HT_VIEWER_DETAILS_H

#include "viewer.h"

// Draws nothing if nothing is selected.
void ht_draw_selection(ht_viewer *viewer, ht_canvas *canvas, ht_box *room);

void ht_draw_tooltip(ht_viewer *viewer, ht_canvas *canvas);

#endif
