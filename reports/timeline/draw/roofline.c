#include "timeline/draw/roofline.h"

#include <math.h>

enum {
    HEIGHT = 216,
    WIDEST_PLOT = 460,
    WIDEST_KEYS = 520,
    LINE = 18,
    LABEL_WIDTH = 124,
    FIGURE_WIDTH = 108
};

static ht_type small(const ht_canvas *canvas, ht_align align) {
    return ht_type_in(canvas, HT_FONT_SMALL, HT_INK_MUTED, align);
}

static ht_xy place_in(ht_box box, const double at[2]) {
    return (ht_xy){round(box.x + box.w * at[0]), round(box.y + box.h * (1 - at[1]))};
}

static ht_pen pen_of(const ht_canvas *canvas, ht_plot_key key) {
    return (ht_pen){ht_paint_color(canvas, key.paint), 2, key.certainty == HT_INFERRED};
}

static void draw_disc(ht_canvas *canvas, ht_xy at, double radius, ht_color color) {
    canvas->ops->fill(canvas, (ht_box){at.x - radius, at.y - radius, 2 * radius, 2 * radius}, color,
                      1, radius);
}

static void draw_point(ht_canvas *canvas, ht_xy at, const ht_plot_point *point) {
    draw_disc(canvas, at, point->radius, ht_paint_color(canvas, point->key.paint));
    if (point->key.certainty == HT_INFERRED)
        draw_disc(canvas, at, point->radius - 2, ht_ink_color(canvas, HT_INK_BACKGROUND));
}

static void draw_plot(ht_canvas *canvas, ht_box box, const ht_roofline_plot *plot) {
    ht_color rule = ht_ink_color(canvas, HT_INK_RULE);
    ht_draw_text(canvas, ht_cut_top(&box, LINE), small(canvas, HT_ALIGN_LEFT), "TFLOP/s");
    ht_box left = ht_cut_left(&box, 42);
    ht_draw_text(canvas, ht_cut_bottom(&box, 14), small(canvas, HT_ALIGN_CENTER), "FLOP a byte");
    ht_box below = ht_cut_bottom(&box, LINE);
    ht_draw_frame(canvas, box, (ht_pen){rule, 1, false});
    for (const ht_plot_tick *tick = plot->across; tick < plot->across + plot->across_count;
         tick++) {
        double x = round(box.x + box.w * tick->at);
        ht_draw_fill(canvas, (ht_box){x, box.y, 1, box.h}, rule);
        ht_draw_text(canvas, (ht_box){x - 30, below.y, 60, below.h}, small(canvas, HT_ALIGN_CENTER),
                     tick->label);
    }
    for (const ht_plot_tick *tick = plot->up; tick < plot->up + plot->up_count; tick++) {
        double y = round(box.y + (box.h - 1) * (1 - tick->at));
        ht_draw_fill(canvas, (ht_box){box.x, y, box.w, 1}, rule);
        ht_draw_text(canvas, (ht_box){left.x, y - 8, left.w - 6, 16}, small(canvas, HT_ALIGN_RIGHT),
                     tick->label);
    }
    for (const ht_plot_line *line = plot->lines; line < plot->lines + plot->line_count; line++)
        ht_draw_line(canvas, place_in(box, line->from), place_in(box, line->to),
                     pen_of(canvas, line->key));
    for (const ht_plot_point *point = plot->points; point < plot->points + plot->point_count;
         point++)
        draw_point(canvas, place_in(box, point->at), point);
}

// Yields what is left of the line, between the label and the figure.
static ht_box draw_words(ht_canvas *canvas, ht_box line, ht_plot_key key, ht_font font) {
    ht_draw_text(canvas, ht_cut_left(&line, LABEL_WIDTH),
                 ht_type_in(canvas, font, HT_INK_TEXT, HT_ALIGN_LEFT), key.label);
    ht_ink ink = key.certainty == HT_MISSING ? HT_INK_MUTED : HT_INK_TEXT;
    ht_draw_text(canvas, ht_cut_right(&line, FIGURE_WIDTH),
                 ht_type_in(canvas, font, ink, HT_ALIGN_RIGHT), key.text);
    return line;
}

static void draw_limit(ht_canvas *canvas, ht_box line, const ht_limit_bar *limit) {
    ht_box bar = ht_box_inset(
        draw_words(canvas, line, limit->key, limit->is_floor ? HT_FONT_STRONG : HT_FONT_BODY), 0,
        3);
    bar.w = round(bar.w * limit->part);
    ht_color color = ht_paint_color(canvas, limit->key.paint);
    if (limit->key.certainty != HT_INFERRED) {
        ht_draw_paint(canvas, bar, limit->key.paint);
    } else if (bar.w >= 1) {
        canvas->ops->fill(canvas, bar, color, 0.3, 0);
        ht_draw_frame(canvas, bar, (ht_pen){color, 1, true});
    }
}

// Yields the middle of the place for its symbol.
static ht_xy draw_key(ht_canvas *canvas, ht_box *room, ht_plot_key key) {
    ht_box line = ht_cut_top(room, LINE - 2), symbol = ht_cut_left(&line, 24);
    ht_draw_text(canvas, line, ht_type_in(canvas, HT_FONT_SMALL, HT_INK_TEXT, HT_ALIGN_RIGHT),
                 key.text);
    ht_draw_text(canvas, line, small(canvas, HT_ALIGN_LEFT), key.label);
    return (ht_xy){symbol.x + 8, round(symbol.y + symbol.h / 2)};
}

void ht_draw_roofline(ht_canvas *canvas, ht_box *room, const ht_roofline_plot *plot) {
    ht_box box = ht_cut_top(room, HEIGHT);
    draw_plot(canvas, ht_cut_left(&box, fmin(round(box.w * 0.48), WIDEST_PLOT)), plot);
    ht_cut_left(&box, 32);
    box.w = fmin(box.w, WIDEST_KEYS);
    ht_draw_text(canvas, ht_cut_top(&box, LINE), small(canvas, HT_ALIGN_LEFT),
                 "The least time that each needs");
    for (size_t i = 0; i < plot->limit_count; i++)
        draw_limit(canvas, ht_cut_top(&box, LINE), &plot->limits[i]);
    ht_cut_top(&box, 10);
    for (const ht_plot_line *line = plot->lines; line < plot->lines + plot->line_count; line++) {
        ht_xy at = draw_key(canvas, &box, line->key);
        ht_draw_line(canvas, (ht_xy){at.x - 7, at.y}, (ht_xy){at.x + 8, at.y},
                     pen_of(canvas, line->key));
    }
    for (const ht_plot_point *point = plot->points; point < plot->points + plot->point_count;
         point++)
        draw_point(canvas, draw_key(canvas, &box, point->key), point);
    if (plot->note)
        ht_draw_paragraph(canvas, room, small(canvas, HT_ALIGN_LEFT), plot->note);
}
