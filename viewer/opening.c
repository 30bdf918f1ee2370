#include "opening.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "pane.h"
#include "timeline/briefs.h"
#include "timeline/units.h"

enum {
    PEERS_SHOWN = 3,
    SLOW_EVENTS = 500000
};

static void drop_pane(ht_viewer *viewer, unsigned index) {
    ht_pane *pane = &viewer->document->panes[index];
    if (viewer->document->selection.pane == pane)
        viewer->document->selection = (ht_pick){0};
    if (viewer->drag_pane == pane)
        viewer->drag = HT_DRAG_NONE;
    ht_pane_clear(pane);
}

static void drop_launch(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    ht_job_cancel(&document->map_job.job);
    ht_timeline_free(atomic_exchange(&document->map_job.result, NULL));
    for (ht_tab tab = HT_TAB_LAUNCH; tab < HT_TAB_COUNT; tab++)
        drop_pane(viewer, tab);
    if (document->analysis)
        ht_analysis_free(document->analysis);
    document->analysis = NULL;
    ht_faults_free(&document->faults);
    document->faults = (ht_faults){0};
}

static void drop_baseline(ht_viewer *viewer) {
    drop_pane(viewer, HT_PANE_BASELINE);
    if (viewer->document->baseline)
        ht_analysis_free(viewer->document->baseline);
    viewer->document->baseline = NULL;
    viewer->document->baseline_finding = viewer->document->diff_sms[0] = HT_NONE;
}

void ht_viewer_close(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    if (document) {
        ht_job_cancel(&document->verdict_job.job);
        drop_launch(viewer);
        drop_baseline(viewer);
        drop_pane(viewer, HT_TAB_PROGRAM);
        ht_summary_free(document->summary);
        ht_trace_close(document->trace);
        ht_arena_free(&document->arena);
        free(document);
    }
    viewer->document = NULL;
    viewer->buttons = NULL;
    viewer->button_count = 0;
    ht_arena_free(&viewer->frame);
}

bool ht_viewer_open(ht_viewer *viewer, const char *const *paths, size_t count) {
    ht_error error;
    ht_trace *trace = ht_trace_open(paths, count, &error);
    bool is_open = trace && ht_trace_select(trace, viewer->selection, &error);
    viewer->selection = (ht_selection){0};
    if (!is_open) {
        ht_trace_close(trace);
        return ht_viewer_fail(viewer, "%s", error.message);
    }
    ht_source_dirs_search(&viewer->source_dirs, trace);
    ht_viewer_close(viewer);
    ht_open_trace *document = viewer->document = ht_must(calloc(1, sizeof *document));
    document->trace = trace;
    document->summary = ht_summary_measure(trace);
    document->path = ht_must(ht_arena_strdup(&document->arena, paths[0]));
    document->sm = document->finding = document->baseline_finding = HT_NONE;
    document->diff_sms[0] = document->diff_sms[1] = HT_NONE;
    document->verdicts = HT_NEW(&document->arena, ht_launch_result, trace->launch_count + 1);
    document->names = HT_NEW(&document->arena, const char *, trace->launch_count + 1);
    const char **symbols = HT_NEW(&document->arena, const char *, trace->launch_count + 1);
    for (size_t i = 0; i < trace->launch_count; i++)
        symbols[i] = trace->launches[i].kernel->name;
    ht_names_short(symbols, trace->launch_count, &document->arena, document->names);
    document->briefs =
        ht_briefs_of(document->names, trace->launch_count, HT_BRIEF_WIDTH, &document->arena);
    viewer->tab = HT_TAB_PROGRAM;
    viewer->table.offset = viewer->panel.offset = 0;
    ht_viewer_say(viewer, "%s", trace->damage ? trace->damage : "");
    return true;
}

static ht_analysis *analyse(ht_viewer *viewer, const ht_traced_launch *launch) {
    bool slow = viewer->show_status && launch->event_count > SLOW_EVENTS;
    if (slow) {
        ht_viewer_say(viewer, "Analysing %s events…",
                      ht_format_brief((double)launch->event_count).text);
        viewer->show_status(viewer->window);
        viewer->status[0] = 0;
    }
    ht_error error;
    ht_trace *trace = viewer->document->trace;
    ht_verdict_keep_launch(&viewer->document->verdicts[launch - trace->launches]);
    ht_analysis *analysis = ht_analyse(trace, launch, &error);
    if (!analysis)
        ht_viewer_fail(viewer, "%s", error.message);
    return analysis;
}

bool ht_viewer_show_launch(ht_viewer *viewer, const ht_traced_launch *launch) {
    ht_open_trace *document = viewer->document;
    if (!document->analysis || document->analysis->launch != launch) {
        ht_analysis *analysis = analyse(viewer, launch);
        if (!analysis)
            return false;
        drop_launch(viewer);
        document->analysis = analysis;
        ht_error error;
        if (!ht_faults_find(&document->faults, document->trace, launch, &error))
            ht_viewer_fail(viewer, "%s", error.message);
        document->counters = ht_counters_read(analysis, &document->arena);
        document->sm = document->finding = document->diff_sms[1] = HT_NONE;
        ht_range_reset(&document->ranges[HT_TAB_LAUNCH], (double)analysis->span);
        ht_range_reset(&document->ranges[HT_TAB_SM], (double)analysis->span);
    }
    return ht_viewer_show_tab(viewer, HT_TAB_LAUNCH);
}

bool ht_viewer_set_baseline(ht_viewer *viewer, const ht_traced_launch *launch) {
    ht_analysis *baseline = analyse(viewer, launch);
    if (!baseline)
        return false;
    drop_baseline(viewer);
    viewer->document->baseline = baseline;
    return viewer->tab != HT_TAB_DIFF || ht_viewer_show_tab(viewer, HT_TAB_DIFF);
}

// The same kernel in another process, as in two traces opened together; or else another kernel; or
// else another launch. The nearest wins.
static const ht_traced_launch *natural_baseline(const ht_trace *trace,
                                                const ht_traced_launch *shown) {
    const ht_traced_launch *best = NULL;
    double best_score = 0;
    for (const ht_traced_launch *other = trace->launches;
         other < trace->launches + trace->launch_count; other++) {
        bool same_kernel = strcmp(other->kernel->name, shown->kernel->name) == 0;
        double score = (other->part != shown->part ? 4 + 2 * same_kernel : 2 * !same_kernel) +
                       1 / (fabs((double)(other - shown) + 0.25) + 1);
        if (other != shown && score > best_score) {
            best = other;
            best_score = score;
        }
    }
    const ht_traced_launch *typical = best ? ht_representative_launch(trace, best) : NULL;
    return typical && typical != shown && typical->part == best->part ? typical : best;
}

static ht_timeline *timeline_for(ht_open_trace *document, unsigned pane,
                                 const ht_analysis *analysis, ht_error *error) {
    switch (pane) {
    case HT_TAB_PROGRAM:
        return ht_timeline_of_program(document->trace, document->summary, &document->origin_ns);
    case HT_TAB_LAUNCH: return ht_timeline_of_map(analysis);
    case HT_TAB_STEP: return ht_timeline_of_step(analysis, error);
    case HT_TAB_SM:
        if (document->sm == HT_NONE)
            document->sm = ht_telling_instance(analysis).sm;
        return ht_timeline_of_sm(analysis, document->sm,
                                 (ht_sm_layout){true, true, PEERS_SHOWN, true}, error);
    case HT_TAB_STATISTICS: return ht_timeline_of_nothing();
    default: {
        uint32_t *sm = &document->diff_sms[pane == HT_TAB_DIFF];
        if (*sm == HT_NONE)
            *sm = analysis->hung ? ht_telling_instance(analysis).sm : ht_typical_sm(analysis);
        return ht_timeline_of_sm(analysis, *sm, (ht_sm_layout){true, true, 0, true}, error);
    }
    }
}

static bool fill_pane(ht_viewer *viewer, unsigned index, const ht_analysis *analysis) {
    ht_open_trace *document = viewer->document;
    if (document->panes[index].timeline)
        return true;
    ht_error error;
    ht_timeline *timeline = timeline_for(document, index, analysis, &error);
    if (!timeline)
        return ht_viewer_fail(viewer, "%s", error.message);
    ht_pane_set(&document->panes[index], timeline, analysis);
    if (index == HT_TAB_PROGRAM)
        ht_verdict_job_start(&document->verdict_job, document->summary, document->verdicts,
                             viewer->wake);
    if (index == HT_TAB_PROGRAM || index == HT_TAB_STEP || index == HT_TAB_STATISTICS)
        ht_range_reset(&document->ranges[index], (double)timeline->end);
    if (timeline->opening_end > timeline->opening_begin)
        ht_range_jump(&document->ranges[index], (ht_interval){(double)timeline->opening_begin,
                                                              (double)timeline->opening_end});
    if (index == HT_TAB_DIFF || index == HT_PANE_BASELINE)
        ht_range_reset(&document->ranges[HT_TAB_DIFF],
                       (double)HT_MAX(document->analysis->span, document->baseline->span));
    return true;
}

static bool fill_baseline(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    if (!document->baseline) {
        const ht_traced_launch *launch =
            natural_baseline(document->trace, document->analysis->launch);
        if (!launch)
            return ht_viewer_fail(
                viewer,
                "A diff needs two launches, and this trace has one. Open two traces together.");
        document->baseline = analyse(viewer, launch);
    }
    return document->baseline && fill_pane(viewer, HT_PANE_BASELINE, document->baseline);
}

bool ht_viewer_show_tab(ht_viewer *viewer, ht_tab tab) {
    ht_open_trace *document = viewer->document;
    if (tab != HT_TAB_PROGRAM && !document->analysis)
        return ht_viewer_fail(viewer, "%s",
                              document->trace->launch_count ? "Open a launch from the table first."
                                                            : "This trace has no traced launch.");
    if (tab == HT_TAB_DIFF && !fill_baseline(viewer))
        return false;
    if (!fill_pane(viewer, tab, tab == HT_TAB_PROGRAM ? NULL : document->analysis))
        return false;
    if (tab != viewer->tab) {
        document->selection = (ht_pick){0};
        document->marked = (ht_interval){0};
        viewer->panel.offset = viewer->table.offset = 0;
        viewer->drag = HT_DRAG_NONE;
    }
    viewer->tab = tab;
    return true;
}

bool ht_viewer_show_sm(ht_viewer *viewer, uint32_t sm) {
    ht_open_trace *document = viewer->document;
    if (document->analysis && !ht_analysis_sm(document->analysis, sm))
        return ht_viewer_fail(viewer, "The launch had no SM %u.", sm);
    if (sm == document->sm)
        return ht_viewer_show_tab(viewer, HT_TAB_SM);
    drop_pane(viewer, HT_TAB_SM);
    document->sm = sm;
    if (ht_viewer_show_tab(viewer, HT_TAB_SM))
        return true;
    document->sm = HT_NONE;
    if (viewer->tab == HT_TAB_SM)
        viewer->tab = HT_TAB_LAUNCH;
    return false;
}

bool ht_viewer_show_sm_in_diff(ht_viewer *viewer, unsigned pane, uint32_t sm) {
    ht_open_trace *document = viewer->document;
    ht_range range = document->ranges[HT_TAB_DIFF];
    const ht_analysis *analysis = document->panes[pane].analysis;
    drop_pane(viewer, pane);
    document->diff_sms[pane == HT_TAB_DIFF] = sm;
    if (!fill_pane(viewer, pane, analysis)) {
        document->diff_sms[pane == HT_TAB_DIFF] = HT_NONE;
        viewer->tab = HT_TAB_LAUNCH;
        return false;
    }
    document->ranges[HT_TAB_DIFF] = range;
    return true;
}

// The bins do until they are some pixels wide, but by then the exact bars should be ready.
static void refine_map(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    ht_pane *pane = &document->panes[HT_TAB_LAUNCH];
    bool binned = pane->timeline && pane->timeline->row_count && pane->timeline->rows[0].bars.bins;
    if (binned && !document->map_job.job.running && !document->map_job.result)
        ht_map_job_start(&document->map_job, document->analysis, viewer->wake);
    ht_timeline *exact = atomic_exchange(&document->map_job.result, NULL);
    if (exact) {
        ht_job_wait(&document->map_job.job);
        ht_pane_replace(pane, exact);
    }
}

bool ht_viewer_advance(ht_viewer *viewer, double seconds) {
    if (!viewer->document)
        return false;
    refine_map(viewer);
    return ht_range_advance(ht_viewer_range(viewer), seconds) &&
           ht_viewer_range(viewer)->progress < 1;
}

void ht_viewer_settle(ht_viewer *viewer) {
    if (viewer->tab == HT_TAB_PROGRAM)
        ht_job_wait(&viewer->document->verdict_job.job);
    if (viewer->tab == HT_TAB_LAUNCH) {
        refine_map(viewer);
        ht_job_wait(&viewer->document->map_job.job);
        if (viewer->document->map_job.result)
            refine_map(viewer);
    }
    ht_range_advance(ht_viewer_range(viewer), INFINITY);
}
