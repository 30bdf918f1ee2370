#include "marked.h"

#include "pane.h"
#include "widgets.h"

enum {
    MOST_ROWS_SUMMED = 24
};

static void draw_heading(ht_canvas *canvas, ht_box *room, const char *title) {
    ht_cut_top(room, 6);
    ht_draw_text(canvas, ht_cut_top(room, 18), ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT),
                 title);
}

// Of one row, or the mean of a map's. What no bar covers has a line too, so that they add up.
static void draw_shares_of(ht_canvas *canvas, ht_box *room, const ht_pane *pane, uint32_t row,
                           ht_interval marked) {
    float shares[HT_PAINT_COUNT];
    double gap_pct = 100;
    ht_pane_shares(pane, row, marked, shares);
    for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++)
        gap_pct -= 100.0 * shares[paint];
    ht_draw_shares(canvas, room, shares, HT_PAINT_COUNT);
    if (gap_pct >= HT_LEAST_SHOWN_PCT)
        ht_draw_share(canvas, room, HT_PAINT_COUNT,
                      ht_row_gap_label(pane->timeline->rows[row == HT_NONE ? 0 : row].kind),
                      ht_format_percent(gap_pct).text);
}

static void draw_whole_launch(ht_canvas *canvas, ht_box *room, const ht_analysis *analysis,
                              ht_voice voice) {
    ht_shares accounting = ht_accounting_of(voice, analysis);
    draw_heading(canvas, room, accounting.label);
    for (const ht_portion *share = accounting.items; share < accounting.items + accounting.count;
         share++)
        ht_draw_share(canvas, room, share->paint, ht_paint_styles[share->paint].label, share->text);
    ht_draw_note(canvas, room, ht_say_accounting_basis(voice, analysis));
}

static void draw_main_rows(ht_canvas *canvas, ht_box *room, const ht_pane *pane, ht_interval marked,
                           ht_voice voice) {
    for (uint32_t i = 0, drawn = 0; i < pane->timeline->row_count && drawn < MOST_ROWS_SUMMED;
         i++) {
        const ht_row *row = &pane->timeline->rows[i];
        bool main_row = row->kind == HT_ROW_TENSOR || row->kind == HT_ROW_WARPGROUP ||
                        row->kind == HT_ROW_STREAM;
        size_t first = ht_bars_find(&row->bars, marked.begin);
        bool empty = !row->bars.bins && (first == row->bars.count ||
                                         (double)row->bars.items[first].begin >= marked.end);
        if (!main_row || empty || row->flags & HT_ROW_PEER)
            continue;
        draw_heading(canvas, room,
                     row->sm == HT_NONE ? row->label
                                        : HT_WORDS(voice, "SM %u, %s", row->sm, row->label));
        draw_shares_of(canvas, room, pane, i, marked);
        drawn++;
    }
}

void ht_draw_marked_range(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    ht_interval marked = viewer->document->marked;
    if (!(marked.end > marked.begin))
        return;
    const ht_pane *pane = ht_viewer_pane(viewer);
    const ht_timeline *timeline = pane->timeline;
    ht_voice voice = ht_viewer_voice(viewer);
    ht_draw_section(canvas, room, "Marked range");
    ht_draw_fact(canvas, room, "Length", "%s",
                 ht_format_ticks(timeline, marked.end - marked.begin, viewer->in_ns).text);
    ht_draw_fact(canvas, room, "Start", "%s",
                 ht_format_ticks(timeline, marked.begin, viewer->in_ns).text);
    bool is_whole = pane->analysis && pane->analysis->verdict && viewer->tab != HT_TAB_STEP &&
                    marked.begin < 1 && marked.end >= (double)timeline->end;
    if (is_whole)
        draw_whole_launch(canvas, room, pane->analysis, voice);
    if (viewer->tab != HT_TAB_LAUNCH) {
        draw_main_rows(canvas, room, pane, marked, voice);
    } else if (!is_whole && timeline->row_count) {
        draw_heading(canvas, room, "The average SM");
        draw_shares_of(canvas, room, pane, HT_NONE, marked);
    }
}
