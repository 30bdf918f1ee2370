#include "kernel_table.h"

#include <math.h>

#include "widgets.h"

typedef enum column {
    SHARE,
    KERNEL,
    VERDICT,
    SHAPE,
    BEST,
    FROM,
    WORTH,
    CALLS,
    TIME,
    COLUMN_COUNT,
} column;

enum {
    ROW_HEIGHT = 24,
    NARROWEST_KERNEL = 180,
    METER_WIDTH = 48,
};

// In the order in which they get room; the kernel's takes what is left.
static const struct {
    const char *title;
    double width;
    bool is_text;
} columns[COLUMN_COUNT] = {
    {"Share", 112, false}, {"Kernel", 0, true},    {"Verdict", 168, true},
    {"Shape", 136, true},  {"At best", 68, false}, {"From", 156, true},
    {"", 96, false},       {"Calls", 60, false},   {"Each", 80, false},
};
static const column left_to_right[] = {SHARE, KERNEL,  SHAPE, FROM, CALLS,
                                       TIME,  VERDICT, BEST,  WORTH};

const ht_program_panel *ht_viewer_program_panel(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    bool diagnosed = document->verdict_job.summary_is_diagnosed;
    if (!document->panel.headline || diagnosed != document->panel_is_diagnosed)
        document->panel =
            ht_program_panel_of((ht_voice){&document->arena, true}, document->summary, diagnosed);
    document->panel_is_diagnosed = diagnosed;
    return &document->panel;
}

static const char *text_of(const ht_kernel_line *line, column which) {
    const char *texts[] = {line->share, line->name,  line->verdict, line->shape, line->best,
                           line->from,  line->worth, line->calls,   line->time};
    return texts[which];
}

// A column that is empty or does not fit gets no width.
static void fit_columns(const ht_program_panel *panel, double room, double widths[COLUMN_COUNT]) {
    for (column i = 0; i < COLUMN_COUNT; i++) {
        bool is_used = false;
        for (size_t j = 0; j < panel->line_count; j++)
            is_used |= *text_of(&panel->lines[j], i) != 0;
        widths[i] = is_used && (i == SHARE || room - columns[i].width >= NARROWEST_KERNEL)
                        ? columns[i].width
                        : 0;
        room -= widths[i];
    }
    widths[KERNEL] = fmax(room, 1);
}

static void draw_meter(ht_canvas *canvas, ht_box cell, double share_pct) {
    ht_box meter = {cell.x, round(cell.y + cell.h / 2 - 4), METER_WIDTH, 8};
    ht_draw_fill(canvas, meter, ht_ink_color(canvas, HT_INK_RULE));
    meter.w *= share_pct / 100;
    ht_draw_fill(canvas, meter, ht_ink_color(canvas, HT_INK_ACCENT));
}

static void draw_line(ht_viewer *viewer, ht_canvas *canvas, ht_box box, const ht_kernel_line *line,
                      const double widths[COLUMN_COUNT]) {
    if (line->launch && ht_add_button(viewer, box, HT_ACTION_LAUNCH,
                                      (uint32_t)(line->launch - viewer->document->trace->launches)))
        ht_draw_fill(canvas, box, ht_ink_color(canvas, HT_INK_PANEL));
    for (const column *which = left_to_right; which < left_to_right + COLUMN_COUNT; which++) {
        if (!widths[*which])
            continue;
        ht_box cell = ht_box_inset(ht_cut_left(&box, widths[*which]), 6, 0);
        if (*which == SHARE)
            draw_meter(canvas, cell, line->share_pct);
        if (*which == VERDICT)
            ht_draw_swatch(canvas, &cell, line->paint);
        ht_ink ink = *which == VERDICT && !line->has_verdict ? HT_INK_MUTED : HT_INK_TEXT;
        if (*which == KERNEL)
            ht_draw_name(canvas, cell, line->name, line->brief);
        else
            ht_draw_text(canvas, cell,
                         ht_type_in(canvas, HT_FONT_BODY, ink,
                                    columns[*which].is_text ? HT_ALIGN_LEFT : HT_ALIGN_RIGHT),
                         text_of(line, *which));
    }
}

static void draw_titles(ht_canvas *canvas, ht_box box, const ht_program_panel *panel,
                        const double widths[COLUMN_COUNT]) {
    ht_draw_fill(canvas, ht_cut_bottom(&box, 1), ht_ink_color(canvas, HT_INK_RULE));
    for (const column *which = left_to_right; which < left_to_right + COLUMN_COUNT; which++)
        if (widths[*which])
            ht_draw_text(canvas, ht_box_inset(ht_cut_left(&box, widths[*which]), 6, 0),
                         ht_muted(canvas, HT_FONT_BODY,
                                  columns[*which].is_text ? HT_ALIGN_LEFT : HT_ALIGN_RIGHT),
                         *which == WORTH ? panel->worth_title : columns[*which].title);
}

void ht_draw_kernel_table(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_program_panel *panel = ht_viewer_program_panel(viewer);
    ht_box shown = viewer->table.box;
    double widths[COLUMN_COUNT];
    if (!panel->line_count)
        return;
    fit_columns(panel, room->w, widths);
    draw_titles(canvas, ht_cut_top(room, ROW_HEIGHT + 2), panel, widths);
    viewer->document->kernel_rows = shown;
    viewer->document->first_kernel_y = room->y;
    for (uint32_t i = 0; i < panel->line_count; i++) {
        ht_box box = ht_cut_top(room, ROW_HEIGHT);
        if (box.y + box.h > shown.y && box.y < shown.y + shown.h)
            draw_line(viewer, canvas, box, &panel->lines[i], widths);
    }
    ht_draw_note(canvas, room, panel->remainder);
}

static void draw_story(ht_canvas *canvas, ht_box *room, const ht_kernel_line *line) {
    if (!line)
        return;
    ht_draw_name(canvas, ht_cut_top(room, 18), line->name, line->brief);
    ht_draw_note(canvas, room, line->story);
}

void ht_draw_summary_facts(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_program_panel *panel = ht_viewer_program_panel(viewer);
    double pointed = (viewer->pointer.y - viewer->document->first_kernel_y) / ROW_HEIGHT;
    if (ht_box_holds(viewer->document->kernel_rows, viewer->pointer) && pointed >= 0 &&
        pointed < (double)panel->line_count) {
        ht_draw_section(canvas, room, "Kernel");
        draw_story(canvas, room, &panel->lines[(size_t)pointed]);
    } else if (panel->told[0] || panel->told[1]) {
        ht_draw_section(canvas, room, "What matters most");
        draw_story(canvas, room, panel->told[0]);
        draw_story(canvas, room, panel->told[1]);
    }
    if (panel->note_count)
        ht_draw_section(canvas, room, "The whole run");
    for (size_t i = 0; i < panel->note_count; i++)
        ht_draw_fact(canvas, room, panel->notes[i].label, "%s", panel->notes[i].text);
}
