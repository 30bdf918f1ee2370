#include "render/svg.h"

#include <math.h>

#include "render/svg_canvas.h"
#include "timeline/draw/fault.h"
#include "timeline/draw/roofline.h"
#include "timeline/draw/summary.h"
#include "timeline/units.h"
#include "timeline/views.h"

enum {
    WIDTH = 1120,
    MARGIN = 24,
    MOST_FINDINGS = 4,
    SECTION_GAP = 16,
    TALLEST_CHART = 640,
    MOST_EVENTS_REREAD = 20000000
};

typedef struct figure {
    const ht_analysis *analysis;
    ht_faults faults;
    ht_instance instance;
    ht_timeline *map, *sm; // no `sm` if the launch had no SMs
    ht_arena arena;
} figure;

static void draw_finding(ht_canvas *canvas, ht_box line, const ht_finding *finding,
                         ht_voice voice) {
    ht_paint paint = ht_paint_of_use(finding->cause);
    ht_type plain = ht_type_in(canvas, HT_FONT_BODY, HT_INK_MUTED, HT_ALIGN_LEFT);
    ht_type name = ht_type_in(canvas, finding->alarm ? HT_FONT_STRONG : HT_FONT_BODY, HT_INK_TEXT,
                              HT_ALIGN_LEFT);
    ht_type number = {name.font, name.color, HT_ALIGN_RIGHT};
    ht_draw_paint(canvas, ht_box_inset(ht_cut_left(&line, 12), 0, 4), paint);
    ht_draw_text(canvas, ht_cut_left(&line, 46), number,
                 ht_format_percent(finding->share_pct).text);
    ht_cut_left(&line, 10);
    ht_draw_text(canvas, ht_cut_left(&line, 124), name, ht_paint_styles[paint].label);
    ht_box gain = ht_cut_right(&line, 92);
    if (ht_say_gain(voice, finding))
        ht_draw_textf(canvas, gain, number, "fix: %s", ht_say_gain(voice, finding));
    if (finding->source) {
        ht_type code = ht_type_in(canvas, HT_FONT_CODE, HT_INK_ACCENT, HT_ALIGN_RIGHT);
        ht_box half = {line.x + line.w / 2, line.y, line.w / 2, line.h};
        ht_cut_right(&line, ht_draw_text(canvas, half, code, finding->source) + 16);
    }
    ht_draw_text(canvas, line, plain, finding->evidence ? finding->evidence : "");
}

static void draw_summary(ht_canvas *canvas, ht_box *room, const ht_analysis *analysis,
                         ht_voice voice) {
    ht_draw_verdict(canvas, room, analysis);
    if (isnan(analysis->tensor_busy_pct))
        return;
    ht_cut_top(room, 8);
    ht_draw_share_bar(canvas, ht_cut_top(room, 26), ht_accounting_of(voice, analysis), NULL);
    ht_cut_top(room, 8);
    for (uint32_t i = 0; i < HT_MIN(analysis->finding_count, (uint32_t)MOST_FINDINGS); i++)
        if (analysis->findings[i].share_pct >= 0.5)
            draw_finding(canvas, ht_cut_top(room, 20), &analysis->findings[i], voice);
}

static ht_chart draw_chart(ht_canvas *canvas, ht_box *room, ht_chart chart, ht_arena *arena) {
    ht_box axis = ht_cut_top(room, HT_CHART_AXIS_HEIGHT);
    chart.box = *room;
    ht_chart_place(&chart, arena);
    double height = 0;
    uint32_t left_out = 0;
    for (uint32_t i = 0; i < chart.timeline->row_count; i++) {
        double bottom = chart.rows[i].y + chart.rows[i].h - room->y;
        if (bottom <= TALLEST_CHART)
            height = bottom + 2;
        else
            left_out += chart.rows[i].h > 0;
    }
    chart.box = ht_cut_top(room, height);
    if (left_out)
        ht_draw_textf(canvas, ht_cut_top(room, 18),
                      ht_type_in(canvas, HT_FONT_SMALL, HT_INK_MUTED, HT_ALIGN_LEFT),
                      "%u more rows are in the viewer and the HTML report.", left_out);
    ht_chart_draw_axis(canvas, &chart, axis);
    ht_chart_draw(canvas, &chart);
    return chart;
}

static void point_at_sm(ht_canvas *canvas, const ht_chart *map, uint32_t sm) {
    for (uint32_t i = 0; i < map->timeline->row_count; i++) {
        ht_box box = map->rows[i];
        double x = box.x + box.w + 2, y = box.y + box.h / 2;
        ht_xy pointer[] = {{x, y}, {x + 8, y - 4}, {x + 8, y + 4}};
        if (map->timeline->rows[i].sm == sm)
            canvas->ops->polygon(canvas, pointer, HT_COUNT(pointer),
                                 ht_ink_color(canvas, HT_INK_TEXT));
    }
}

// The step whose data the tensor cores were using, or waiting for, at the end of the instance.
static uint32_t chain_at(const ht_timeline *timeline, ht_instance instance) {
    const ht_bars *tensor = &timeline->rows[0].bars;
    size_t first = ht_bars_find(tensor, (double)instance.end);
    for (size_t i = first; i < tensor->count && i < first + 4; i++)
        if (tensor->items[i].item != HT_NONE)
            return tensor->items[i].item;
    return HT_NONE;
}

static void draw_close_up(ht_canvas *canvas, ht_box *room, figure *self, const ht_chart *whole) {
    ht_chart chart = {.timeline = self->sm, .stretch = 1};
    bool hung = ht_frame_hang(self->sm, &chart.begin, &chart.end);
    if (!hung)
        ht_frame_instance(self->analysis, self->instance, &chart.begin, &chart.end);
    if (chart.end - chart.begin > 0.6 * (double)self->sm->end)
        return;
    ht_box window = ht_chart_stretch_box(whole, 0, chart.begin, chart.end);
    window = (ht_box){window.x - 1, whole->box.y, window.w + 2, whole->box.h};
    ht_draw_frame(canvas, window, (ht_pen){ht_ink_color(canvas, HT_INK_TEXT), 1.5, false});

    const ht_finding *verdict = self->analysis->verdict_finding;
    const char *what = verdict && verdict->worst.end == self->instance.end
                           ? ht_must(ht_arena_printf(&self->arena, "The worst instance of %s.",
                                                     ht_use_label(verdict->cause)))
                       : hung ? "The last moments before the hang."
                              : "The framed stretch.";
    uint32_t chain = hung ? HT_NONE : chain_at(self->sm, self->instance);
    const char *caption = ht_must(ht_arena_printf(
        &self->arena, "%s%s", what,
        chain == HT_NONE ? "" : " Arrows follow one step: release, load, wait, WGMMA, release."));
    ht_cut_top(room, SECTION_GAP);
    ht_draw_chart_title(canvas, room, "Close-up", caption);
    chart = draw_chart(canvas, room, chart, &self->arena);
    ht_chart_draw_chain(canvas, &chart, chain);
}

static double paint_figure(ht_canvas *canvas, void *context) {
    figure *self = context;
    const ht_analysis *analysis = self->analysis;
    ht_box room = {MARGIN, MARGIN - 4, WIDTH - 2 * MARGIN, 1e6};
    ht_legend legend = {0};
    draw_summary(canvas, &room, analysis, (ht_voice){&self->arena, false});
    for (size_t i = 0; i < HT_MIN(self->faults.count, (size_t)MOST_FINDINGS); i++)
        ht_draw_fault(canvas, &room, &self->faults.items[i]);

    ht_cut_top(&room, SECTION_GAP);
    ht_draw_chart_title(canvas, &room, self->map->title, self->map->caption);
    double stretch = fmin(fmax(90.0 / HT_MAX(self->map->row_count, 1U), 2.0 / 3), 4);
    ht_chart chart = {.timeline = self->map, .end = (double)self->map->end, .stretch = stretch};
    chart = draw_chart(canvas, &room, chart, &self->arena);
    point_at_sm(canvas, &chart, self->instance.sm);
    ht_legend_add(&legend, self->map);

    if (self->sm) {
        ht_cut_top(&room, SECTION_GAP);
        ht_draw_chart_title(canvas, &room, self->sm->title,
                            *self->sm->caption
                                ? self->sm->caption
                                : "Each column shows the share of its time in each state.");
        chart = (ht_chart){.timeline = self->sm, .end = (double)self->sm->end, .stretch = 0.87};
        chart = draw_chart(canvas, &room, chart, &self->arena);
        draw_close_up(canvas, &room, self, &chart);
        ht_legend_add(&legend, self->sm);
    }
    ht_cut_top(&room, SECTION_GAP);
    ht_draw_legend(canvas, ht_cut_top(&room, ht_legend_height(canvas, room.w, &legend)), &legend);
    ht_roofline_plot roofline = ht_roofline_of((ht_voice){&self->arena, true}, analysis);
    if (roofline.point_count) {
        ht_cut_top(&room, SECTION_GAP);
        ht_draw_chart_title(canvas, &room, "Against the card's limits",
                            "Hollow or dashed is estimated.");
        ht_draw_roofline(canvas, &room, &roofline);
    }
    ht_cut_top(&room, analysis->caveat_count ? 8 : 0);
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_draw_paragraph(canvas, &room,
                          ht_type_in(canvas, HT_FONT_SMALL, HT_INK_MUTED, HT_ALIGN_LEFT),
                          analysis->caveats[i]);
    return room.y + MARGIN - 4;
}

static bool lay_out(figure *self, ht_error *error) {
    const ht_analysis *analysis = self->analysis;
    if (!ht_faults_find(&self->faults, analysis->trace, analysis->launch, error))
        return false;
    self->instance = ht_telling_instance(analysis);
    if (self->faults.count && self->faults.items[0].hung &&
        ht_analysis_sm(analysis, self->faults.items[0].sm))
        self->instance.sm = self->faults.items[0].sm;
    if (self->instance.sm != HT_NONE) {
        // A hang often lies between the CTAs of a cluster.
        ht_sm_layout layout = {.links = true, .peers = analysis->hung, .bytes = true};
        self->sm = ht_timeline_of_sm(analysis, self->instance.sm, layout, error);
        if (!self->sm)
            return false;
    }
    // Bins are free, but a loop that is about one bin long shows in them as moiré.
    self->map = analysis->launch->event_count <= MOST_EVENTS_REREAD
                    ? ht_timeline_of_exact_map(analysis, NULL, error)
                    : ht_timeline_of_map(analysis);
    return self->map != NULL;
}

bool ht_svg_write(FILE *out, const ht_analysis *analysis, ht_error *error) {
    figure self = {.analysis = analysis};
    bool written = lay_out(&self, error) && ht_svg_paint(out, analysis->name, WIDTH, HT_THEME_LIGHT,
                                                         paint_figure, &self, error);
    ht_timeline_free(self.map);
    ht_timeline_free(self.sm);
    ht_faults_free(&self.faults);
    ht_arena_free(&self.arena);
    return written;
}
