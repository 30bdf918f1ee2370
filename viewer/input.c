#include "input.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "navigate.h"
#include "pane.h"
#include "save.h"

#define ZOOM_PER_STEP 1.3
#define PAN_PER_STEP 0.1

enum {
    SCROLL_PER_STEP = 48,
    CLICK_SLACK = 3
};

// How far across the plot the pointer is; or else the selection, or else the middle.
static double zoom_anchor(ht_viewer *viewer) {
    const ht_pane *pane = ht_pane_at(viewer, viewer->pointer);
    if (pane && !ht_box_holds(pane->minimap, viewer->pointer)) {
        ht_box plot = ht_chart_plot(&pane->chart);
        return fmax((viewer->pointer.x - plot.x) / plot.w, 0);
    }
    const ht_bar *bar = viewer->document->selection.bar;
    ht_interval shown = ht_viewer_range(viewer)->shown;
    double anchor = bar ? ((double)bar->begin / 2 + (double)bar->end / 2 - shown.begin) /
                              (shown.end - shown.begin)
                        : 0.5;
    return anchor >= 0 && anchor <= 1 ? anchor : 0.5;
}

void ht_input_steer(ht_viewer *viewer, uint32_t key, double steps) {
    if (!viewer->document || viewer->searching)
        return;
    if (key == 'w' || key == 's')
        ht_range_zoom(ht_viewer_range(viewer), zoom_anchor(viewer),
                      pow(ZOOM_PER_STEP, key == 'w' ? -steps : steps));
    else
        ht_range_pan(ht_viewer_range(viewer), PAN_PER_STEP * (key == 'a' ? -steps : steps));
}

static void edit_query(ht_viewer *viewer, uint32_t key) {
    size_t length = strlen(viewer->query);
    if (key == HT_KEY_BACKSPACE && length > 0) {
        while (--length > 0 && ((uint8_t)viewer->query[length] & 0xc0) == 0x80)
            continue;
        viewer->query[length] = 0;
    } else if (key == HT_KEY_ESCAPE) {
        viewer->searching = false;
        viewer->query[0] = 0;
    } else if (key == HT_KEY_ENTER || key == HT_KEY_SHIFT_ENTER) {
        viewer->searching = false;
        ht_select_match(viewer, key == HT_KEY_ENTER ? 1 : -1);
    }
}

static void escape(ht_viewer *viewer) {
    if (viewer->shows_help) {
        viewer->shows_help = false;
    } else if (viewer->document) {
        viewer->document->selection = (ht_pick){0};
        viewer->document->marked = (ht_interval){0};
        viewer->document->finding = viewer->document->baseline_finding = HT_NONE;
        viewer->query[0] = 0;
    }
}

static void enter(ht_viewer *viewer, int direction) {
    const ht_traced_launch *launch = ht_selected_launch(viewer);
    if (viewer->query[0])
        ht_select_match(viewer, direction);
    else if (launch)
        ht_viewer_show_launch(viewer, launch);
}

static void set_baseline(ht_viewer *viewer, const ht_traced_launch *launch) {
    if (!launch && viewer->document->analysis)
        launch = viewer->document->analysis->launch;
    if (launch && ht_viewer_set_baseline(viewer, launch))
        ht_viewer_say(viewer, "Launch %u is the baseline. Open another launch, then Diff.",
                      launch->id);
}

static void step_through_findings(ht_viewer *viewer, int direction) {
    const ht_open_trace *document = viewer->document;
    uint32_t count = document->analysis ? ht_listed_findings(document->analysis) : 0;
    if (count == 0)
        ht_viewer_say(viewer, "There are no findings.");
    else if (document->finding == HT_NONE)
        ht_follow_finding(viewer, 0);
    else
        ht_follow_finding(viewer, (document->finding + count + (uint32_t)direction) % count);
}

static double *scroll_of_rows(ht_viewer *viewer) {
    return viewer->tab == HT_TAB_STATISTICS ? &viewer->table.offset
                                            : &ht_viewer_pane(viewer)->chart.scroll;
}

static void document_key(ht_viewer *viewer, uint32_t key) {
    ht_range *range = ht_viewer_range(viewer);
    switch (key) {
    case 'w':
    case 'a':
    case 's':
    case 'd': ht_input_steer(viewer, key, 1); break;
    case HT_KEY_LEFT: ht_input_steer(viewer, 'a', 1); break;
    case HT_KEY_RIGHT: ht_input_steer(viewer, 'd', 1); break;
    case HT_KEY_UP: *scroll_of_rows(viewer) -= SCROLL_PER_STEP; break;
    case HT_KEY_DOWN: *scroll_of_rows(viewer) += SCROLL_PER_STEP; break;
    case HT_KEY_PAGE_UP: ht_show_neighbouring_sm(viewer, -1); break;
    case HT_KEY_PAGE_DOWN: ht_show_neighbouring_sm(viewer, 1); break;
    case '0':
    case HT_KEY_HOME: ht_range_fly(range, (ht_interval){0, range->limit}); break;
    case 'f': ht_focus(viewer); break;
    case 'm': ht_mark_selection(viewer); break;
    case 'e': ht_fold_all(viewer); break;
    case 'b': set_baseline(viewer, ht_selected_launch(viewer)); break;
    case 'n': step_through_findings(viewer, 1); break;
    case 'p': step_through_findings(viewer, -1); break;
    case ',': ht_select_neighbour(viewer, -1); break;
    case '.': ht_select_neighbour(viewer, 1); break;
    case '[': ht_select_along_arrow(viewer, -1); break;
    case ']': ht_select_along_arrow(viewer, 1); break;
    case HT_KEY_ENTER: enter(viewer, 1); break;
    case HT_KEY_SHIFT_ENTER: enter(viewer, -1); break;
    case HT_KEY_SAVE_SVG: ht_save_beside_trace(viewer, "svg"); break;
    case HT_KEY_SAVE_PNG: ht_save_beside_trace(viewer, "png"); break;
    case '/':
        viewer->searching = true;
        viewer->query[0] = 0;
        break;
    default:
        if (key >= '1' && key < '1' + HT_TAB_COUNT)
            ht_viewer_show_tab(viewer, (ht_tab)(key - '1'));
    }
}

void ht_input_key(ht_viewer *viewer, uint32_t key) {
    viewer->status[0] = 0;
    if (key >= 'A' && key <= 'Z')
        key += 'a' - 'A';
    if (key == HT_KEY_QUIT)
        viewer->quits = true;
    else if (viewer->searching)
        edit_query(viewer, key);
    else if (key == HT_KEY_ESCAPE)
        escape(viewer);
    else if (key == '?')
        viewer->shows_help = !viewer->shows_help;
    else if (key == 't')
        viewer->theme = viewer->theme == HT_THEME_LIGHT ? HT_THEME_DARK : HT_THEME_LIGHT;
    else if (key == 'u')
        viewer->in_ns = !viewer->in_ns;
    else if (viewer->document)
        document_key(viewer, key);
}

void ht_input_text(ht_viewer *viewer, const char *typed) {
    while (*typed && !viewer->searching)
        ht_input_key(viewer, ht_utf8_next(&typed));
    size_t length = strlen(viewer->query), more = strlen(typed);
    if (length + more < sizeof viewer->query)
        memcpy(viewer->query + length, typed, more + 1);
}

static void press_button(ht_viewer *viewer, ht_button button) {
    if (!viewer->document)
        return;
    const ht_traced_launch *launches = viewer->document->trace->launches;
    switch (button.action) {
    case HT_ACTION_KEY: ht_input_key(viewer, button.argument); break;
    case HT_ACTION_FINDING: ht_follow_finding(viewer, button.argument); break;
    case HT_ACTION_BASELINE_FINDING: ht_follow_baseline_finding(viewer, button.argument); break;
    case HT_ACTION_FAULT: ht_follow_fault(viewer, button.argument); break;
    case HT_ACTION_LAUNCH: ht_viewer_show_launch(viewer, &launches[button.argument]); break;
    case HT_ACTION_BASELINE: set_baseline(viewer, &launches[button.argument]); break;
    case HT_ACTION_SASS:
        viewer->document->open_sass =
            viewer->document->open_sass == button.argument ? 0 : button.argument;
        break;
    case HT_ACTION_SORT:
        viewer->sort_descending =
            viewer->sort_column == button.argument && !viewer->sort_descending;
        viewer->sort_column = button.argument;
        break;
    }
}

static void centre_on_minimap(ht_viewer *viewer, const ht_pane *pane) {
    ht_range *range = ht_viewer_range(viewer);
    double middle = (viewer->pointer.x - pane->minimap.x) / pane->minimap.w * range->limit;
    double half = (range->shown.end - range->shown.begin) / 2;
    ht_range_jump(range, (ht_interval){middle - half, middle + half});
}

// Near an end of the axis it is that end.
static double time_to_mark(const ht_chart *chart, double x) {
    ht_box plot = ht_chart_plot(chart);
    if (x <= plot.x + CLICK_SLACK)
        return chart->begin;
    return x >= plot.x + plot.w - CLICK_SLACK ? chart->end : ht_chart_time(chart, x);
}

static void mark_to_pointer(ht_viewer *viewer, const ht_pane *pane) {
    double from = time_to_mark(&pane->chart, viewer->drag_start.x),
           to = time_to_mark(&pane->chart, viewer->pointer.x);
    viewer->document->marked = (ht_interval){round(fmin(from, to)), round(fmax(from, to))};
    viewer->panel.offset = 0;
}

void ht_input_move(ht_viewer *viewer, ht_xy to) {
    ht_xy from = viewer->pointer;
    ht_pane *pane = viewer->drag_pane;
    viewer->pointer = to;
    if (viewer->drag == HT_DRAG_PRESSED &&
        hypot(to.x - viewer->drag_start.x, to.y - viewer->drag_start.y) > CLICK_SLACK) {
        viewer->drag = HT_DRAG_PAN;
        from = viewer->drag_start;
    }
    if (viewer->drag == HT_DRAG_PAN) {
        ht_range_pan(ht_viewer_range(viewer), (from.x - to.x) / ht_chart_plot(&pane->chart).w);
        pane->chart.scroll += from.y - to.y;
    } else if (viewer->drag == HT_DRAG_MARK) {
        mark_to_pointer(viewer, pane);
    } else if (viewer->drag == HT_DRAG_MINIMAP) {
        centre_on_minimap(viewer, pane);
    }
}

void ht_input_press(ht_viewer *viewer, bool shift) {
    viewer->status[0] = 0;
    viewer->searching = false;
    if (viewer->shows_help) {
        viewer->shows_help = false;
        return;
    }
    for (size_t i = viewer->button_count; i-- > 0;) {
        if (ht_box_holds(viewer->buttons[i].box, viewer->pointer)) {
            press_button(viewer, viewer->buttons[i]);
            return;
        }
    }
    ht_pane *pane = viewer->drag_pane = ht_pane_at(viewer, viewer->pointer);
    if (!pane)
        return;
    viewer->drag_start = viewer->pointer;
    if (ht_box_holds(pane->minimap, viewer->pointer))
        viewer->drag = HT_DRAG_MINIMAP;
    else
        viewer->drag =
            shift || ht_box_holds(pane->axis, viewer->pointer) ? HT_DRAG_MARK : HT_DRAG_PRESSED;
    ht_input_move(viewer, viewer->pointer);
}

static void click_chart(ht_viewer *viewer, ht_pane *pane, int clicks) {
    ht_open_trace *document = viewer->document;
    uint32_t row = ht_chart_row_at(&pane->chart, viewer->pointer.y);
    if (row != HT_NONE && pane->timeline->rows[row].kind == HT_ROW_SM) {
        document->ranges[HT_TAB_SM] = document->ranges[HT_TAB_LAUNCH];
        ht_viewer_show_sm(viewer, pane->timeline->rows[row].sm);
    } else if (viewer->pointer.x < ht_chart_plot(&pane->chart).x) {
        if (row != HT_NONE && ht_row_can_fold(pane->timeline, row))
            pane->folded[row] = !pane->folded[row];
    } else {
        ht_select(viewer, ht_pane_pick(pane, viewer->pointer));
        if (clicks > 1 && ht_selected_launch(viewer))
            ht_viewer_show_launch(viewer, ht_selected_launch(viewer));
        else if (clicks > 1)
            ht_focus(viewer);
    }
}

void ht_input_release(ht_viewer *viewer, int clicks) {
    bool clicked = viewer->drag == HT_DRAG_PRESSED;
    viewer->drag = HT_DRAG_NONE;
    if (clicked && viewer->drag_pane->chart.rows)
        click_chart(viewer, viewer->drag_pane, clicks);
}

void ht_input_wheel(ht_viewer *viewer, ht_xy notches, bool shift) {
    ht_pane *pane = ht_pane_at(viewer, viewer->pointer);
    if (ht_box_holds(viewer->panel.box, viewer->pointer)) {
        viewer->panel.offset -= notches.y * SCROLL_PER_STEP;
    } else if (ht_box_holds(viewer->table.box, viewer->pointer)) {
        viewer->table.offset -= notches.y * SCROLL_PER_STEP;
    } else if (pane && (shift || viewer->pointer.x < ht_chart_plot(&pane->chart).x)) {
        pane->chart.scroll -= notches.y * SCROLL_PER_STEP;
    } else if (pane) {
        ht_range_zoom(ht_viewer_range(viewer), zoom_anchor(viewer), pow(ZOOM_PER_STEP, -notches.y));
        ht_range_pan(ht_viewer_range(viewer), notches.x * PAN_PER_STEP / 2);
    }
}
