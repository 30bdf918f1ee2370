// The SDL window: events in, frames out.
#ifndef HT_VIEWER_WINDOW_H
#define HT_VIEWER_WINDOW_H

#include "viewer.h"

typedef struct ht_window ht_window;

// Takes its size from the viewer. A `scale` of 0 is the desktop's. NULL if there is no display.
ht_window *ht_window_open(ht_viewer *viewer, double scale, ht_error *error);
void ht_window_close(ht_window *window);

// Draws a frame; then waits, unless something is moving, and handles what events there are.
void ht_window_turn(ht_window *window);

#endif
