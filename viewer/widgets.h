// Small parts of the window. Those given a `room` take theirs off its top.
#ifndef HT_VIEWER_WIDGETS_H
#define HT_VIEWER_WIDGETS_H

#include "viewer.h"

ht_type ht_plain(const ht_canvas *canvas, ht_font font, ht_align align);
ht_type ht_muted(const ht_canvas *canvas, ht_font font, ht_align align);

// Makes the box clickable. True if the pointer is on it.
bool ht_add_button(ht_viewer *viewer, ht_box box, ht_action action, uint32_t argument);
// A framed label that stands for a key, cut off the right of `room`.
void ht_draw_key_button(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, const char *label,
                        uint32_t key);

void ht_draw_section(ht_canvas *canvas, ht_box *room, const char *title);
void ht_draw_fact(ht_canvas *canvas, ht_box *room, const char *name, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void ht_draw_note(ht_canvas *canvas, ht_box *room, const char *text); // may be NULL
// The brief stands in for a name that does not fit.
void ht_draw_name(ht_canvas *canvas, ht_box box, const char *name, const char *brief);
// Cut off the left of `line`. HT_PAINT_COUNT leaves a blank.
void ht_draw_swatch(ht_canvas *canvas, ht_box *line, ht_paint paint);
void ht_draw_share(ht_canvas *canvas, ht_box *room, ht_paint paint, const char *label,
                   const char *share);
// A line for each of the `most` largest shares.
void ht_draw_shares(ht_canvas *canvas, ht_box *room, const float shares[HT_PAINT_COUNT], int most);

// Clips to the scroller's box, and gives room for content of any height.
ht_box ht_scroller_begin(ht_viewer *viewer, ht_canvas *canvas, ht_scroller *scroller, ht_box box);
void ht_scroller_end(ht_viewer *viewer, ht_canvas *canvas, ht_box room_left);
void ht_draw_scrollbar(ht_canvas *canvas, const ht_scroller *scroller);

#endif
