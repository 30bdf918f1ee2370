#include "timeline/draw/canvas.h"

#include <math.h>

#define BUSY_FADE 2.5F // no blue is left once 40% of a column is bubbles

bool ht_box_holds(ht_box box, ht_xy point) {
    return point.x >= box.x && point.x < box.x + box.w && point.y >= box.y &&
           point.y < box.y + box.h;
}

ht_box ht_box_inset(ht_box box, double x, double y) {
    return (ht_box){box.x + x, box.y + y, fmax(box.w - 2 * x, 0), fmax(box.h - 2 * y, 0)};
}

ht_box ht_cut_top(ht_box *box, double size) {
    ht_box strip = {box->x, box->y, box->w, fmin(size, box->h)};
    box->y += strip.h;
    box->h -= strip.h;
    return strip;
}

ht_box ht_cut_bottom(ht_box *box, double size) {
    size = fmin(size, box->h);
    box->h -= size;
    return (ht_box){box->x, box->y + box->h, box->w, size};
}

ht_box ht_cut_left(ht_box *box, double size) {
    ht_box strip = {box->x, box->y, fmin(size, box->w), box->h};
    box->x += strip.w;
    box->w -= strip.w;
    return strip;
}

ht_box ht_cut_right(ht_box *box, double size) {
    size = fmin(size, box->w);
    box->w -= size;
    return (ht_box){box->x + box->w, box->y, size, box->h};
}

ht_color ht_ink_color(const ht_canvas *canvas, ht_ink ink) {
    return ht_ink_styles[ink].color[canvas->theme];
}

ht_color ht_paint_color(const ht_canvas *canvas, ht_paint paint) {
    return ht_paint_styles[paint].color[canvas->theme];
}

ht_type ht_type_in(const ht_canvas *canvas, ht_font font, ht_ink ink, ht_align align) {
    return (ht_type){font, ht_ink_color(canvas, ink), align};
}

// Blue and orange average to mud. So the blue of busy time fades as bubbles take over, and a column
// that is half bubble is a paler shade of the bubble's own colour.
ht_color ht_column_color(const ht_canvas *canvas, const ht_columns *columns, size_t column) {
    const float *shares = &columns->shares[column * columns->paint_count];
    float red = 0.5F, green = 0.5F, blue = 0.5F, left = 1;
    for (uint32_t i = 0; i <= columns->paint_count; i++) {
        bool behind = i == columns->paint_count;
        float share = behind ? left : shares[i];
        if (share <= 0)
            continue;
        if (!behind && columns->paints[i] == HT_PAINT_BUSY)
            share *= HT_MAX(1 - BUSY_FADE * (1 - share), 0.0F);
        share = HT_MIN(share, left);
        ht_color color =
            behind ? ht_ink_color(canvas, HT_INK_RULE) : ht_paint_color(canvas, columns->paints[i]);
        red += share * (float)(color >> 16);
        green += share * (float)(color >> 8 & 0xff);
        blue += share * (float)(color & 0xff);
        left -= share;
    }
    return (ht_color)red << 16 | (ht_color)green << 8 | (ht_color)blue;
}

float ht_column_missing(const ht_columns *columns, size_t column) {
    uint32_t count = columns->paint_count; // HT_PAINT_MISSING sorts last
    bool occurs = count && columns->paints[count - 1] == HT_PAINT_MISSING;
    return occurs ? columns->shares[(column + 1) * count - 1] : 0;
}

void ht_draw_fill(ht_canvas *canvas, ht_box box, ht_color color) {
    if (box.w > 0 && box.h > 0)
        canvas->ops->fill(canvas, box, color, 1, 0);
}

void ht_draw_line(ht_canvas *canvas, ht_xy from, ht_xy to, ht_pen pen) {
    canvas->ops->stroke(canvas, (ht_xy[]){from, to}, 2, pen);
}

void ht_draw_frame(ht_canvas *canvas, ht_box box, ht_pen pen) {
    box = ht_box_inset(box, pen.width / 2, pen.width / 2);
    double right = box.x + box.w, bottom = box.y + box.h;
    ht_xy corners[] = {
        {box.x, box.y}, {right, box.y}, {right, bottom}, {box.x, bottom}, {box.x, box.y}};
    canvas->ops->stroke(canvas, corners, HT_COUNT(corners), pen);
}

void ht_draw_arrow(ht_canvas *canvas, ht_xy from, ht_xy to, ht_color color) {
    double length = hypot(to.x - from.x, to.y - from.y);
    if (length < 2)
        return;
    double head = fmin(9, length), dx = (to.x - from.x) / length, dy = (to.y - from.y) / length;
    ht_xy base = {to.x - dx * head, to.y - dy * head};
    ht_xy tip[] = {to,
                   {base.x - dy * head * 0.4, base.y + dx * head * 0.4},
                   {base.x + dy * head * 0.4, base.y - dx * head * 0.4}};
    // A halo keeps it legible over bars of any colour.
    ht_draw_line(canvas, from, base, (ht_pen){ht_ink_color(canvas, HT_INK_BACKGROUND), 3.5, false});
    ht_draw_line(canvas, from, base, (ht_pen){color, 1.5, false});
    canvas->ops->polygon(canvas, tip, HT_COUNT(tip), color);
}

void ht_draw_paint(ht_canvas *canvas, ht_box box, ht_paint paint) {
    ht_certainty certainty = ht_paint_styles[paint].certainty;
    if (certainty == HT_MISSING) {
        ht_columns one = {1, &(uint8_t){(uint8_t)paint}, 1, &(float){1}};
        canvas->ops->stack(canvas, box, &one);
    } else {
        ht_draw_fill(canvas, box, ht_paint_color(canvas, paint));
    }
    if (certainty == HT_INFERRED)
        ht_draw_frame(canvas, box, (ht_pen){ht_ink_color(canvas, HT_INK_MUTED), 1, true});
}
