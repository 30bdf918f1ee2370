#include "annotated.h"

#include <math.h>

#include "panels/annotation.h"
#include "widgets.h"

enum {
    ROW_HEIGHT = 16,
    SHARE_WIDTH = 40,
    NUMBER_WIDTH = 38,
    BAR_HEIGHT = 4,
    GAP = 8,
    MARGIN = SHARE_WIDTH + NUMBER_WIDTH + GAP,
    INLINED_STEP = 12,
};

static ht_type code_in(const ht_canvas *canvas, ht_ink ink, ht_align align) {
    return ht_type_in(canvas, HT_FONT_CODE, ink, align);
}

// A measured share has a solid bar, and an estimated one a hollow bar.
static void draw_bar(ht_canvas *canvas, ht_box bar, ht_annotated_share share) {
    bar.w = fmax(round(bar.w * fmin(share.fraction, 1)), 2);
    ht_color accent = ht_ink_color(canvas, HT_INK_ACCENT);
    if (share.measured)
        ht_draw_fill(canvas, bar, accent);
    else
        ht_draw_frame(canvas, bar, (ht_pen){accent, 1, false});
}

// Cuts the margin off a row, and writes the line's number there. Returns the share's cell.
static ht_box draw_margin(ht_canvas *canvas, ht_box *row, uint32_t number) {
    ht_box margin = ht_cut_left(row, MARGIN);
    margin.h = ROW_HEIGHT;
    ht_box share = ht_cut_left(&margin, SHARE_WIDTH);
    ht_draw_textf(canvas, ht_cut_left(&margin, NUMBER_WIDTH),
                  code_in(canvas, HT_INK_MUTED, HT_ALIGN_RIGHT), "%u", number);
    return share;
}

static void draw_inlined(ht_canvas *canvas, ht_box line, const ht_inlined_row *row) {
    ht_draw_text(canvas, (ht_box){line.x - MARGIN, line.y, SHARE_WIDTH, line.h},
                 ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT), row->share.text);
    ht_cut_left(&line, INLINED_STEP * (row->depth + 1));
    ht_cut_left(
        &line,
        ht_draw_text(canvas, line, code_in(canvas, HT_INK_TEXT, HT_ALIGN_LEFT), row->source) + GAP);
    if (row->text)
        ht_draw_text(canvas, line, code_in(canvas, HT_INK_MUTED, HT_ALIGN_LEFT), row->text);
}

static void draw_sass(ht_canvas *canvas, ht_box *room, const ht_annotated_row *row) {
    for (const ht_line_sass *sass = row->sass; sass < row->sass + row->sass_count; sass++) {
        ht_box line = ht_cut_top(room, ROW_HEIGHT);
        ht_draw_textf(canvas, ht_cut_left(&line, SHARE_WIDTH),
                      code_in(canvas, HT_INK_MUTED, HT_ALIGN_RIGHT), "%04x", sass->offset);
        ht_cut_left(&line, GAP);
        ht_draw_text(canvas, line, code_in(canvas, HT_INK_TEXT, HT_ALIGN_LEFT), sass->text);
    }
    ht_draw_note(canvas, room, row->sass_note);
}

static void draw_line(ht_viewer *viewer, ht_canvas *canvas, ht_box *room,
                      const ht_annotated_row *row) {
    double text =
        fmax(ht_paragraph_height(canvas, room->w - MARGIN, HT_FONT_CODE, row->text), ROW_HEIGHT);
    double below = ROW_HEIGHT * (row->inlined_count + (row->note != NULL));
    ht_box box = ht_cut_top(room, BAR_HEIGHT + text + below + 3);
    ht_cut_top(room, 1);
    ht_draw_fill(canvas, box, ht_ink_color(canvas, HT_INK_ACCENT_WASH));
    bool is_open = row->sass_count && viewer->document->open_sass == row->sass->offset + 1;
    if (row->sass_count && ht_add_button(viewer, box, HT_ACTION_SASS, row->sass->offset + 1))
        ht_draw_frame(canvas, box, (ht_pen){ht_ink_color(canvas, HT_INK_ACCENT), 1, false});
    draw_bar(canvas, ht_cut_top(&box, BAR_HEIGHT), row->share);
    ht_cut_top(&box, 1);
    ht_draw_text(canvas, draw_margin(canvas, &box, row->number),
                 ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_RIGHT), row->share.text);
    ht_box code = ht_cut_top(&box, text);
    ht_draw_paragraph(canvas, &code, code_in(canvas, HT_INK_TEXT, HT_ALIGN_LEFT), row->text);
    for (uint32_t i = 0; i < row->inlined_count; i++)
        draw_inlined(canvas, ht_cut_top(&box, ROW_HEIGHT), &row->inlined[i]);
    if (row->note)
        ht_draw_text(canvas, ht_cut_top(&box, ROW_HEIGHT),
                     ht_type_in(canvas, HT_FONT_SMALL,
                                row->sass_count ? HT_INK_ACCENT : HT_INK_MUTED, HT_ALIGN_LEFT),
                     row->note);
    if (is_open)
        draw_sass(canvas, room, row);
}

static void draw_file(ht_viewer *viewer, ht_canvas *canvas, ht_box *room,
                      const ht_annotated_file *file) {
    ht_draw_text(canvas, ht_cut_top(room, 20), code_in(canvas, HT_INK_ACCENT, HT_ALIGN_LEFT),
                 file->name);
    ht_draw_note(canvas, room, file->note);
    for (const ht_annotated_row *row = file->rows; row < file->rows + file->row_count; row++) {
        if (row->follows_gap) {
            ht_box gap = ht_cut_top(room, 7);
            ht_draw_line(canvas, (ht_xy){gap.x, gap.y + 3.5}, (ht_xy){gap.x + gap.w, gap.y + 3.5},
                         (ht_pen){ht_ink_color(canvas, HT_INK_RULE), 1, true});
        }
        if (row->share.text) {
            draw_line(viewer, canvas, room, row);
            continue;
        }
        ht_box line = ht_cut_top(room, ROW_HEIGHT);
        draw_margin(canvas, &line, row->number);
        ht_draw_text(canvas, line, code_in(canvas, HT_INK_MUTED, HT_ALIGN_LEFT), row->text);
    }
    ht_cut_top(room, 6);
}

bool ht_draw_annotated(ht_viewer *viewer, ht_canvas *canvas, ht_box *room,
                       const ht_analysis *analysis, const ht_finding *finding) {
    if (!finding)
        return false;
    ht_annotation annotation =
        ht_annotation_of(ht_viewer_voice(viewer), analysis->launch->kernel, finding);
    if (!annotation.file_count)
        return false;
    ht_draw_section(canvas, room, annotation.title);
    for (uint32_t i = 0; i < annotation.file_count; i++)
        draw_file(viewer, canvas, room, &annotation.files[i]);
    ht_draw_note(canvas, room, annotation.note);
    return true;
}
