// Two launches, one above the other, on one time axis.
#include <math.h>

#include "histograms.h"
#include "pane.h"
#include "tabs.h"
#include "widgets.h"

static void draw_side(ht_viewer *viewer, ht_canvas *canvas, ht_box room, ht_pane *pane,
                      const char *name) {
    const ht_open_trace *document = viewer->document;
    const ht_analysis *analysis = pane->analysis;
    ht_box line = ht_cut_top(&room, 24);
    ht_cut_right(&line,
                 ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_HEADING, HT_ALIGN_RIGHT),
                              ht_format_ns(analysis->duration_ns).text) +
                     16);
    ht_draw_text(canvas, ht_cut_left(&line, HT_CHART_GUTTER),
                 ht_muted(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), name);
    ht_draw_chart_title(
        canvas, &line, analysis->name,
        ht_must(ht_arena_printf(&viewer->frame, "launch %u  ·  %s  ·  %s", analysis->launch->id,
                                analysis->shape ? analysis->shape : "", pane->timeline->title)));
    ht_cut_top(&room, 4);
    ht_box bar = ht_cut_top(&room, 22);
    ht_draw_text(canvas, ht_box_inset(ht_cut_left(&bar, HT_CHART_GUTTER), 8, 0),
                 ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT), "all SMs");
    bar.w *= (double)analysis->duration /
             (double)HT_MAX(HT_MAX(document->analysis->duration, document->baseline->duration), 1);
    ht_draw_accounting(canvas, bar, analysis, NULL);
    ht_cut_top(&room, 4);
    ht_pane_draw(viewer, canvas, pane, &room, 1.5);
}

static double natural_height(ht_viewer *viewer, const ht_pane *pane) {
    ht_chart chart = {.timeline = pane->timeline, .folded = pane->folded, .stretch = 1};
    ht_chart_place(&chart, &viewer->frame);
    return chart.content_height + 76; // with the heading, the bar and the axis
}

static void draw_main(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    ht_pane *above = &viewer->document->panes[HT_PANE_BASELINE],
            *below = &viewer->document->panes[HT_TAB_DIFF];
    ht_legend legend = {0};
    ht_legend_add(&legend, above->timeline);
    ht_legend_add(&legend, below->timeline);
    ht_draw_legend(canvas, ht_cut_bottom(&room, ht_legend_height(canvas, room.w, &legend)),
                   &legend);
    ht_cut_bottom(&room, 10);
    double share = natural_height(viewer, above) /
                   (natural_height(viewer, above) + natural_height(viewer, below));
    draw_side(viewer, canvas,
              ht_cut_top(&room, floor((room.h - 21) * fmin(fmax(share, 0.35), 0.65))), above,
              "Baseline");
    ht_draw_fill(canvas, ht_box_inset(ht_cut_top(&room, 21), 0, 10),
                 ht_ink_color(canvas, HT_INK_RULE));
    draw_side(viewer, canvas, room, below, "This launch");
}

// On the average SM.
static double cycles_of(const ht_analysis *analysis, unsigned use) {
    if (use == HT_USE_BUSY)
        return analysis->tensor_busy_cycles;
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        if (analysis->findings[i].cause == use)
            return analysis->findings[i].lost_cycles;
    return isnan(analysis->tensor_busy_pct) ? NAN : 0;
}

static void draw_change(ht_canvas *canvas, ht_box line, const char *label, double before,
                        double after, ht_figure (*format)(double)) {
    double change = after - before;
    ht_draw_textf(canvas, ht_cut_right(&line, 72), ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_RIGHT),
                  "%s%s",
                  change > 0   ? "+"
                  : change < 0 ? "−"
                               : "",
                  format(fabs(change)).text);
    ht_draw_text(canvas, ht_cut_right(&line, 66), ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_RIGHT),
                 format(after).text);
    ht_draw_text(canvas, ht_cut_right(&line, 66), ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_RIGHT),
                 format(before).text);
    ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), label);
}

static void draw_table_head(ht_canvas *canvas, ht_box *room, const char *title) {
    ht_box line = {room->x, room->y + 16, room->w, 22};
    ht_type type = ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT);
    ht_draw_text(canvas, ht_cut_right(&line, 72), type, "change");
    ht_draw_text(canvas, ht_cut_right(&line, 66), type, "this");
    ht_draw_text(canvas, ht_cut_right(&line, 66), type, "baseline");
    ht_draw_section(canvas, room, title);
}

static void draw_uses(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_analysis *before = viewer->document->baseline, *after = viewer->document->analysis;
    double was[HT_USE_BUSY + 1], is[HT_USE_BUSY + 1];
    for (unsigned use = 0; use <= HT_USE_BUSY; use++) {
        was[use] = round(cycles_of(before, use) / (viewer->in_ns ? before->cycles_per_ns : 1));
        is[use] = round(cycles_of(after, use) / (viewer->in_ns ? after->cycles_per_ns : 1));
    }
    draw_table_head(canvas, room, viewer->in_ns ? "Time of an SM" : "Cycles of an SM");
    for (;;) { // the largest change first
        unsigned next = HT_NONE;
        for (unsigned use = 0; use <= HT_USE_BUSY; use++)
            if ((was[use] > 0 || is[use] > 0) &&
                (next == HT_NONE || fabs(is[use] - was[use]) > fabs(is[next] - was[next])))
                next = use;
        if (next == HT_NONE)
            return;
        ht_box line = ht_cut_top(room, 20);
        ht_draw_swatch(canvas, &line, ht_paint_of_use(next));
        draw_change(canvas, line, ht_use_label(next), was[next], is[next],
                    viewer->in_ns ? ht_format_ns : ht_figure_count);
        was[next] = is[next] = 0;
    }
}

static void draw_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_analysis *before = viewer->document->baseline, *after = viewer->document->analysis;
    draw_table_head(canvas, room, "Launch");
    draw_change(canvas, ht_cut_top(room, 20), "traced", before->duration_ns, after->duration_ns,
                ht_format_ns);
    draw_change(canvas, ht_cut_top(room, 20), "untraced", before->untraced_duration_ns,
                after->untraced_duration_ns, ht_format_ns);
    draw_change(canvas, ht_cut_top(room, 20), "tensor cores busy, %", before->tensor_busy_pct,
                after->tensor_busy_pct, ht_format_brief);
    draw_change(canvas, ht_cut_top(room, 20), "TFLOP/s", before->tflops, after->tflops,
                ht_format_count);
    draw_uses(viewer, canvas, room);
    ht_cut_top(room, 16);
    ht_draw_note(canvas, room, "Choose another baseline in the Program tab's table.");
}

const ht_tab_view ht_diff_tab = {"diff", "Diff", draw_main, draw_panel};
