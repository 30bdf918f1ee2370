// Two launches, one above the other, on one time axis.
#include <math.h>

#include "cards.h"
#include "pane.h"
#include "panels/changes.h"
#include "tabs.h"
#include "widgets.h"

enum {
    ABOVE_THE_ROWS = 94 // the headings, the bar and the axis
};

static ht_changes changes_of(ht_viewer *viewer, ht_voice voice) {
    const ht_analysis *before = viewer->document->baseline, *after = viewer->document->analysis;
    ht_compared_kernel pair = ht_compare_sides(ht_side_of_launch(before, before->name),
                                               ht_side_of_launch(after, after->name));
    return ht_changes_of(voice, &pair);
}

static void draw_side(ht_viewer *viewer, ht_canvas *canvas, ht_box room, ht_pane *pane,
                      const char *name, ht_shares shares) {
    const ht_analysis *analysis = pane->analysis;
    const ht_traced_launch *launch = analysis->launch;
    ht_voice voice = ht_viewer_voice(viewer);
    ht_launch_line figures = ht_launch_line_of(launch, analysis);
    ht_box line = ht_cut_top(&room, 24);
    ht_cut_right(&line,
                 ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_HEADING, HT_ALIGN_RIGHT),
                              ht_say_duration(voice, &figures)) +
                     16);
    ht_draw_text(canvas, ht_cut_left(&line, HT_CHART_GUTTER),
                 ht_muted(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), name);
    ht_draw_chart_title(
        canvas, &line, analysis->name,
        HT_WORDS(voice, "launch %u  ·  %s", launch->id, analysis->shape ? analysis->shape : ""));
    line = ht_cut_top(&room, 18);
    ht_draw_text(canvas, ht_cut_left(&line, HT_CHART_GUTTER),
                 ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), pane->timeline->title);
    const char *command = launch->part->process.command;
    ht_draw_textf(canvas, line, ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), "%s%s%s",
                  ht_say_grid(voice, &launch->launch), command ? "  ·  " : "",
                  command ? command : "");
    ht_cut_top(&room, 4);
    ht_box bar = ht_cut_top(&room, 22);
    ht_draw_text(canvas, ht_box_inset(ht_cut_left(&bar, HT_CHART_GUTTER), 8, 0),
                 ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT), shares.count ? "all SMs" : "");
    bar.w *= ht_shares_total(shares);
    ht_draw_share_bar(canvas, bar, shares, NULL);
    ht_cut_top(&room, 4);
    ht_pane_draw(viewer, canvas, pane, &room, 1.5);
}

static double natural_height(ht_viewer *viewer, const ht_pane *pane) {
    ht_chart chart = {.timeline = pane->timeline, .folded = pane->folded, .stretch = 1};
    ht_chart_place(&chart, &viewer->frame);
    return chart.content_height + ABOVE_THE_ROWS;
}

static void draw_main(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    ht_pane *above = &viewer->document->panes[HT_PANE_BASELINE],
            *below = &viewer->document->panes[HT_TAB_DIFF];
    ht_changes changes = changes_of(viewer, (ht_voice){&viewer->frame, false}); // as the axis is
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
              "Baseline", changes.bars[0]);
    ht_draw_fill(canvas, ht_box_inset(ht_cut_top(&room, 21), 0, 10),
                 ht_ink_color(canvas, HT_INK_RULE));
    draw_side(viewer, canvas, room, below, "This launch", changes.bars[1]);
}

static void draw_cells(ht_canvas *canvas, ht_box *line, ht_cause_change cells, bool is_head) {
    ht_type muted = ht_muted(canvas, is_head ? HT_FONT_SMALL : HT_FONT_BODY, HT_ALIGN_RIGHT);
    ht_draw_text(canvas, ht_cut_right(line, 72),
                 is_head ? muted : ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_RIGHT), cells.change);
    ht_draw_text(canvas, ht_cut_right(line, 62), muted, cells.after);
    ht_draw_text(canvas, ht_cut_right(line, 62), muted, cells.before);
}

static void draw_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    ht_changes changes = changes_of(viewer, ht_viewer_voice(viewer));
    ht_cut_top(room, 16);
    ht_draw_paragraph(canvas, room, ht_plain(canvas, HT_FONT_HEADING, HT_ALIGN_LEFT),
                      changes.headline);
    ht_draw_note(canvas, room, changes.note ? changes.note : changes.basis);
    if (changes.row_count) {
        ht_box head = {room->x, room->y + 16, room->w, 22};
        draw_cells(canvas, &head,
                   (ht_cause_change){.before = "baseline", .after = "this", .change = "change"},
                   true);
        ht_draw_section(canvas, room, viewer->in_ns ? "Time of an SM" : "Cycles of an SM");
    }
    for (const ht_cause_change *row = changes.rows; row < changes.rows + changes.row_count; row++) {
        ht_box line = ht_cut_top(room, 20);
        ht_draw_swatch(canvas, &line, row->paint);
        draw_cells(canvas, &line, *row, false);
        ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                     ht_paint_styles[row->paint].label);
    }
    ht_draw_findings_of_side(viewer, canvas, room, true);
    ht_draw_findings_of_side(viewer, canvas, room, false);
    ht_cut_top(room, 16);
    ht_draw_note(canvas, room, "Choose another baseline in the Program tab's table.");
}

const ht_tab_view ht_diff_tab = {"diff", "Diff", draw_main, draw_panel};
