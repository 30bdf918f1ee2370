#include "frame.h"

#include <math.h>

#include "details.h"
#include "input.h"
#include "marked.h"
#include "tabs.h"
#include "widgets.h"

enum {
    TOP_BAR = 42,
    STATUS_BAR = 26,
    MARGIN = 18,
    NARROWEST_WITH_PANEL = 760
};

const ht_tab_view *const ht_tab_views[HT_TAB_COUNT] = {
    &ht_program_tab, &ht_launch_tab, &ht_sm_tab, &ht_step_tab, &ht_diff_tab, &ht_statistics_tab};

static const char *const keys[][2] = {
    {"W  S  or wheel", "Zoom in and out, at the pointer"},
    {"A  D  or drag", "Pan"},
    {"↑  ↓  or Shift+wheel", "Scroll the rows"},
    {"0", "Show everything"},
    {"F  or double-click", "Zoom to the selection"},
    {",  .", "Select the previous or next bar"},
    {"[  ]", "Follow the arrows back or on"},
    {"M", "Mark the selection as a range"},
    {"Shift+drag", "Mark a range, for its statistics"},
    {"/", "Search names, states, source and SASS"},
    {"N  P", "Fly to the next or previous finding"},
    {"PageUp  PageDown", "Previous or next SM"},
    {"E", "Expand or fold all rows"},
    {"1 to 6", "Switch tabs"},
    {"B", "Make this launch the diff's baseline"},
    {"U", "Cycles or time"},
    {"T", "Light or dark"},
    {"Ctrl+S  Ctrl+P", "Save this view as SVG or PNG"},
    {"Esc", "Clear the selection, the range and the search"},
    {"Ctrl+Q", "Quit"},
};

static void draw_tabs(ht_viewer *viewer, ht_canvas *canvas, ht_box *bar) {
    for (ht_tab tab = 0; tab < HT_TAB_COUNT; tab++) {
        const char *label = ht_tab_views[tab]->label;
        ht_box box = ht_cut_left(bar, round(ht_text_width(canvas, HT_FONT_STRONG, label)) + 28);
        bool hovered = ht_add_button(viewer, box, HT_ACTION_KEY, '1' + tab),
             current = viewer->tab == tab;
        ht_draw_text(canvas, box,
                     ht_type_in(canvas, HT_FONT_STRONG,
                                current || hovered ? HT_INK_TEXT : HT_INK_MUTED, HT_ALIGN_CENTER),
                     label);
        if (current)
            ht_draw_fill(canvas, ht_box_inset(ht_cut_bottom(&box, 2), 8, 0),
                         ht_ink_color(canvas, HT_INK_ACCENT));
    }
}

static void draw_top_bar(ht_viewer *viewer, ht_canvas *canvas, ht_box bar) {
    ht_draw_fill(canvas, ht_cut_bottom(&bar, 1), ht_ink_color(canvas, HT_INK_RULE));
    ht_draw_fill(canvas, bar, ht_ink_color(canvas, HT_INK_PANEL));
    ht_cut_left(&bar, MARGIN - 14);
    ht_cut_right(&bar, MARGIN);
    draw_tabs(viewer, canvas, &bar);
    ht_draw_key_button(viewer, canvas, &bar, "?", '?');
    ht_draw_key_button(viewer, canvas, &bar, viewer->theme == HT_THEME_DARK ? "Light" : "Dark",
                       't');
    ht_draw_key_button(viewer, canvas, &bar, viewer->in_ns ? "Show cycles" : "Show time", 'u');
    ht_draw_key_button(viewer, canvas, &bar, "PNG", HT_KEY_SAVE_PNG);
    ht_draw_key_button(viewer, canvas, &bar, "Save SVG", HT_KEY_SAVE_SVG);
    const ht_analysis *analysis = viewer->document ? viewer->document->analysis : NULL;
    if (!analysis)
        return;
    ht_launch_line line = ht_launch_line_of(analysis->launch, analysis);
    ht_draw_textf(canvas, ht_box_inset(bar, 20, 0), ht_muted(canvas, HT_FONT_BODY, HT_ALIGN_LEFT),
                  "Launch %u  ·  %s  ·  %s", analysis->launch->id,
                  ht_say_duration(ht_viewer_voice(viewer), &line), analysis->name);
}

static void draw_status_bar(const ht_viewer *viewer, ht_canvas *canvas, ht_box bar) {
    ht_draw_fill(canvas, ht_cut_top(&bar, 1), ht_ink_color(canvas, HT_INK_RULE));
    ht_draw_fill(canvas, bar,
                 ht_ink_color(canvas, viewer->searching ? HT_INK_ACCENT_WASH : HT_INK_PANEL));
    bar = ht_box_inset(bar, MARGIN, 0);
    ht_type type = ht_type_in(canvas, HT_FONT_BODY,
                              viewer->status_is_error ? HT_INK_ALARM : HT_INK_TEXT, HT_ALIGN_LEFT);
    if (viewer->searching)
        ht_draw_textf(canvas, bar, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), "Search: %s|",
                      viewer->query);
    else if (viewer->status[0])
        ht_draw_text(canvas, bar, type, viewer->status);
    else
        ht_draw_text(canvas, bar, ht_muted(canvas, HT_FONT_SMALL, HT_ALIGN_LEFT),
                     "Wheel zooms  ·  drag pans  ·  Shift+drag marks a range  ·  N next finding  · "
                     " / search  ·  ? all keys");
}

static void draw_panel(ht_viewer *viewer, ht_canvas *canvas, ht_box box) {
    ht_draw_fill(canvas, ht_cut_left(&box, 1), ht_ink_color(canvas, HT_INK_RULE));
    ht_draw_fill(canvas, box, ht_ink_color(canvas, HT_INK_PANEL));
    ht_box room = ht_box_inset(ht_scroller_begin(viewer, canvas, &viewer->panel, box), MARGIN, 0);
    ht_draw_marked_range(viewer, canvas, &room);
    ht_draw_selection(viewer, canvas, &room);
    ht_tab_views[viewer->tab]->draw_panel(viewer, canvas, &room);
    ht_cut_top(&room, MARGIN);
    ht_scroller_end(viewer, canvas, room);
}

static void draw_help(const ht_viewer *viewer, ht_canvas *canvas) {
    size_t count = HT_COUNT(keys);
    double line_height = fmin(fmax(floor((viewer->height - 90) / (double)count), 14), 23);
    double width = 520, height = (double)count * line_height + 74;
    ht_box box = {round((viewer->width - width) / 2), round((viewer->height - height) / 2), width,
                  height};
    canvas->ops->fill(canvas, (ht_box){0, 0, viewer->width, viewer->height}, 0x000000, 0.35, 0);
    canvas->ops->fill(canvas, box, ht_ink_color(canvas, HT_INK_PANEL), 1, 10);
    box = ht_box_inset(box, 26, 18);
    ht_draw_text(canvas, ht_cut_top(&box, 34), ht_plain(canvas, HT_FONT_HEADING, HT_ALIGN_LEFT),
                 "Keys");
    for (size_t i = 0; i < count; i++) {
        ht_box line = ht_cut_top(&box, line_height);
        ht_draw_text(canvas, ht_cut_left(&line, 170),
                     ht_type_in(canvas, HT_FONT_STRONG, HT_INK_ACCENT, HT_ALIGN_LEFT), keys[i][0]);
        ht_draw_text(canvas, line, ht_plain(canvas, HT_FONT_BODY, HT_ALIGN_LEFT), keys[i][1]);
    }
}

static void forget_last_frame(ht_viewer *viewer) {
    ht_arena_free(&viewer->frame);
    viewer->buttons = NULL;
    viewer->button_count = 0;
    viewer->panel.box = viewer->table.box = (ht_box){0};
    for (int i = 0; viewer->document && i < HT_PANE_COUNT; i++)
        viewer->document->panes[i].chart.rows = NULL;
}

void ht_draw_window(ht_viewer *viewer, ht_canvas *canvas) {
    forget_last_frame(viewer);
    canvas->theme = viewer->theme;
    ht_box room = {0, 0, viewer->width, viewer->height};
    ht_box top = ht_cut_top(&room, TOP_BAR), status = ht_cut_bottom(&room, STATUS_BAR);
    bool ready = viewer->document && viewer->document->panes[viewer->tab].timeline &&
                 (viewer->tab != HT_TAB_DIFF || viewer->document->panes[HT_PANE_BASELINE].timeline);
    if (ready && room.w >= NARROWEST_WITH_PANEL)
        draw_panel(viewer, canvas, ht_cut_right(&room, round(fmin(fmax(room.w * 0.27, 330), 440))));
    ht_draw_fill(canvas, room, ht_ink_color(canvas, HT_INK_BACKGROUND));
    if (ready)
        ht_tab_views[viewer->tab]->draw_main(viewer, canvas, ht_box_inset(room, MARGIN, 14));
    draw_top_bar(viewer, canvas, top);
    draw_status_bar(viewer, canvas, status);
    if (viewer->shows_help)
        draw_help(viewer, canvas);
    else if (ready)
        ht_draw_tooltip(viewer, canvas);
}
