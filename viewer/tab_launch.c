// The launch: verdict, time accounting and the map, with the findings and figures beside them.
#include <math.h>

#include "histograms.h"
#include "pane.h"
#include "tabs.h"
#include "timeline/draw/fault.h"
#include "widgets.h"

#define SMALL_FINDING_PCT 1.0 // below this a finding gets one line

static void draw_main(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    const ht_analysis *analysis = viewer->document->analysis;
    const ht_timeline *map = viewer->document->panes[HT_TAB_LAUNCH].timeline;
    ht_draw_verdict(canvas, &room, analysis);
    ht_cut_top(&room, 8);
    ht_box *segments = HT_NEW(&viewer->frame, ht_box, analysis->finding_count + 1);
    ht_draw_accounting(canvas, ht_cut_top(&room, isnan(analysis->tensor_busy_pct) ? 0 : 28),
                       analysis, segments);
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        if (ht_add_button(viewer, segments[i], HT_ACTION_FINDING, i))
            ht_draw_frame(canvas, ht_box_inset(segments[i], -2, -2),
                          (ht_pen){ht_ink_color(canvas, HT_INK_TEXT), 2, false});
    ht_cut_top(&room, 14);
    const char *caption =
        ht_must(ht_arena_printf(&viewer->frame, "%s Click a row to open that SM.", map->caption));
    ht_draw_chart_title(canvas, &room, map->title, caption);
    ht_draw_pane_and_legend(viewer, canvas, &room, 0, 6);
}

static void draw_finding_line(ht_canvas *canvas, ht_box line, const ht_finding *finding) {
    ht_font font = finding->alarm ? HT_FONT_STRONG : HT_FONT_BODY;
    ht_draw_swatch(canvas, &line, ht_paint_of_use(finding->cause));
    ht_box gain = ht_cut_right(&line, 76);
    if (!isnan(finding->predicted_speedup))
        ht_draw_textf(
            canvas, gain,
            ht_type_in(canvas, font, finding->alarm ? HT_INK_ALARM : HT_INK_MUTED, HT_ALIGN_RIGHT),
            "fix: %.2f×", finding->predicted_speedup);
    ht_draw_text(canvas, ht_cut_right(&line, 52), ht_plain(canvas, font, HT_ALIGN_RIGHT),
                 ht_format_percent(finding->lost_pct).text);
    ht_draw_text(canvas, line, ht_plain(canvas, font, HT_ALIGN_LEFT), ht_use_label(finding->cause));
}

static void draw_finding(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, uint32_t index,
                         bool brief) {
    const ht_finding *finding = &viewer->document->analysis->findings[index];
    struct {
        const char *text;
        ht_type type;
    } parts[] = {
        {finding->source, ht_type_in(canvas, HT_FONT_CODE, HT_INK_ACCENT, HT_ALIGN_LEFT)},
        {finding->evidence, ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT)},
        {finding->alarm ? finding->fix : NULL, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT)},
        {finding->alarm && finding->within_noise ? "The gain is within the launch-to-launch spread."
                                                 : NULL,
         ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT)},
    };
    size_t count = brief ? 0 : HT_COUNT(parts);
    double height = brief ? 24 : 30;
    for (size_t i = 0; i < count; i++)
        height += parts[i].text
                      ? ht_paragraph_height(canvas, room->w - 19, parts[i].type.font, parts[i].text)
                      : 0;

    ht_box card = ht_cut_top(room, height), reach = ht_box_inset(card, -8, 0);
    bool hovered = ht_add_button(viewer, reach, HT_ACTION_FINDING, index);
    if (hovered || viewer->document->finding == index)
        canvas->ops->fill(canvas, reach, ht_ink_color(canvas, HT_INK_ACCENT_WASH), 1, 5);
    draw_finding_line(canvas, ht_cut_top(&card, 24), finding);
    ht_cut_left(&card, 19);
    for (size_t i = 0; i < count; i++)
        if (parts[i].text)
            ht_draw_paragraph(canvas, &card, parts[i].type, parts[i].text);
}

static void draw_faults(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_faults *faults = &viewer->document->faults;
    if (faults->count)
        ht_draw_section(canvas, room, faults->items[0].hung ? "Why it hung" : "Barrier mistakes");
    for (uint32_t i = 0; i < faults->count; i++) {
        ht_box card = ht_box_inset(*room, -8, 0);
        ht_draw_fault(canvas, room, &faults->items[i]);
        card.h = room->y - card.y;
        if (ht_add_button(viewer, card, HT_ACTION_FAULT, i))
            ht_draw_frame(canvas, card, (ht_pen){ht_ink_color(canvas, HT_INK_ACCENT), 1, false});
    }
}

void ht_draw_findings(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, bool brief) {
    draw_faults(viewer, canvas, room);
    const ht_analysis *analysis = viewer->document->analysis;
    if (analysis->finding_count)
        ht_draw_section(canvas, room, "Why the tensor cores idled");
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        draw_finding(viewer, canvas, room, i,
                     brief || analysis->findings[i].lost_pct < SMALL_FINDING_PCT);
}

static void draw_pace(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, const char *name,
                      const ht_histogram *histogram, double ideal) {
    const ht_analysis *analysis = viewer->document->analysis;
    if (histogram->count)
        ht_draw_fact(canvas, room, name, "%s; ideal %s",
                     ht_format_cycles(viewer, analysis, ht_histogram_quantile(histogram, 0.5)).text,
                     ht_format_cycles(viewer, analysis, ideal).text);
}

static void draw_figures(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_analysis *analysis = viewer->document->analysis;
    const ht_traced_launch *launch = analysis->launch;
    const ht_occupancy *occupancy = &analysis->occupancy;
    const uint32_t *grid = launch->launch.grid, *block = launch->launch.block,
                   *cluster = launch->launch.cluster;
    ht_draw_section(canvas, room, "Figures");
    if (analysis->tflops > 0)
        ht_draw_fact(canvas, room, "Throughput", "%.0f TFLOP/s", analysis->tflops);
    draw_pace(viewer, canvas, room, "Median step", &analysis->step_cycles,
              analysis->ideal_step_cycles);
    draw_pace(viewer, canvas, room, "Median tile", &analysis->tile_cycles,
              analysis->ideal_tile_cycles);
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++)
        ht_draw_fact(canvas, room, i ? "" : "Predicted", "%.2f× with %u stages",
                     analysis->stage_predictions[i].predicted_speedup,
                     analysis->stage_predictions[i].stages);
    ht_draw_fact(canvas, room, "Grid", "%u×%u×%u CTAs of %u threads", grid[0], grid[1], grid[2],
                 block[0] * block[1] * block[2]);
    if (cluster[0] * cluster[1] * cluster[2] > 1)
        ht_draw_fact(canvas, room, "Cluster", "%u×%u×%u", cluster[0], cluster[1], cluster[2]);
    ht_draw_fact(canvas, room, "SMs used", "%s%u of %u", launch->complete ? "" : "at least ",
                 occupancy->sms_used, analysis->sm_count);
    ht_draw_fact(canvas, room, "CTAs on an SM", "%u, limited by %s", occupancy->resident_ctas,
                 occupancy->limited_by ? occupancy->limited_by : "nothing known");
    ht_draw_fact(canvas, room, "Shared memory", "%s a CTA",
                 ht_format_bytes(occupancy->shared_bytes).text);
    ht_draw_fact(canvas, room, "Registers", "%u; %u spill instructions", launch->kernel->registers,
                 launch->kernel->spill_instructions);
    ht_draw_fact(canvas, room, "Events", "%s", ht_format_count((double)launch->event_count).text);
    if (launch->lost_records)
        ht_draw_fact(canvas, room, "Lost records", "%s",
                     ht_format_count((double)launch->lost_records).text);
}

static void draw_metrics(ht_canvas *canvas, ht_box *room, const ht_open_trace *document) {
    const ht_counters *counters = &document->counters;
    ht_draw_section(canvas, room, "SM metrics");
    ht_draw_note(canvas, room, counters->launch ? NULL : counters->unavailable);
    for (size_t i = 0; i < counters->reading_count; i++)
        ht_draw_fact(canvas, room, counters->readings[i].label, "%s", counters->readings[i].text);
    if (counters->launch && counters->launch != document->analysis->launch)
        ht_draw_fact(canvas, room, "Counted in", "launch %u", counters->launch->id);
}

static void draw_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_analysis *analysis = viewer->document->analysis;
    ht_draw_findings(viewer, canvas, room, false);
    if (analysis->caveat_count)
        ht_draw_section(canvas, room, "Caveats");
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_draw_note(canvas, room, analysis->caveats[i]);
    draw_figures(viewer, canvas, room);
    draw_metrics(canvas, room, viewer->document);
}

const ht_tab_view ht_launch_tab = {"launch", "Launch", draw_main, draw_panel};
