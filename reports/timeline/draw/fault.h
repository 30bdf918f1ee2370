// A hang or a barrier mistake, in words.
#ifndef HT_TIMELINE_DRAW_FAULT_H
#define HT_TIMELINE_DRAW_FAULT_H

#include "faults/faults.h"
#include "timeline/draw/canvas.h"

// Takes its room off the top of `room`.
void ht_draw_fault(ht_canvas *canvas, ht_box *room, const ht_fault *fault);

#endif
