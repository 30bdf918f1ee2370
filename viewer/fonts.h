// Text for the pixel canvas. A character that one family lacks is taken from the next.
#ifndef HT_VIEWER_FONTS_H
#define HT_VIEWER_FONTS_H

#include <cairo.h>

#include "timeline/draw/canvas.h"

typedef struct ht_fonts ht_fonts;

ht_fonts *ht_fonts_new(double scale);
void ht_fonts_free(ht_fonts *fonts);

// Both are in device pixels.
double ht_fonts_advance(ht_fonts *fonts, ht_font font, uint32_t character);
void ht_fonts_show(ht_fonts *fonts, cairo_t *cairo, ht_font font, ht_xy at, const char *text);

#endif
