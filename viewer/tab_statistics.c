// The roofline, each role's time, the rings, and distributions over the whole launch.
#include <math.h>
#include <string.h>

#include "cards.h"
#include "histograms.h"
#include "tabs.h"
#include "timeline/draw/roofline.h"
#include "widgets.h"

enum {
    LABEL_WIDTH = 104,
    KEY_LINE = 18
};

static void draw_keys(ht_canvas *canvas, ht_box *room, ht_shares shares, ht_voice voice) {
    ht_box line = {0};
    for (const ht_portion *share = shares.items; share < shares.items + shares.count; share++) {
        const char *text =
            HT_WORDS(voice, "%s %s", ht_paint_styles[share->paint].label, share->text);
        if (line.w < ht_text_width(canvas, HT_FONT_SMALL, text) + 20) {
            line = ht_cut_top(room, KEY_LINE);
            ht_cut_left(&line, LABEL_WIDTH);
        }
        ht_draw_swatch(canvas, &line, share->paint);
        ht_cut_left(
            &line,
            ht_draw_text(canvas, line, ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_LEFT), text) + 14);
    }
}

static void draw_bars(ht_canvas *canvas, ht_box *room, const char *title, const ht_shares *bars,
                      size_t count, ht_voice voice) {
    if (count)
        ht_draw_section(canvas, room, title);
    for (const ht_shares *shares = bars; shares < bars + count; shares++) {
        ht_cut_top(room, 4);
        ht_box line = ht_cut_top(room, 24);
        ht_draw_text(canvas, ht_cut_left(&line, LABEL_WIDTH),
                     ht_plain(canvas, HT_FONT_STRONG, HT_ALIGN_LEFT), shares->label);
        ht_draw_share_bar(canvas, line, *shares, NULL);
        ht_cut_top(room, 2);
        draw_keys(canvas, room, *shares, voice);
    }
    ht_cut_top(room, 4);
}

static void draw_distributions(ht_viewer *viewer, ht_canvas *canvas, ht_box *room,
                               const ht_statistics *statistics) {
    double across =
        fmax(floor((room->w + HT_HISTOGRAM_GAP) / (HT_HISTOGRAM_WIDTH + HT_HISTOGRAM_GAP)), 1);
    double width = floor((room->w + HT_HISTOGRAM_GAP) / across - HT_HISTOGRAM_GAP);
    ht_box line = {0};
    for (size_t i = 0; i < statistics->distribution_count; i++) {
        const ht_distribution *next = &statistics->distributions[i];
        bool starts_group = i == 0 || strcmp(next->group, next[-1].group) != 0;
        if (starts_group)
            ht_draw_section(canvas, room,
                            HT_WORDS(ht_viewer_voice(viewer), "%s%s", next->group,
                                     viewer->in_ns ? "" : ", in cycles"));
        if (starts_group || line.w < width)
            line = ht_box_inset(ht_cut_top(room, HT_HISTOGRAM_HEIGHT + 8), 0, 4);
        ht_draw_histogram(viewer, canvas, ht_cut_left(&line, width), viewer->document->analysis,
                          *next, NAN);
        ht_cut_left(&line, HT_HISTOGRAM_GAP);
    }
}

static void draw_main(ht_viewer *viewer, ht_canvas *canvas, ht_box box) {
    ht_voice voice = ht_viewer_voice(viewer);
    ht_statistics statistics = ht_statistics_of(voice, viewer->document->analysis);
    ht_draw_verdict(canvas, &box, viewer->document->analysis);
    box.w += 12; // for the scroll bar
    ht_box room = ht_scroller_begin(viewer, canvas, &viewer->table, box);
    ht_cut_right(&room, 12);
    ht_roofline_plot roofline = ht_roofline_of(voice, viewer->document->analysis);
    if (roofline.limit_count) {
        ht_draw_section(canvas, &room, "Against the card's limits");
        ht_draw_roofline(canvas, &room, &roofline);
    }
    draw_bars(canvas, &room, "Where each role's time goes", statistics.roles, statistics.role_count,
              voice);
    ht_draw_note(canvas, &room, statistics.roles_note);
    draw_bars(canvas, &room, "Stages in each state, on average", statistics.rings,
              statistics.ring_count, voice);
    ht_draw_note(canvas, &room, statistics.rings_note);
    draw_distributions(viewer, canvas, &room, &statistics);
    ht_scroller_end(viewer, canvas, room);
}

static void draw_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box *room) {
    ht_draw_findings(viewer, canvas, room, false);
}

const ht_tab_view ht_statistics_tab = {"statistics", "Statistics", draw_main, draw_panel};
