// A canvas that writes SVG: real text, no images, no scripts.
#ifndef HT_RENDER_SVG_CANVAS_H
#define HT_RENDER_SVG_CANVAS_H

#include <stdio.h>

#include "base/error.h"
#include "timeline/draw/canvas.h"

// Returns the picture's height.
typedef double ht_svg_painter(ht_canvas *canvas, void *context);

// Writes what `paint` draws. If that would take 1 MB, it is drawn again with coarser columns.
bool ht_svg_paint(FILE *out, const char *title, double width, ht_theme theme, ht_svg_painter *paint,
                  void *context, ht_error *error);

#endif
