#include "cards.h"

#include <string.h>

#include "timeline/draw/fault.h"
#include "widgets.h"

#define SMALL_FINDING_PCT 1.0 // below this a finding gets one line

static void draw_finding_line(ht_canvas *canvas, ht_box line, const ht_finding *finding,
                              const char *worth) {
    ht_font font = finding->alarm ? HT_FONT_STRONG : HT_FONT_BODY;
    ht_draw_swatch(canvas, &line, ht_paint_of_use(finding->cause));
    ht_box gain = ht_cut_right(&line, 90);
    if (worth)
        ht_draw_textf(
            canvas, gain,
            ht_type_in(canvas, font, finding->alarm ? HT_INK_ALARM : HT_INK_MUTED, HT_ALIGN_RIGHT),
            "fix: %s", worth);
    ht_draw_text(canvas, ht_cut_right(&line, 52), ht_plain(canvas, font, HT_ALIGN_RIGHT),
                 ht_format_percent(finding->share_pct).text);
    ht_draw_text(canvas, line, ht_plain(canvas, font, HT_ALIGN_LEFT), ht_use_label(finding->cause));
}

// A library's kernel gets one piece of advice for every cause.
static const char *new_advice(const ht_finding *findings, uint32_t index) {
    const char *fix = findings[index].alarm ? findings[index].fix : NULL;
    for (uint32_t i = 0; fix && i < index; i++)
        if (findings[i].alarm && findings[i].fix && !strcmp(findings[i].fix, fix))
            return NULL;
    return fix;
}

static void draw_finding(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, bool baseline,
                         uint32_t index, bool brief) {
    const ht_open_trace *document = viewer->document;
    const ht_finding *finding =
        &(baseline ? document->baseline : document->analysis)->findings[index];
    struct {
        const char *text;
        ht_type type;
    } parts[] = {
        {finding->source, ht_type_in(canvas, HT_FONT_CODE, HT_INK_ACCENT, HT_ALIGN_LEFT)},
        {finding->evidence, ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT)},
        {new_advice(finding - index, index), ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT)},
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
    bool hovered = ht_add_button(viewer, reach,
                                 baseline ? HT_ACTION_BASELINE_FINDING : HT_ACTION_FINDING, index);
    if (hovered || (baseline ? document->baseline_finding : document->finding) == index)
        canvas->ops->fill(canvas, reach, ht_ink_color(canvas, HT_INK_ACCENT_WASH), 1, 5);
    draw_finding_line(canvas, ht_cut_top(&card, 24), finding,
                      ht_say_gain(ht_viewer_voice(viewer), finding));
    ht_cut_left(&card, 19);
    for (size_t i = 0; i < count; i++)
        if (parts[i].text)
            ht_draw_paragraph(canvas, &card, parts[i].type, parts[i].text);
}

static void draw_faults(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    const ht_faults *faults = &viewer->document->faults;
    if (faults->count)
        ht_draw_section(canvas, room,
                        viewer->document->analysis->hung ? "Why it hung" : "Barrier mistakes");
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
    if (ht_listed_findings(analysis))
        ht_draw_section(canvas, room, "Why the tensor cores idled");
    for (uint32_t i = 0; i < ht_listed_findings(analysis); i++)
        draw_finding(viewer, canvas, room, false, i,
                     brief || analysis->findings[i].share_pct < SMALL_FINDING_PCT);
}

void ht_draw_findings_of_side(ht_viewer *viewer, ht_canvas *canvas, ht_box *room, bool baseline) {
    const ht_analysis *analysis =
        baseline ? viewer->document->baseline : viewer->document->analysis;
    if (ht_listed_findings(analysis))
        ht_draw_section(canvas, room,
                        baseline ? "The baseline's findings" : "This launch's findings");
    for (uint32_t i = 0; i < ht_listed_findings(analysis); i++)
        draw_finding(viewer, canvas, room, baseline, i, true);
}
