// Something to draw on: an SVG file or a window's pixels. Coordinates are pixels at 100%.
#ifndef HT_TIMELINE_DRAW_CANVAS_H
#define HT_TIMELINE_DRAW_CANVAS_H

#include "timeline/bars.h"

typedef struct ht_xy {
    double x, y;
} ht_xy;

typedef struct ht_box {
    double x, y, w, h;
} ht_box;

bool ht_box_holds(ht_box box, ht_xy point);
ht_box ht_box_inset(ht_box box, double x, double y);
// Each takes a strip off the box, as much of it as there is, and returns the strip.
ht_box ht_cut_top(ht_box *box, double size);
ht_box ht_cut_bottom(ht_box *box, double size);
ht_box ht_cut_left(ht_box *box, double size);
ht_box ht_cut_right(ht_box *box, double size);

typedef enum ht_font {
    HT_FONT_BODY,
    HT_FONT_STRONG,
    HT_FONT_SMALL,
    HT_FONT_HEADING,
    HT_FONT_TITLE,
    HT_FONT_CODE,
    HT_FONT_COUNT,
} ht_font;

typedef struct ht_font_style {
    double size, line_height;
    bool bold, monospace;
} ht_font_style;

extern const ht_font_style ht_font_styles[HT_FONT_COUNT];

typedef enum ht_align {
    HT_ALIGN_LEFT,
    HT_ALIGN_CENTER,
    HT_ALIGN_RIGHT,
} ht_align;

typedef struct ht_type {
    ht_font font;
    ht_color color;
    ht_align align;
} ht_type;

typedef struct ht_pen {
    ht_color color;
    double width;
    bool dashed;
} ht_pen;

// A sampled row, as from ht_bars_sample.
typedef struct ht_columns {
    size_t count;
    const uint8_t *paints;
    uint32_t paint_count;
    const float *shares;
} ht_columns;

typedef struct ht_canvas ht_canvas;

typedef struct ht_canvas_ops {
    void (*fill)(ht_canvas *canvas, ht_box box, ht_color color, double opacity, double radius);
    void (*stroke)(ht_canvas *canvas, const ht_xy *points, size_t count, ht_pen pen);
    void (*polygon)(ht_canvas *canvas, const ht_xy *points, size_t count, ht_color color);
    // `text` is printable UTF-8, and `at` is on its baseline.
    void (*text)(ht_canvas *canvas, ht_xy at, ht_type type, const char *text);
    double (*advance)(ht_canvas *canvas, ht_font font, uint32_t character);
    // In each column, the paints' shares of the height from the bottom up.
    void (*stack)(ht_canvas *canvas, ht_box box, const ht_columns *columns);
    // Each column in its ht_column_color, for rows too thin to stack.
    void (*blend)(ht_canvas *canvas, ht_box box, const ht_columns *columns);
    void (*clip)(ht_canvas *canvas, const ht_box *box); // replaces the last; NULL for none
} ht_canvas_ops;

struct ht_canvas {
    const ht_canvas_ops *ops;
    ht_theme theme;
    double density; // columns to a pixel
    float *shares;  // room for sampling; free() it
    size_t share_capacity;
};

ht_color ht_ink_color(const ht_canvas *canvas, ht_ink ink);
ht_color ht_paint_color(const ht_canvas *canvas, ht_paint paint);
ht_type ht_type_in(const ht_canvas *canvas, ht_font font, ht_ink ink, ht_align align);
// One colour for a column's paints.
ht_color ht_column_color(const ht_canvas *canvas, const ht_columns *columns, size_t column);
float ht_column_missing(const ht_columns *columns, size_t column);

void ht_draw_fill(ht_canvas *canvas, ht_box box, ht_color color);
void ht_draw_line(ht_canvas *canvas, ht_xy from, ht_xy to, ht_pen pen);
void ht_draw_frame(ht_canvas *canvas, ht_box box, ht_pen pen); // just inside the box
void ht_draw_arrow(ht_canvas *canvas, ht_xy from, ht_xy to, ht_color color);
// Solid, dashed or hatched, as the paint's certainty asks.
void ht_draw_paint(ht_canvas *canvas, ht_box box, ht_paint paint);

// The text may be a user's: it is made printable. These cut it short to fit, centre it vertically,
// and return the width that it took.
double ht_draw_text(ht_canvas *canvas, ht_box box, ht_type type, const char *text);
double ht_draw_textf(ht_canvas *canvas, ht_box box, ht_type type, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
double ht_text_width(ht_canvas *canvas, ht_font font, const char *text);
// Wraps the text, and takes its lines off the top of `room`.
void ht_draw_paragraph(ht_canvas *canvas, ht_box *room, ht_type type, const char *text);
double ht_paragraph_height(ht_canvas *canvas, double width, ht_font font, const char *text);

#endif
