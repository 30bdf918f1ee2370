#include "navigate.h"

#include <math.h>
#include <string.h>

#include "pane.h"
#include "summary/comparison.h"
#include "timeline/units.h"

static ht_interval interval_of(const ht_bar *bar) {
    return (ht_interval){(double)bar->begin, (double)bar->end};
}

static void reveal_row(ht_pane *pane, uint32_t row) {
    const ht_row *rows = pane->timeline->rows;
    for (uint32_t parent = rows[row].parent; parent != HT_NONE; parent = rows[parent].parent)
        pane->folded[parent] = false;
    pane->reveals_selection = true;
}

void ht_select(ht_viewer *viewer, ht_pick pick) {
    viewer->document->selection = pick;
    viewer->panel.offset = 0;
    if (!pick.pane)
        return;
    reveal_row(pick.pane, pick.row);
    ht_range_reveal(ht_viewer_range(viewer), interval_of(pick.bar));
}

void ht_select_neighbour(ht_viewer *viewer, int direction) {
    ht_pick pick = viewer->document->selection;
    if (!pick.pane)
        return;
    const ht_row *row = &pick.pane->timeline->rows[pick.row];
    const ht_bars *bars = pick.bar->begin == pick.bar->end ? &row->marks : &row->bars;
    size_t index = (size_t)(pick.bar - bars->items) + (size_t)direction;
    if (index < bars->count)
        ht_select(viewer, (ht_pick){pick.pane, pick.row, &bars->items[index]});
}

// An arrow starts or ends at an instant, or on the edge of a bar of its chain.
static ht_pick pick_at(ht_pane *pane, ht_anchor anchor, uint32_t chain) {
    const ht_row *row = &pane->timeline->rows[anchor.row];
    const ht_bar *fallback = NULL;
    const ht_bars *sets[] = {&row->marks, &row->bars};
    for (size_t set = 0; set < HT_COUNT(sets); set++) {
        const ht_bars *bars = sets[set];
        for (size_t i = ht_bars_find(bars, (double)anchor.time);
             i < bars->count && bars->items[i].begin <= anchor.time; i++) {
            if (bars->items[i].item == chain)
                return (ht_pick){pane, anchor.row, &bars->items[i]};
            fallback = fallback ? fallback : &bars->items[i];
        }
    }
    return fallback ? (ht_pick){pane, anchor.row, fallback} : (ht_pick){0};
}

// True if the first comes after the second, going in that direction.
static bool is_beyond(ht_pick a, ht_pick b, int direction) {
    int64_t order = a.bar->end != b.bar->end ? a.bar->end - b.bar->end : (int64_t)a.row - b.row;
    return order * direction > 0;
}

void ht_select_along_arrow(ht_viewer *viewer, int direction) {
    ht_pick from = viewer->document->selection, best = {0};
    if (!from.pane)
        return;
    size_t count;
    const ht_link *links = ht_timeline_chain(from.pane->timeline, from.bar->item, &count);
    for (size_t i = 0; i < 2 * count; i++) {
        ht_pick stop =
            pick_at(from.pane, i % 2 ? links[i / 2].to : links[i / 2].from, from.bar->item);
        if (stop.pane && is_beyond(stop, from, direction) &&
            (!best.pane || is_beyond(best, stop, direction)))
            best = stop;
    }
    if (best.pane)
        ht_select(viewer, best);
    else
        ht_viewer_say(viewer, count ? "The arrows end here." : "The selection has no arrows.");
}

// Which labels and which sites the query matches, so that each bar costs two look-ups.
typedef struct matcher {
    bool *labels, *sites;
    bool paints[HT_PAINT_COUNT];
} matcher;

static bool mentions(const char *text, const char *query) {
    return text && strcasestr(text, query);
}

static matcher matcher_for(const ht_pane *pane, const char *query, ht_arena *arena) {
    const ht_kernel *kernel = pane->analysis ? pane->analysis->launch->kernel : NULL;
    matcher match = {.labels = HT_NEW(arena, bool, pane->timeline->label_count),
                     .sites = HT_NEW(arena, bool, HT_BAR_NO_SITE + 1)};
    for (uint32_t i = 0; i < pane->timeline->label_count; i++)
        match.labels[i] = mentions(pane->timeline->labels[i], query);
    for (unsigned paint = 0; paint < HT_PAINT_COUNT; paint++)
        match.paints[paint] = mentions(ht_paint_styles[paint].label, query);
    for (uint32_t i = 0; kernel && i < HT_MIN(kernel->site_count, (uint32_t)HT_BAR_NO_SITE); i++)
        match.sites[i] = mentions(kernel->sites[i].sass, query) ||
                         mentions(ht_site_text(kernel, &kernel->sites[i]), query) ||
                         mentions(ht_site_source(kernel, &kernel->sites[i], arena), query);
    return match;
}

typedef struct search {
    matcher match;
    ht_pick from; // or none
    int direction;
    ht_pick next, first; // beyond `from`, and of all
    size_t count, passed;
} search;

static void search_bars(search *hunt, ht_pane *pane, uint32_t row, const ht_bars *bars) {
    for (size_t i = 0; i < bars->count; i++) {
        ht_pick pick = {pane, row, &bars->items[i]};
        if (!hunt->match.labels[pick.bar->label] && !hunt->match.sites[pick.bar->site] &&
            !hunt->match.paints[pick.bar->paint])
            continue;
        hunt->count++;
        if (!hunt->first.pane || is_beyond(hunt->first, pick, hunt->direction))
            hunt->first = pick;
        if (hunt->from.pane && !is_beyond(pick, hunt->from, hunt->direction))
            hunt->passed++;
        else if (!hunt->next.pane || is_beyond(hunt->next, pick, hunt->direction))
            hunt->next = pick;
    }
}

void ht_select_match(ht_viewer *viewer, int direction) {
    if (!viewer->query[0] ||
        (viewer->tab == HT_TAB_LAUNCH && !ht_viewer_show_tab(viewer, HT_TAB_SM)))
        return;
    ht_pane *pane = ht_viewer_pane(viewer);
    ht_arena arena = {0};
    search hunt = {.match = matcher_for(pane, viewer->query, &arena),
                   .from = viewer->document->selection,
                   .direction = direction};
    for (uint32_t i = 0; i < pane->timeline->row_count; i++) {
        const ht_row *row = &pane->timeline->rows[i];
        if (row->kind == HT_ROW_WARP && pane->folded[row->parent])
            continue; // its role's row has the same
        search_bars(&hunt, pane, i, &row->bars);
        if (row->kind != HT_ROW_STREAM)
            search_bars(&hunt, pane, i, &row->marks);
    }
    ht_arena_free(&arena);
    if (!hunt.count) {
        ht_viewer_fail(viewer, "Nothing here matches “%s”.", viewer->query);
        return;
    }
    size_t before = hunt.next.pane ? hunt.passed : 0;
    ht_select(viewer, hunt.next.pane ? hunt.next : hunt.first);
    ht_viewer_say(viewer, "“%s”: match %s of %s. Enter for the next, Shift+Enter for the previous.",
                  viewer->query,
                  ht_format_count((double)(direction > 0 ? before + 1 : hunt.count - before)).text,
                  ht_format_count((double)hunt.count).text);
}

// In the diff, each side has its own SM and its own finding.
static bool follow_finding_in(ht_viewer *viewer, unsigned pane_index, uint32_t index) {
    ht_open_trace *document = viewer->document;
    bool in_baseline = pane_index == HT_PANE_BASELINE;
    const ht_analysis *analysis = in_baseline ? document->baseline : document->analysis;
    if (!analysis || index >= analysis->finding_count)
        return ht_viewer_fail(viewer, "There is no finding %u.", index + 1);
    const ht_finding *finding = &analysis->findings[index];
    *(in_baseline ? &document->baseline_finding : &document->finding) = index;
    if (!ht_analysis_sm(analysis, finding->worst.sm) || finding->worst.begin == finding->worst.end)
        return ht_viewer_fail(viewer, "This finding has no single instance to show.");
    if (pane_index == HT_TAB_SM ? !ht_viewer_show_sm(viewer, finding->worst.sm)
                                : !ht_viewer_show_sm_in_diff(viewer, pane_index, finding->worst.sm))
        return false;
    ht_pane *pane = &document->panes[pane_index];
    const ht_bar *bubble = ht_worst_bubble(pane->timeline, finding);
    ht_select(viewer, bubble ? (ht_pick){pane, 0, bubble} : (ht_pick){0});
    ht_interval frame;
    ht_frame_instance(analysis, finding->worst, &frame.begin, &frame.end);
    ht_range_fly(ht_viewer_range(viewer), frame);
    return true;
}

bool ht_follow_finding(ht_viewer *viewer, uint32_t index) {
    return follow_finding_in(viewer, viewer->tab == HT_TAB_DIFF ? HT_TAB_DIFF : HT_TAB_SM, index);
}

bool ht_follow_baseline_finding(ht_viewer *viewer, uint32_t index) {
    return follow_finding_in(viewer, HT_PANE_BASELINE, index);
}

bool ht_follow_fault(ht_viewer *viewer, uint32_t index) {
    ht_open_trace *document = viewer->document;
    uint32_t sm = index < document->faults.count ? document->faults.items[index].sm
                                                 : ht_telling_instance(document->analysis).sm;
    if (!ht_viewer_show_sm(viewer, sm))
        return false;
    ht_interval frame = {0, ht_viewer_range(viewer)->limit};
    ht_frame_hang(document->panes[HT_TAB_SM].timeline, &frame.begin, &frame.end);
    ht_range_fly(ht_viewer_range(viewer), frame);
    return true;
}

bool ht_viewer_show_first_launch(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    if (document->trace->launch_count == 0)
        return ht_viewer_show_tab(viewer, HT_TAB_PROGRAM);
    return ht_viewer_show_launch(viewer, ht_first_launch(document->trace)) &&
           (!document->analysis->hung || ht_follow_fault(viewer, 0));
}

bool ht_viewer_show_start(ht_viewer *viewer) {
    const ht_open_trace *document = viewer->document;
    if (!ht_viewer_show_first_launch(viewer))
        return false;
    bool stays = document->summary->is_one_kernel || document->faults.count ||
                 (document->analysis && document->analysis->hung);
    return stays || ht_viewer_show_tab(viewer, HT_TAB_PROGRAM);
}

// In the diff it is for the side under the pointer, or else the one with the selection.
void ht_show_neighbouring_sm(ht_viewer *viewer, int direction) {
    if (viewer->tab != HT_TAB_SM && viewer->tab != HT_TAB_DIFF)
        return;
    ht_pane *pointed = ht_pane_at(viewer, viewer->pointer),
            *pane = pointed ? pointed : ht_viewer_pane(viewer);
    const ht_analysis *analysis = pane->analysis;
    const ht_sm_summary *sm =
        analysis ? ht_analysis_sm(analysis, pane->timeline->rows[0].sm) : NULL;
    if (!sm)
        return;
    uint32_t next =
        analysis->sms[(sm - analysis->sms + analysis->sm_count + direction) % analysis->sm_count]
            .sm;
    if (viewer->tab == HT_TAB_SM)
        ht_viewer_show_sm(viewer, next);
    else
        ht_viewer_show_sm_in_diff(viewer, (unsigned)(pane - viewer->document->panes), next);
}

// An instant has no length to fit, so it is shown with its chain of arrows.
static ht_interval context_of(ht_pick pick) {
    ht_interval interval = interval_of(pick.bar);
    size_t count = 0;
    const ht_link *links = pick.bar->begin == pick.bar->end
                               ? ht_timeline_chain(pick.pane->timeline, pick.bar->item, &count)
                               : NULL;
    for (size_t i = 0; i < count; i++)
        interval = (ht_interval){fmin(interval.begin, (double)links[i].from.time),
                                 fmax(interval.end, (double)links[i].to.time)};
    return interval;
}

void ht_focus(ht_viewer *viewer) {
    const ht_open_trace *document = viewer->document;
    ht_interval focus =
        document->selection.pane ? context_of(document->selection) : document->marked;
    if (!document->selection.pane && !(focus.end > focus.begin))
        return;
    double margin = (focus.end - focus.begin) * (document->selection.pane ? 0.5 : 0.05);
    ht_range_fly(ht_viewer_range(viewer), (ht_interval){focus.begin - margin, focus.end + margin});
}

void ht_mark_selection(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    ht_interval marked =
        document->selection.pane ? interval_of(document->selection.bar) : (ht_interval){0};
    bool again = marked.begin == document->marked.begin && marked.end == document->marked.end;
    document->marked = again ? (ht_interval){0} : marked;
}

void ht_fold_all(ht_viewer *viewer) {
    ht_pane *pane = ht_viewer_pane(viewer);
    bool any_folded = false;
    for (uint32_t i = 0; i < pane->timeline->row_count; i++)
        any_folded |= pane->folded[i];
    for (uint32_t i = 0; i < pane->timeline->row_count; i++)
        pane->folded[i] = !any_folded && pane->timeline->rows[i].flags & HT_ROW_FOLDED;
}

const ht_traced_launch *ht_selected_launch(const ht_viewer *viewer) {
    ht_pick pick = viewer->document->selection;
    bool in_stream = pick.pane && pick.pane->timeline->rows[pick.row].kind == HT_ROW_STREAM;
    return in_stream ? ht_viewer_launch(viewer, pick.bar->item) : NULL;
}
