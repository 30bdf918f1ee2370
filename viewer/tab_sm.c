// One SM's pipeline, and the typical step: a chart each, over the launch's histograms.
#include <math.h>

#include "cards.h"
#include "histograms.h"
#include "input.h"
#include "pane.h"
#include "tabs.h"
#include "widgets.h"

enum {
    AROUND_THE_ROWS = 120,
    HISTOGRAMS_HEIGHT = HT_HISTOGRAM_HEIGHT + 44
};

static void draw_chart_and_histograms(ht_viewer *viewer, ht_canvas *canvas, ht_box room,
                                      double most_stretch) {
    // The rows come first. They count as they start out, so that unfolding one moves nothing.
    ht_chart rows = {.timeline = viewer->document->panes[viewer->tab].timeline, .stretch = 1};
    ht_chart_place(&rows, &viewer->frame);
    bool fits = room.h >= rows.content_height + AROUND_THE_ROWS + HISTOGRAMS_HEIGHT;
    ht_draw_pane_and_legend(viewer, canvas, &room, fits ? HISTOGRAMS_HEIGHT : 0, most_stretch);
    if (room.h < HISTOGRAMS_HEIGHT)
        return;
    room = ht_cut_bottom(&room, fmin(room.h, HISTOGRAMS_HEIGHT + 40));
    ht_cut_top(&room, 16);
    ht_draw_chart_title(canvas, &room, "Over all SMs",
                        viewer->in_ns ? "On a log scale." : "In cycles, on a log scale.");
    ht_cut_top(&room, 4);
    ht_draw_histograms(viewer, canvas, room, viewer->document->analysis);
}

static void draw_sm(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    const ht_analysis *analysis = viewer->document->analysis;
    const ht_timeline *timeline = viewer->document->panes[HT_TAB_SM].timeline;
    const ht_sm_summary *sm = ht_analysis_sm(analysis, viewer->document->sm);
    ht_box line = ht_cut_top(&room, 24);
    ht_draw_key_button(viewer, canvas, &line, "Next SM", HT_KEY_PAGE_DOWN);
    ht_draw_key_button(viewer, canvas, &line, "Previous", HT_KEY_PAGE_UP);
    const char *caption = timeline->caption;
    if (sm->events)
        caption = ht_must(ht_arena_printf(&viewer->frame, "%u CTA%s, %u tile%s. %s", sm->cta_count,
                                          sm->cta_count == 1 ? "" : "s", sm->tiles,
                                          sm->tiles == 1 ? "" : "s", caption));
    ht_draw_chart_title(canvas, &line, timeline->title, caption);
    ht_cut_top(&room, 6);
    draw_chart_and_histograms(viewer, canvas, room, 1.5);
}

static void draw_sm_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_open_trace *document = viewer->document;
    ht_draw_findings(viewer, canvas, room, true);
    if (!document->analysis->verdict || document->selection.pane ||
        document->marked.end > document->marked.begin)
        return;
    float shares[HT_PAINT_COUNT];
    ht_pane_shares(&document->panes[HT_TAB_SM], 0, ht_viewer_range(viewer)->shown, shares);
    ht_draw_section(canvas, room, "This SM, in view");
    ht_draw_shares(canvas, room, shares, HT_USE_COUNT);
    ht_cut_top(room, 16);
    ht_draw_note(canvas, room,
                 "Click a bar for its source line and its arrows. Click a finding to fly to its "
                 "worst instance.");
}

const ht_tab_view ht_sm_tab = {"sm", "SM", draw_sm, draw_sm_panel};

static void draw_step(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    const ht_timeline *timeline = viewer->document->panes[HT_TAB_STEP].timeline;
    ht_draw_chart_title(canvas, &room, timeline->title, timeline->caption);
    ht_cut_top(&room, 6);
    if (timeline->row_count)
        draw_chart_and_histograms(viewer, canvas, room, 2);
}

static void draw_quantiles(ht_viewer *viewer, ht_canvas *canvas, ht_box *line,
                           const ht_step_phase *phase) {
    const double cycles[] = {phase->p90, phase->p50, phase->p10};
    double scale = viewer->in_ns ? 1 / viewer->document->analysis->cycles_per_ns : 1;
    for (size_t i = 0; i < HT_COUNT(cycles); i++)
        ht_draw_text(
            canvas, ht_cut_right(line, 52),
            ht_type_in(canvas, HT_FONT_BODY, i == 1 ? HT_INK_TEXT : HT_INK_MUTED, HT_ALIGN_RIGHT),
            ht_format_count(cycles[i] * scale).text);
}

static void draw_phases(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, const ht_role *role) {
    static const char *const headings[] = {"p90", "p50", "p10"};
    const ht_site *sites = viewer->document->analysis->launch->kernel->sites;
    ht_box line = {room->x, room->y + 16, room->w, 22};
    for (size_t i = 0; i < HT_COUNT(headings); i++)
        ht_draw_text(canvas, ht_cut_right(&line, 52),
                     ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_RIGHT), headings[i]);
    ht_draw_section(canvas, room,
                    ht_must(ht_arena_printf(&viewer->frame, "%s, %.0f%% of steps", role->label,
                                            100 * role->phase_share)));
    for (const ht_step_phase *phase = role->phases; phase < role->phases + role->phase_count;
         phase++) {
        ht_paint paint = ht_paint_of_state(phase->state);
        if (phase->p90 < 1)
            paint = phase->site == HT_NONE ? HT_PAINT_COUNT
                                           : ht_paint_of_instant(sites[phase->site].kind);
        if (paint == HT_PAINT_COUNT)
            continue;
        line = ht_cut_top(room, 18);
        ht_draw_swatch(canvas, &line, paint);
        if (phase->p90 >= 1)
            draw_quantiles(viewer, canvas, &line, phase);
        ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                     ht_paint_styles[paint].label);
    }
}

static void draw_step_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_analysis *analysis = viewer->document->analysis;
    const ht_histogram *steps = &analysis->step_cycles;
    const double lengths[] = {ht_histogram_quantile(steps, 0.5), ht_histogram_quantile(steps, 0.99),
                              analysis->ideal_step_cycles};
    static const char *const names[] = {"Median", "p99", "Ideal"};
    if (steps->count)
        ht_draw_section(canvas, room, "A step");
    for (size_t i = 0; steps->count && i < HT_COUNT(names); i++)
        if (lengths[i] > 0)
            ht_draw_fact(
                canvas, room, names[i], "%s",
                ht_voice_length(ht_viewer_voice(viewer), lengths[i], analysis->cycles_per_ns));
    for (uint32_t i = 0; i < analysis->role_count; i++)
        if (analysis->roles[i].phase_count)
            draw_phases(viewer, canvas, room, &analysis->roles[i]);
}

const ht_tab_view ht_step_tab = {"step", "Typical step", draw_step, draw_step_panel};
