// The whole program on one axis, over its kernels and a sortable table of its traced launches.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "kernel_table.h"
#include "pane.h"
#include "tabs.h"
#include "timeline/units.h"
#include "widgets.h"

typedef enum column {
    COLUMN_ID,
    COLUMN_KERNEL,
    COLUMN_VERDICT,
    COLUMN_BUSY,
    COLUMN_DURATION,
    COLUMN_UNTRACED,
    COLUMN_OVERHEAD,
    COLUMN_START,
    COLUMN_PROCESS,
    COLUMN_EVENTS,
    COLUMN_LOST,
    COLUMN_COUNT,
} column;

enum {
    ROW_HEIGHT = 24,
    NARROWEST_KERNEL = 180,
    BASELINE_WIDTH = 84,
    MOST_NOTES = 200
};

// The kernel's takes what is left. The last ones are dropped in a narrow window.
static const struct {
    const char *title;
    double width;
} columns[COLUMN_COUNT] = {
    {"ID", 48},       {"Kernel", 0},    {"Verdict", 156}, {"Tensor busy", 100},
    {"Duration", 88}, {"Untraced", 88}, {"Overhead", 88}, {"Start", 80},
    {"Process", 80},  {"Events", 76},   {"Lost", 64},
};

static bool is_text(column which) {
    return which == COLUMN_KERNEL || which == COLUMN_VERDICT;
}

static const char *text_of(const ht_open_trace *document, size_t index, column which) {
    if (which == COLUMN_KERNEL)
        return document->names[index];
    return document->verdicts[index].known ? document->verdicts[index].line.verdict : "…";
}

static double value_of(const ht_open_trace *document, size_t index, column which) {
    const ht_traced_launch *launch = &document->trace->launches[index];
    const ht_launch_result *verdict = &document->verdicts[index];
    ht_launch_line line = verdict->known ? verdict->line : ht_launch_line_of(launch, NULL);
    switch (which) {
    case COLUMN_BUSY: return line.busy_pct;
    case COLUMN_DURATION: return line.duration_ns;
    case COLUMN_UNTRACED: return line.untraced_ns;
    case COLUMN_OVERHEAD: return line.overhead_pct;
    case COLUMN_START:
        return launch->start_ns ? (double)(launch->start_ns - document->origin_ns) : NAN;
    case COLUMN_PROCESS: return launch->part->process.pid;
    case COLUMN_EVENTS: return (double)launch->records;
    case COLUMN_LOST: return (double)launch->lost_records;
    default: return launch->id;
    }
}

static const char *format_value(ht_voice voice, double value, column which) {
    switch (which) {
    case COLUMN_DURATION:
    case COLUMN_UNTRACED:
    case COLUMN_START: return ht_voice_figure(voice, ht_format_ns(value));
    case COLUMN_BUSY: return ht_voice_figure(voice, ht_format_percent(value));
    case COLUMN_OVERHEAD: return ht_voice_change(voice, value);
    case COLUMN_ID:
    case COLUMN_PROCESS: return HT_WORDS(voice, "%.0f", value);
    default: return ht_voice_figure(voice, ht_format_brief(value));
    }
}

// A row with its sort key, which a running job must not change halfway through the sort.
typedef struct entry {
    uint32_t index;
    int direction;
    const char *text;
    double value;
} entry;

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (isnan(a->value) != isnan(b->value))
        return isnan(a->value) ? 1 : -1; // what was not measured goes last either way
    int order = a->text ? strcmp(a->text, b->text) : (a->value > b->value) - (a->value < b->value);
    return order ? order * a->direction : (a->index > b->index) - (a->index < b->index);
}

static const entry *sorted_entries(ht_viewer *viewer) {
    const ht_open_trace *document = viewer->document;
    size_t count = document->trace->launch_count;
    column which = (column)viewer->sort_column;
    entry *entries = HT_NEW(&viewer->frame, entry, count + 1);
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){(uint32_t)i, viewer->sort_descending ? -1 : 1,
                             is_text(which) ? text_of(document, i, which) : NULL,
                             value_of(document, i, which)};
    qsort(entries, count, sizeof *entries, compare_entries);
    return entries;
}

// Cuts a line into cells, and returns how many columns fit.
static column cut_cells(ht_box line, ht_box cells[COLUMN_COUNT]) {
    double spare = line.w - BASELINE_WIDTH;
    column count = 0;
    while (count < COLUMN_COUNT &&
           (count <= COLUMN_KERNEL || spare - columns[count].width >= NARROWEST_KERNEL))
        spare -= columns[count++].width;
    for (column i = 0; i < count; i++)
        cells[i] = ht_box_inset(
            ht_cut_left(&line, i == COLUMN_KERNEL ? fmax(spare, 0) : columns[i].width), 6, 0);
    return count;
}

static void draw_head(ht_viewer *viewer, ht_canvas *canvas, ht_box line) {
    ht_box cells[COLUMN_COUNT];
    column count = cut_cells(line, cells);
    for (column i = 0; i < count; i++) {
        bool sorted = viewer->sort_column == i,
             hovered = ht_add_button(viewer, cells[i], HT_ACTION_SORT, i);
        ht_type type =
            ht_type_in(canvas, HT_FONT_BODY, sorted || hovered ? HT_INK_TEXT : HT_INK_MUTED,
                       is_text(i) ? HT_ALIGN_LEFT : HT_ALIGN_RIGHT);
        ht_draw_textf(canvas, cells[i], type, "%s%s", columns[i].title,
                      !sorted                   ? ""
                      : viewer->sort_descending ? " ↓"
                                                : " ↑");
    }
    ht_draw_fill(canvas, ht_cut_bottom(&line, 1), ht_ink_color(canvas, HT_INK_RULE));
}

static void draw_row(ht_viewer *viewer, ht_canvas *canvas, ht_box line, uint32_t index) {
    const ht_open_trace *document = viewer->document;
    const ht_traced_launch *launch = &document->trace->launches[index];
    const ht_launch_result *verdict = &document->verdicts[index];
    bool hovered = ht_add_button(viewer, line, HT_ACTION_LAUNCH, index);
    bool is_open = document->analysis && document->analysis->launch == launch;
    if (hovered || is_open)
        ht_draw_fill(canvas, line,
                     ht_ink_color(canvas, is_open ? HT_INK_ACCENT_WASH : HT_INK_PANEL));

    ht_box cells[COLUMN_COUNT];
    column count = cut_cells(line, cells);
    for (column i = 0; i < count; i++) {
        if (i == COLUMN_VERDICT && verdict->known)
            ht_draw_swatch(canvas, &cells[i], verdict->line.paint);
        if (i == COLUMN_KERNEL)
            ht_draw_name(canvas, cells[i], document->names[index], document->briefs[index]);
        else if (is_text(i))
            ht_draw_text(canvas, cells[i], ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                         text_of(document, index, i));
        else
            ht_draw_text(canvas, cells[i], ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_RIGHT),
                         format_value(ht_viewer_voice(viewer), value_of(document, index, i), i));
    }
    bool is_baseline = document->baseline && document->baseline->launch == launch;
    ht_box offer = ht_cut_right(&line, BASELINE_WIDTH);
    bool offered = ht_add_button(viewer, offer, HT_ACTION_BASELINE, index);
    if (hovered || is_baseline)
        ht_draw_text(canvas, offer,
                     ht_type_in(canvas, HT_FONT_SMALL,
                                offered || is_baseline ? HT_INK_ACCENT : HT_INK_MUTED,
                                HT_ALIGN_CENTER),
                     is_baseline ? "baseline" : "set baseline");
}

static void draw_table(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    size_t count = viewer->document->trace->launch_count;
    ht_box shown = viewer->table.box;
    ht_cut_top(room, 16);
    ht_draw_chart_title(canvas, room, "Traced launches",
                        count ? "Click one to open it, or a heading to sort." : "There are none.");
    if (count == 0)
        return;
    draw_head(viewer, canvas, ht_cut_top(room, ROW_HEIGHT + 2));
    const entry *entries = sorted_entries(viewer);
    for (size_t i = 0; i < count; i++) {
        ht_box line = ht_cut_top(room, ROW_HEIGHT);
        if (line.y + line.h > shown.y && line.y < shown.y + shown.h)
            draw_row(viewer, canvas, line, entries[i].index);
    }
}

static void draw_main(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    const ht_timeline *timeline = viewer->document->panes[HT_TAB_PROGRAM].timeline;
    const ht_program_panel *panel = ht_viewer_program_panel(viewer);
    ht_draw_paragraph(canvas, &room, ht_plain(canvas, HT_FONT_HEADING, HT_ALIGN_LEFT),
                      panel->headline);
    ht_draw_note(canvas, &room, panel->advice);
    ht_cut_top(&room, 8);
    ht_draw_chart_title(canvas, &room, timeline->title,
                        *timeline->caption
                            ? timeline->caption
                            : "Pointers mark the traced launches. Double-click one to open it.");
    ht_cut_top(&room, 6);
    double rows = (double)(viewer->document->trace->launch_count + panel->line_count);
    ht_draw_pane_and_legend(viewer, canvas, &room,
                            floor(fmin(110 + ROW_HEIGHT * rows, room.h * 0.55)), 1.25);
    ht_cut_top(&room, 10);
    room = ht_scroller_begin(viewer, canvas, &viewer->table, room);
    ht_draw_kernel_table(viewer, canvas, &room);
    draw_table(viewer, canvas, &room);
    ht_scroller_end(viewer, canvas, room);
}

static void draw_notes(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, bool untraced) {
    const ht_trace *trace = viewer->document->trace;
    size_t count = 0;
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++) {
        for (size_t i = 0; i < part->note_count; i++) {
            const ht_note *note = &part->notes[i];
            if ((note->kind == HT_NOTE_UNTRACED) != untraced || count++ >= MOST_NOTES)
                continue;
            if (count == 1)
                ht_draw_section(canvas, room, untraced ? "Not traced" : "Notes");
            if (note->subject) {
                // Shortening is slow, so it is left to the names in view.
                ht_box line = ht_cut_top(room, 18);
                if (line.y > 0 && line.y < viewer->height)
                    ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                                 ht_name_short(note->subject, &viewer->frame));
            }
            ht_draw_note(canvas, room, note->text);
        }
    }
    if (count > MOST_NOTES)
        ht_draw_note(canvas, room, "`hopper-trace report` lists the rest.");
}

static void draw_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_trace *trace = viewer->document->trace;
    ht_draw_summary_facts(viewer, canvas, room);
    ht_draw_section(canvas, room, "Trace");
    ht_draw_fact(canvas, room, "File", "%s", viewer->document->path);
    ht_draw_fact(canvas, room, "Processes", "%zu", trace->part_count);
    const ht_part *part = trace->launch_count ? trace->launches[0].part : trace->parts;
    if (trace->part_count && part->process.command)
        ht_draw_fact(canvas, room, "Command", "%.240s", part->process.command);
    for (size_t i = 0; trace->part_count && i < part->device_count; i++)
        ht_draw_fact(canvas, room, i ? "" : "GPU", "%s, %u SMs",
                     part->devices[i].name ? part->devices[i].name : "", part->devices[i].sm_count);
    if (!trace->complete)
        ht_draw_fact(canvas, room, "Incomplete", "%s",
                     trace->damage ? trace->damage : "A process did not close its part.");
    draw_notes(viewer, canvas, room, false);
    draw_notes(viewer, canvas, room, true);
}

const ht_tab_view ht_program_tab = {"program", "Program", draw_main, draw_panel};
