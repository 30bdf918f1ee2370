// The launch: verdict, time accounting and the map, with the findings and figures beside them.
#include "annotated.h"
#include "cards.h"
#include "pane.h"
#include "tabs.h"
#include "widgets.h"

static void draw_main(ht_viewer *viewer, ht_canvas *canvas, ht_box room) {
    const ht_analysis *analysis = viewer->document->analysis;
    const ht_timeline *map = viewer->document->panes[HT_TAB_LAUNCH].timeline;
    ht_draw_verdict(canvas, &room, analysis);
    ht_cut_top(&room, 8);
    ht_shares accounting = ht_accounting_of(ht_viewer_voice(viewer), analysis);
    ht_box *segments = HT_NEW(&viewer->frame, ht_box, accounting.count + 1);
    ht_draw_share_bar(canvas, ht_cut_top(&room, accounting.count ? 28 : 0), accounting, segments);
    for (uint32_t i = 1; i < accounting.count; i++) // after the busy time come the findings
        if (ht_add_button(viewer, segments[i], HT_ACTION_FINDING, i - 1))
            ht_draw_frame(canvas, ht_box_inset(segments[i], -2, -2),
                          (ht_pen){ht_ink_color(canvas, HT_INK_TEXT), 2, false});
    ht_cut_top(&room, 14);
    const char *caption =
        ht_must(ht_arena_printf(&viewer->frame, "%s Click a row to open that SM.", map->caption));
    ht_draw_chart_title(canvas, &room, map->title, caption);
    ht_draw_pane_and_legend(viewer, canvas, &room, 0, 6);
}

static void draw_figures(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    ht_voice voice = ht_viewer_voice(viewer);
    ht_facts facts = ht_facts_of(voice, viewer->document->analysis);
    ht_draw_section(canvas, room, "Figures");
    for (const ht_fact *fact = facts.items; fact < facts.items + facts.count; fact++)
        ht_draw_fact(canvas, room, fact->label, "%s%s", fact->value,
                     fact->note ? HT_WORDS(voice, " (%s)", fact->note) : "");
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
    uint32_t followed = viewer->document->finding;
    ht_draw_annotated(viewer, canvas, room, analysis,
                      followed < analysis->finding_count ? &analysis->findings[followed]
                                                         : analysis->verdict_finding);
    if (analysis->caveat_count)
        ht_draw_section(canvas, room, "Caveats");
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_draw_note(canvas, room, analysis->caveats[i]);
    draw_figures(viewer, canvas, room);
    draw_metrics(canvas, room, viewer->document);
}

const ht_tab_view ht_launch_tab = {"launch", "Launch", draw_main, draw_panel};
