// Draws the whole window, and notes where everything went for the next click.
#ifndef HT_VIEWER_FRAME_H
#define HT_VIEWER_FRAME_H

#include "viewer.h"

void ht_draw_window(ht_viewer *viewer, ht_canvas *canvas);

#endif
