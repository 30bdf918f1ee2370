#include "widgets.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "timeline/units.h"

enum {
    FACT_NAME_WIDTH = 124,
    ENDLESS = 1 << 30
};

ht_type ht_plain(const ht_canvas *canvas, ht_font font, ht_align align) {
    return ht_type_in(canvas, font, HT_INK_TEXT, align);
}

ht_type ht_muted(const ht_canvas *canvas, ht_font font, ht_align align) {
    return ht_type_in(canvas, font, HT_INK_MUTED, align);
}

bool ht_add_button(ht_viewer *viewer, ht_box box, ht_action action, uint32_t argument) {
    const ht_scroller *around = viewer->open_scroller;
    if (around) { // only the part that shows
        double top = fmax(box.y, around->box.y);
        box = (ht_box){box.x, top, box.w, fmin(box.y + box.h, around->box.y + around->box.h) - top};
    }
    *HT_PUSH(&viewer->frame, viewer->buttons, viewer->button_count) =
        (ht_button){box, action, argument};
    return viewer->drag == HT_DRAG_NONE && ht_box_holds(box, viewer->pointer);
}

void ht_draw_key_button(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, const char *label,
                        uint32_t key) {
    ht_box box = ht_cut_right(room, round(ht_text_width(canvas, HT_FONT_BODY, label)) + 20);
    box = ht_box_inset(box, 0, fmax(box.h - 24, 0) / 2);
    ht_cut_right(room, 6);
    if (box.w < 12)
        return;
    bool hovered = ht_add_button(viewer, box, HT_ACTION_KEY, key);
    canvas->ops->fill(canvas, box, ht_ink_color(canvas, HT_INK_RULE), 1, 5);
    canvas->ops->fill(canvas, ht_box_inset(box, 1, 1),
                      ht_ink_color(canvas, hovered ? HT_INK_ACCENT_WASH : HT_INK_BACKGROUND), 1, 4);
    ht_draw_text(canvas, box, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_CENTER), label);
}

void ht_draw_section(ht_canvas *canvas, ht_box *room, const char *title) {
    ht_cut_top(room, 16);
    ht_draw_text(canvas, ht_cut_top(room, 22), ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT),
                 title);
    ht_draw_fill(canvas, ht_cut_top(room, 1), ht_ink_color(canvas, HT_INK_RULE));
    ht_cut_top(room, 6);
}

void ht_draw_fact(ht_canvas *canvas, ht_box *room, const char *name, const char *format, ...) {
    char value[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(value, sizeof value, format, args);
    va_end(args);
    if (ht_text_width(canvas, HT_FONT_BODY, name) > FACT_NAME_WIDTH - 6) { // it gets its own line
        ht_draw_text(canvas, ht_cut_top(room, 18), ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                     name);
        name = "";
    }
    ht_box values = *room, names = ht_cut_left(&values, FACT_NAME_WIDTH);
    ht_draw_text(canvas, ht_cut_top(&names, 18), ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                 name);
    ht_draw_paragraph(canvas, &values, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), value);
    ht_cut_top(room, fmax(values.y, names.y) - room->y + 1);
}

void ht_draw_note(ht_canvas *canvas, ht_box *room, const char *text) {
    if (!text)
        return;
    ht_draw_paragraph(canvas, room, ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), text);
    ht_cut_top(room, 4);
}

void ht_draw_name(ht_canvas *canvas, ht_box box, const char *name, const char *brief) {
    ht_draw_text(canvas, box, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                 ht_text_width(canvas, HT_FONT_BODY, name) > box.w ? brief : name);
}

void ht_draw_swatch(ht_canvas *canvas, ht_box *line, ht_paint paint) {
    ht_box place = ht_cut_left(line, 19);
    ht_box swatch = {place.x, round(place.y + place.h / 2 - 6), 12, 12};
    if (paint != HT_PAINT_COUNT)
        ht_draw_paint(canvas, ht_box_inset(swatch, ht_paint_is_instant(paint) ? 5 : 0, 0), paint);
}

void ht_draw_share(ht_canvas *canvas, ht_box *room, ht_paint paint, const char *label,
                   const char *share) {
    ht_box line = ht_cut_top(room, 18);
    ht_draw_swatch(canvas, &line, paint);
    ht_draw_text(canvas, ht_cut_right(&line, 60), ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_RIGHT),
                 share);
    ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), label);
}

void ht_draw_shares(ht_canvas *canvas, ht_box *room, const float shares[HT_PAINT_COUNT], int most) {
    bool listed[HT_PAINT_COUNT] = {0};
    for (int rank = 0; rank < most; rank++) {
        ht_paint largest = HT_PAINT_COUNT;
        for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++)
            if (!listed[paint] && shares[paint] > 0 &&
                (largest == HT_PAINT_COUNT || shares[paint] > shares[largest]))
                largest = paint;
        if (largest == HT_PAINT_COUNT)
            return;
        listed[largest] = true;
        ht_draw_share(canvas, room, largest, ht_paint_styles[largest].label,
                      ht_format_percent(100.0 * shares[largest]).text);
    }
}

ht_box ht_scroller_begin(ht_viewer *viewer, ht_canvas *canvas, ht_scroller *scroller, ht_box box) {
    viewer->open_scroller = scroller;
    scroller->box = box;
    scroller->offset = round(fmax(fmin(scroller->offset, scroller->content_height - box.h), 0));
    canvas->ops->clip(canvas, &box);
    return (ht_box){box.x, box.y - scroller->offset, box.w, ENDLESS};
}

void ht_scroller_end(ht_viewer *viewer, ht_canvas *canvas, ht_box room_left) {
    ht_scroller *scroller = viewer->open_scroller;
    viewer->open_scroller = NULL;
    scroller->content_height = room_left.y + scroller->offset - scroller->box.y;
    canvas->ops->clip(canvas, NULL);
    ht_draw_scrollbar(canvas, scroller);
}

void ht_draw_scrollbar(ht_canvas *canvas, const ht_scroller *scroller) {
    ht_box box = scroller->box;
    if (scroller->content_height <= box.h + 0.5 || box.h < 24)
        return;
    double length = fmax(box.h * box.h / scroller->content_height, 24);
    double along = fmin(scroller->offset / (scroller->content_height - box.h), 1);
    ht_box thumb = {box.x + box.w - 6, box.y + along * (box.h - length), 4, length};
    canvas->ops->fill(canvas, thumb, ht_ink_color(canvas, HT_INK_MUTED), 0.55, 2);
}
