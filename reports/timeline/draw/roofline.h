// The time that each of the card's limits needs, beside the roofline.
#ifndef HT_TIMELINE_DRAW_ROOFLINE_H
#define HT_TIMELINE_DRAW_ROOFLINE_H

#include "panels/roofline.h"
#include "timeline/draw/canvas.h"

// Takes its room off the top of `room`.
void ht_draw_roofline(ht_canvas *canvas, ht_box *room, const ht_roofline_plot *plot);

#endif
