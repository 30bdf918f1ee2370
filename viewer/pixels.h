// A canvas of pixels. Rows, boxes and level lines are written straight into memory; cairo draws
// text and whatever is slanted or round.
#ifndef HT_VIEWER_PIXELS_H
#define HT_VIEWER_PIXELS_H

#include <cairo.h>

#include "timeline/draw/canvas.h"

typedef struct ht_area {
    int left, top, right, bottom;
} ht_area;

typedef struct ht_pixels {
    ht_canvas canvas;
    int width, height; // in device pixels; canvas.density is the scale
    uint32_t *data;    // 0xRRGGBB, row after row
    cairo_surface_t *surface;
    cairo_t *cairo;
    struct ht_fonts *fonts;
    ht_area clip;
} ht_pixels;

enum {
    HT_MOST_PIXELS_ACROSS = 16384
};

ht_pixels *ht_pixels_new(int width, int height, double scale);
void ht_pixels_free(ht_pixels *pixels);

#endif
