#include "details.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "annotated.h"
#include "histograms.h"
#include "navigate.h"
#include "pane.h"
#include "widgets.h"

enum {
    CONTEXT_LINES = 4,
    TOOLTIP_WIDTH = 264
};

static const ht_site *site_of(ht_pick pick) {
    const ht_analysis *analysis = pick.pane->analysis;
    return analysis && pick.bar->site != HT_BAR_NO_SITE
               ? &analysis->launch->kernel->sites[pick.bar->site]
               : NULL;
}

static const ht_row *row_of(ht_pick pick) {
    return &pick.pane->timeline->rows[pick.row];
}

// Where the label is a name, it says more than the paint does.
static const char *title_of(ht_pick pick) {
    bool named = ht_paint_is_named(pick.bar->paint);
    const char *label = pick.pane->timeline->labels[pick.bar->label];
    return (named || pick.bar->paint == HT_PAINT_STUCK) && *label
               ? label
               : ht_paint_styles[pick.bar->paint].label;
}

static const ht_whisker *whisker_of(ht_pick pick) {
    const ht_timeline *timeline = pick.pane->timeline;
    for (const ht_whisker *at = timeline->whiskers;
         at < timeline->whiskers + timeline->whisker_count; at++) {
        const ht_bar *bar = &timeline->rows[at->row].bars.items[at->bar];
        if (bar == pick.bar)
            return at;
    }
    return NULL;
}

static void draw_barrier(ht_canvas *canvas, ht_box *room, const ht_analysis *analysis,
                         const ht_bar *bar, const char *label) {
    const char *stage = strrchr(label, '[');
    if (stage)
        ht_draw_fact(canvas, room, "Stage", "%.*s", (int)strcspn(stage + 1, "]"), stage + 1);
    if (bar->barrier == HT_NONE)
        return;
    const uint32_t *cluster = analysis->launch->launch.cluster;
    if (bar->paint == HT_PAINT_ARRIVE && cluster[0] * cluster[1] * cluster[2] > 1)
        ht_draw_fact(canvas, room, "Barrier", "shared 0x%x of rank %u",
                     HT_BARRIER_OFFSET(bar->barrier), HT_BARRIER_RANK(bar->barrier));
    else
        ht_draw_fact(canvas, room, "Barrier", "shared 0x%x", HT_BARRIER_OFFSET(bar->barrier));
}

// Blank lines and the preprocessor's have no say in how far the code is indented.
static size_t indent_of(const char *text) {
    return *text != '#' && text[strspn(text, " \t")] ? strspn(text, " \t") : SIZE_MAX;
}

// The site's own line is wrapped; its neighbours are cut short.
static void draw_source_line(ht_canvas *canvas, ht_box *room, const ht_source_line *line,
                             size_t indent, bool is_site) {
    const char *text = line->text + HT_MIN(indent, strspn(line->text, " \t"));
    double height = is_site ? ht_paragraph_height(canvas, room->w - 40, HT_FONT_CODE, text) : 0;
    ht_box box = ht_cut_top(room, fmax(height, 16));
    ht_draw_fill(canvas, box,
                 ht_ink_color(canvas, is_site ? HT_INK_ACCENT_WASH : HT_INK_BACKGROUND));
    ht_box number = ht_cut_left(&box, 40);
    ht_draw_textf(canvas, (ht_box){number.x, number.y, 32, 16},
                  ht_muted(canvas, HT_FONT_CODE, HT_ALIGN_RIGHT), "%u", line->number);
    if (is_site)
        ht_draw_paragraph(canvas, &box, ht_plain(canvas, HT_FONT_CODE, HT_ALIGN_LEFT), text);
    else
        ht_draw_text(canvas, box, ht_muted(canvas, HT_FONT_CODE, HT_ALIGN_LEFT), text);
}

static void draw_source(ht_canvas *canvas, ht_box *room, const ht_kernel *kernel,
                        const ht_site *site) {
    const ht_frame *frame = ht_site_user_frame(kernel, site);
    if (!frame) {
        ht_draw_note(canvas, room, "No source line: the kernel was built without -lineinfo.");
        return;
    }
    ht_arena arena = {0};
    ht_draw_text(canvas, ht_cut_top(room, 20),
                 ht_type_in(canvas, HT_FONT_CODE, HT_INK_ACCENT, HT_ALIGN_LEFT),
                 ht_site_source(kernel, site, &arena));
    ht_arena_free(&arena);
    const ht_source_file *file = &kernel->files[frame->file];
    uint32_t first = 0, past;
    size_t indent = SIZE_MAX;
    while (first < file->line_count &&
           (uint64_t)file->lines[first].number + CONTEXT_LINES < frame->line)
        first++;
    for (past = first; past < file->line_count &&
                       file->lines[past].number <= (uint64_t)frame->line + CONTEXT_LINES;
         past++)
        indent = HT_MIN(indent, indent_of(file->lines[past].text));
    if (first == past)
        ht_draw_note(canvas, room, "That file was not on the machine that recorded this.");
    for (uint32_t i = first; i < past; i++)
        draw_source_line(canvas, room, &file->lines[i], indent,
                         file->lines[i].number == frame->line);
}

static void draw_site(ht_canvas *canvas, ht_box *room, const ht_kernel *kernel,
                      const ht_site *site) {
    ht_cut_top(room, 6);
    draw_source(canvas, room, kernel, site);
    ht_cut_top(room, 8);
    char sass[512];
    snprintf(sass, sizeof sass, "/*%04x*/ %s", site->offset, site->sass ? site->sass : "");
    ht_draw_paragraph(canvas, room, ht_plain(canvas, HT_FONT_CODE, HT_ALIGN_LEFT), sass);
}

static void draw_distribution(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, ht_pick pick) {
    const ht_analysis *analysis = pick.pane->analysis;
    ht_statistics all = ht_statistics_of(ht_viewer_voice(viewer), analysis);
    const ht_whisker *whisker = whisker_of(pick);
    bool of_warp = row_of(pick)->kind == HT_ROW_WARPGROUP || row_of(pick)->kind == HT_ROW_WARP;
    for (size_t i = 0; of_warp && i < all.distribution_count; i++) {
        ht_distribution alike = all.distributions[i];
        if (alike.paint != pick.bar->paint)
            continue;
        alike.title = "Among all of its kind";
        ht_cut_top(room, 12);
        ht_draw_histogram(viewer, canvas, ht_cut_top(room, HT_HISTOGRAM_HEIGHT), analysis, alike,
                          whisker ? whisker->p50 : (double)(pick.bar->end - pick.bar->begin));
    }
}

static void draw_times(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, ht_pick pick) {
    const ht_timeline *timeline = pick.pane->timeline;
    const ht_whisker *whisker = whisker_of(pick);
    double length = (double)(pick.bar->end - pick.bar->begin);
    if (whisker) {
        ht_draw_fact(canvas, room, "Median", "%s",
                     ht_format_ticks(timeline, whisker->p50, viewer->in_ns).text);
        ht_draw_fact(canvas, room, "p10 to p90", "%s to %s",
                     ht_format_ticks(timeline, whisker->p10, viewer->in_ns).text,
                     ht_format_ticks(timeline, whisker->p90, viewer->in_ns).text);
        return;
    }
    if (length > 0 && timeline->ticks_are_cycles)
        ht_draw_fact(canvas, room, "Duration", "%s, %s",
                     ht_format_ticks(timeline, length, false).text,
                     ht_format_ticks(timeline, length, true).text);
    else if (length > 0)
        ht_draw_fact(canvas, room, "Duration", "%s", ht_format_ticks(timeline, length, true).text);
    if (!timeline->whisker_count)
        ht_draw_fact(canvas, room, length > 0 ? "Start" : "Time", "%s",
                     ht_format_ticks(timeline, (double)pick.bar->begin, viewer->in_ns).text);
}

static void draw_cause(ht_canvas *canvas, ht_box *room, const ht_analysis *analysis,
                       ht_paint paint) {
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        const ht_finding *finding = &analysis->findings[i];
        if (ht_paint_of_use(finding->cause) != paint)
            continue;
        ht_draw_fact(canvas, room, "Cause", "%s of the launch, in %s bubbles",
                     ht_format_percent(finding->share_pct).text,
                     ht_format_count((double)finding->count).text);
        if (finding->fix)
            ht_draw_fact(canvas, room, "Usual fix", "%s", finding->fix);
    }
}

// A finding names the line that costs most in all, which need not be that of its worst instance.
static void draw_line_in_question(ht_viewer *viewer, ht_canvas *canvas, ht_box *room,
                                  ht_pick pick) {
    const ht_open_trace *document = viewer->document;
    const ht_analysis *analysis = pick.pane->analysis;
    const ht_kernel *kernel = analysis->launch->kernel;
    uint32_t index =
        analysis == document->baseline ? document->baseline_finding : document->finding;
    const ht_finding *finding = index < analysis->finding_count ? &analysis->findings[index] : NULL;
    const ht_site *site = site_of(pick);
    const char *own = NULL;
    if (finding && pick.bar->flags & HT_BAR_WORST &&
        pick.bar->paint == ht_paint_of_use(finding->cause)) {
        if (ht_draw_annotated(viewer, canvas, room, analysis, finding))
            return;
        own = site ? ht_site_source(kernel, site, &viewer->frame) : NULL;
        own = own && finding->source && !strcmp(own, finding->source) ? NULL : own;
        site = finding->site == HT_NONE ? NULL : &kernel->sites[finding->site];
    }
    if (site)
        draw_site(canvas, room, kernel, site);
    if (own) {
        ht_cut_top(room, 6);
        ht_draw_note(canvas, room, "That line costs most in all. This instance is at");
        ht_draw_paragraph(canvas, room, ht_plain(canvas, HT_FONT_CODE, HT_ALIGN_LEFT), own);
    }
}

void ht_draw_selection(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    ht_pick pick = viewer->document->selection;
    if (!pick.pane)
        return;
    const ht_analysis *analysis = pick.pane->analysis;
    const ht_row *row = row_of(pick);
    ht_draw_section(canvas, room, "Selection");
    ht_box title = *room, swatch = {room->x, room->y, room->w, 22};
    ht_draw_swatch(canvas, &swatch, pick.bar->paint);
    ht_cut_left(&title, room->w - swatch.w);
    ht_draw_paragraph(canvas, &title, ht_plain(canvas, HT_FONT_HEADING, HT_ALIGN_LEFT),
                      title_of(pick));
    ht_cut_top(room, title.y - room->y + 4);

    draw_times(viewer, canvas, room, pick);
    if (*row->label && row->sm != HT_NONE)
        ht_draw_fact(canvas, room, "Where", "%s, SM %u", row->label, row->sm);
    else if (*row->label)
        ht_draw_fact(canvas, room, "Where", "%s", row->label);
    if (ht_selected_launch(viewer))
        ht_draw_fact(canvas, room, "Launch", "%u; Enter opens it", ht_selected_launch(viewer)->id);
    if (!analysis)
        return;
    if (row->kind == HT_ROW_WARPGROUP || row->kind == HT_ROW_WARP)
        draw_barrier(canvas, room, analysis, pick.bar,
                     pick.pane->timeline->labels[pick.bar->label]);
    else if (row->kind == HT_ROW_STAGE)
        draw_barrier(canvas, room, analysis, pick.bar, "");
    if (pick.bar->flags & HT_BAR_BLOCKED)
        ht_draw_fact(canvas, room, "Blocked", "yes");
    draw_cause(canvas, room, analysis, pick.bar->paint);
    ht_draw_fact(canvas, room, "Timing", "%s",
                 ht_timing_words[ht_bar_timing(pick.pane->timeline, row, pick.bar)]);
    draw_line_in_question(viewer, canvas, room, pick);
    draw_distribution(viewer, canvas, room, pick);
}

static ht_box draw_tooltip_frame(const ht_viewer *viewer, ht_canvas *canvas, double width,
                                 int lines) {
    ht_box box = {viewer->pointer.x + 14, viewer->pointer.y + 18, round(width) + 20,
                  lines * 18 + 14};
    if (box.x + box.w > viewer->width - 4)
        box.x = fmax(viewer->pointer.x - 10 - box.w, 4);
    if (box.y + box.h > viewer->height - 4)
        box.y = fmax(viewer->pointer.y - 10 - box.h, 4);
    canvas->ops->fill(canvas, ht_box_inset(box, -1, -1), ht_ink_color(canvas, HT_INK_MUTED), 0.6,
                      6);
    canvas->ops->fill(canvas, box, ht_ink_color(canvas, HT_INK_BACKGROUND), 1, 5);
    return ht_box_inset(box, 10, 7);
}

static void draw_bar_tooltip(ht_viewer *viewer, ht_canvas *canvas, ht_pick pick) {
    const ht_whisker *whisker = whisker_of(pick);
    double length = whisker ? whisker->p50 : (double)(pick.bar->end - pick.bar->begin);
    const char *source = site_of(pick) ? ht_site_source(pick.pane->analysis->launch->kernel,
                                                        site_of(pick), &viewer->frame)
                                       : NULL;
    char line[256];
    snprintf(line, sizeof line, "%s%s%s%s", length > 0 ? "" : "at ",
             ht_format_ticks(pick.pane->timeline, length > 0 ? length : (double)pick.bar->begin,
                             viewer->in_ns)
                 .text,
             source ? "  ·  " : "", source ? source : "");
    double width = fmax(ht_text_width(canvas, HT_FONT_STRONG, title_of(pick)) + 20,
                        ht_text_width(canvas, HT_FONT_BODY, line) + 1);
    ht_box room = draw_tooltip_frame(viewer, canvas, fmin(width, 560), 2),
           first = ht_cut_top(&room, 18);
    ht_draw_swatch(canvas, &first, pick.bar->paint);
    ht_draw_text(canvas, first, ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), title_of(pick));
    ht_draw_text(canvas, room, ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), line);
}

// For the map, and wherever one pixel holds several bars.
static void draw_column_tooltip(ht_viewer *viewer, ht_canvas *canvas, const ht_pane *pane,
                                uint32_t index, ht_interval column) {
    const ht_row *row = &pane->timeline->rows[index];
    float shares[HT_PAINT_COUNT];
    ht_pane_shares(pane, index, column, shares);
    int count = 0;
    for (int paint = 0; paint < HT_PAINT_COUNT; paint++)
        count += shares[paint] > 0;
    count = HT_MIN(count, 5);
    if (count == 0)
        return;
    ht_box room = draw_tooltip_frame(viewer, canvas, TOOLTIP_WIDTH, count + 1),
           line = ht_cut_top(&room, 18);
    ht_cut_left(&line, ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT),
                                    row->label) +
                           8);
    ht_type muted = ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT);
    if (row->kind == HT_ROW_SM)
        ht_draw_textf(canvas, line, muted, "TPC %u%s%s", row->sm / 2, *row->note ? ", " : "",
                      row->note);
    else
        ht_draw_text(canvas, line, muted, "in this column");
    ht_draw_shares(canvas, &room, shares, count);
}

static void draw_level_tooltip(ht_viewer *viewer, ht_canvas *canvas, const ht_row *row,
                               ht_interval column) {
    float shares[2];
    ht_levels_sample(&row->levels, column.begin, column.end, 1, shares);
    ht_box room = draw_tooltip_frame(viewer, canvas, TOOLTIP_WIDTH, 3);
    ht_draw_text(canvas, ht_cut_top(&room, 18), ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT),
                 row->label);
    ht_draw_share(canvas, &room, HT_PAINT_LOADING, "seen to be on their way",
                  ht_format_bytes(round((double)shares[0] * row->levels.peak)).text);
    ht_draw_share(canvas, &room, HT_PAINT_LOADING_BOUND, "may have arrived",
                  ht_format_bytes(round((double)shares[1] * row->levels.peak)).text);
}

void ht_draw_tooltip(ht_viewer *viewer, ht_canvas *canvas) {
    ht_pane *pane = ht_pane_at(viewer, viewer->pointer);
    if (!pane || viewer->drag != HT_DRAG_NONE ||
        !ht_box_holds(ht_chart_plot(&pane->chart), viewer->pointer))
        return;
    uint32_t index = ht_chart_row_at(&pane->chart, viewer->pointer.y);
    if (index == HT_NONE)
        return;
    const ht_row *row = &pane->timeline->rows[index];
    ht_interval column = {ht_chart_time(&pane->chart, viewer->pointer.x),
                          ht_chart_time(&pane->chart, viewer->pointer.x + 1)};
    ht_pick pick = ht_pane_pick(pane, viewer->pointer);
    bool crowded =
        ht_bars_find(&row->bars, column.end) - ht_bars_find(&row->bars, column.begin) > 2;
    if (row->levels.count && !pick.pane)
        draw_level_tooltip(viewer, canvas, row, column);
    else if (row->kind == HT_ROW_SM || row->bars.bins || (crowded && row->kind != HT_ROW_STREAM))
        draw_column_tooltip(viewer, canvas, pane, index, column);
    else if (pick.pane)
        draw_bar_tooltip(viewer, canvas, pick);
}
