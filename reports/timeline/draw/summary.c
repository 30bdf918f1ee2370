#include "timeline/draw/summary.h"

#include <math.h>
#include <stdio.h>

enum {
    LEGEND_LINE = 19,
    SWATCH = 11
};

void ht_draw_verdict(ht_canvas *canvas, ht_box *room, const ht_analysis *analysis) {
    ht_arena arena = {0};
    ht_voice voice = {&arena, true};
    ht_launch_line figures = ht_launch_line_of(analysis->launch, analysis);
    ht_box line = ht_cut_top(room, 28);
    ht_type type = ht_type_in(canvas, HT_FONT_TITLE, HT_INK_TEXT, HT_ALIGN_RIGHT);
    ht_cut_right(&line, ht_draw_text(canvas, line, type, ht_say_duration(voice, &figures)) + 24);
    type.align = HT_ALIGN_LEFT;
    ht_draw_text(canvas, line, type, analysis->name);

    line = ht_cut_top(room, 18);
    type = ht_type_in(canvas, HT_FONT_BODY, HT_INK_MUTED, HT_ALIGN_RIGHT);
    if (!isnan(analysis->overhead_pct))
        ht_cut_right(&line, ht_draw_textf(canvas, line, type, "%s untraced (%s)",
                                          ht_format_ns(analysis->untraced_duration_ns).text,
                                          ht_voice_change(voice, analysis->overhead_pct)) +
                                24);
    type.align = HT_ALIGN_LEFT;
    const char *device = analysis->launch->device->name,
               *shape = analysis->shape ? analysis->shape : "";
    ht_draw_textf(canvas, line, type, "%s%s%s at %.2f GHz", shape, *shape ? "  ·  " : "",
                  device ? device : "GPU", analysis->cycles_per_ns);

    ht_cut_top(room, 8);
    ht_ink ink = analysis->verdict_finding || analysis->hung ? HT_INK_ALARM : HT_INK_TEXT;
    ht_draw_paragraph(canvas, room, ht_type_in(canvas, HT_FONT_HEADING, ink, HT_ALIGN_LEFT),
                      analysis->headline);
    if (analysis->advice)
        ht_draw_paragraph(canvas, room,
                          ht_type_in(canvas, HT_FONT_BODY, HT_INK_TEXT, HT_ALIGN_LEFT),
                          analysis->advice);
    if (ht_say_floor(voice, analysis))
        ht_draw_paragraph(canvas, room,
                          ht_type_in(canvas, HT_FONT_BODY, HT_INK_MUTED, HT_ALIGN_LEFT),
                          ht_say_floor(voice, analysis));
    ht_arena_free(&arena);
}

static void draw_segment(ht_canvas *canvas, ht_box box, const ht_portion *share) {
    ht_draw_paint(canvas, (ht_box){box.x, box.y, box.w - (box.w > 2), box.h}, share->paint);
    char full[96];
    snprintf(full, sizeof full, "%s %s", ht_paint_styles[share->paint].label, share->text);
    ht_type type = {HT_FONT_BODY, ht_color_for_text_on(ht_paint_color(canvas, share->paint)),
                    HT_ALIGN_CENTER};
    if (ht_text_width(canvas, type.font, full) + 8 <= box.w)
        ht_draw_text(canvas, box, type, full);
    else if (ht_text_width(canvas, type.font, share->text) + 6 <= box.w)
        ht_draw_text(canvas, box, type, share->text);
}

double ht_shares_total(ht_shares shares) {
    double total = 0;
    for (size_t i = 0; i < shares.count; i++)
        total += shares.items[i].amount;
    return total;
}

void ht_draw_share_bar(ht_canvas *canvas, ht_box box, ht_shares shares, ht_box *segments) {
    double total = ht_shares_total(shares), done = 0;
    for (size_t i = 0; i < shares.count; i++) {
        double left = round(box.x + box.w * done / total);
        done += shares.items[i].amount;
        ht_box segment = {left, box.y, round(box.x + box.w * done / total) - left, box.h};
        draw_segment(canvas, segment, &shares.items[i]);
        if (segments)
            segments[i] = segment;
    }
}

void ht_draw_chart_title(ht_canvas *canvas, ht_box *room, const char *title, const char *caption) {
    ht_box line = ht_cut_top(room, 24);
    ht_type type = ht_type_in(canvas, HT_FONT_HEADING, HT_INK_TEXT, HT_ALIGN_LEFT);
    ht_cut_left(&line, ht_draw_text(canvas, line, type, title) + 12);
    line.y += 1; // onto the title's baseline
    ht_draw_text(canvas, line, ht_type_in(canvas, HT_FONT_BODY, HT_INK_MUTED, HT_ALIGN_LEFT),
                 caption);
}

void ht_legend_add(ht_legend *legend, const ht_timeline *timeline) {
    for (const ht_row *row = timeline->rows; row < timeline->rows + timeline->row_count; row++) {
        if (row->kind == HT_ROW_BYTES)
            continue; // it has the stages' colours, and labels what is missing
        if (row->kind == HT_ROW_WARP && row->bars.paint_count == 1)
            continue; // often one that was muted, in a folded row
        legend->inferred |= (row->flags & HT_ROW_INFERRED) != 0;
        for (uint32_t i = 0; i < row->bars.paint_count; i++)
            legend->paints[row->bars.paints[i]] = row->kind != HT_ROW_CTAS;
        for (uint32_t i = 0; i < row->marks.paint_count; i++)
            legend->paints[row->marks.paints[i]] = true;
    }
}

typedef enum legend_group {
    TENSOR_GROUP,
    WARP_GROUP,
    STAGE_GROUP,
    OTHER_GROUP,
    GROUP_COUNT
} legend_group;

static legend_group group_of(ht_paint paint) {
    if (paint == HT_PAINT_BUSY || ht_paint_is_cause(paint))
        return TENSOR_GROUP;
    if (paint <= HT_PAINT_ARRIVE || paint == HT_PAINT_STUCK)
        return WARP_GROUP;
    return paint <= HT_PAINT_EMPTY ? STAGE_GROUP : OTHER_GROUP;
}

typedef struct flow {
    ht_canvas *canvas;
    ht_box box;
    bool draws; // or only measures
    ht_xy at;   // from the box's corner
} flow;

// HT_PAINT_COUNT stands for the dashed outline.
static void flow_item(flow *items, ht_paint paint, const char *label) {
    ht_canvas *canvas = items->canvas;
    double width = SWATCH + 5 + ht_text_width(canvas, HT_FONT_SMALL, label);
    if (items->at.x + width > items->box.w && items->at.x > HT_CHART_GUTTER)
        items->at = (ht_xy){HT_CHART_GUTTER, items->at.y + LEGEND_LINE};
    ht_box box = {round(items->box.x + items->at.x), items->box.y + items->at.y, width + 1,
                  LEGEND_LINE};
    items->at.x += width + 14;
    if (!items->draws)
        return;
    ht_box swatch = ht_box_inset(ht_cut_left(&box, SWATCH), 0, (LEGEND_LINE - SWATCH) / 2.0);
    if (paint == HT_PAINT_COUNT)
        ht_draw_frame(canvas, swatch, (ht_pen){ht_ink_color(canvas, HT_INK_MUTED), 1, true});
    else
        ht_draw_paint(canvas, ht_paint_is_instant(paint) ? ht_box_inset(swatch, 4.5, 1) : swatch,
                      paint);
    ht_cut_left(&box, 5);
    ht_draw_text(canvas, box, ht_type_in(canvas, HT_FONT_SMALL, HT_INK_TEXT, HT_ALIGN_LEFT), label);
}

static void flow_heading(flow *items, legend_group group) {
    static const char *const headings[] = {"Tensor cores", "Warps", "Stages", ""};
    if (items->at.y >= 0 && group == OTHER_GROUP) {
        items->at.x += 24;
        return;
    }
    items->at = (ht_xy){HT_CHART_GUTTER, items->at.y + LEGEND_LINE};
    ht_box box = {items->box.x, items->box.y + items->at.y, HT_CHART_GUTTER - 8, LEGEND_LINE};
    if (items->draws)
        ht_draw_text(items->canvas, box,
                     ht_type_in(items->canvas, HT_FONT_SMALL, HT_INK_MUTED, HT_ALIGN_RIGHT),
                     headings[group]);
}

static double flow_legend(ht_canvas *canvas, ht_box box, const ht_legend *legend, bool draws) {
    flow items = {canvas, box, draws, {0, -LEGEND_LINE}};
    for (legend_group group = 0; group < GROUP_COUNT; group++) {
        bool started = group == OTHER_GROUP && legend->inferred;
        if (started) {
            flow_heading(&items, group);
            flow_item(&items, HT_PAINT_COUNT, "dashed is inferred");
        }
        for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++) {
            if (!legend->paints[paint] || group_of(paint) != group)
                continue;
            if (!started)
                flow_heading(&items, group);
            started = true;
            flow_item(&items, paint,
                      paint == HT_PAINT_BUSY ? "busy" : ht_paint_styles[paint].label);
        }
    }
    return items.at.y + LEGEND_LINE;
}

double ht_legend_height(ht_canvas *canvas, double width, const ht_legend *legend) {
    return flow_legend(canvas, (ht_box){.w = width}, legend, false);
}

void ht_draw_legend(ht_canvas *canvas, ht_box box, const ht_legend *legend) {
    flow_legend(canvas, box, legend, true);
}
