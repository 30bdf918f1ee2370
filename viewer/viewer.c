#include "viewer.h"

#include <stdarg.h>
#include <stdio.h>

#include "timeline/units.h"

ht_viewer ht_viewer_new(double width, double height) {
    return (ht_viewer){.width = width, .height = height, .scale = 1, .pointer = HT_NOWHERE};
}

void ht_viewer_say(ht_viewer *viewer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(viewer->status, sizeof viewer->status, format, args);
    va_end(args);
    viewer->status_is_error = false;
}

bool ht_viewer_fail(ht_viewer *viewer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(viewer->status, sizeof viewer->status, format, args);
    va_end(args);
    viewer->status_is_error = true;
    return false;
}

const ht_traced_launch *ht_viewer_launch(const ht_viewer *viewer, uint32_t id) {
    const ht_trace *trace = viewer->document->trace;
    for (size_t i = 0; i < trace->launch_count; i++)
        if (trace->launches[i].id == id)
            return &trace->launches[i];
    return NULL;
}

ht_voice ht_viewer_voice(ht_viewer *viewer) {
    return (ht_voice){&viewer->frame, viewer->in_ns};
}

ht_range *ht_viewer_range(ht_viewer *viewer) {
    return &viewer->document->ranges[viewer->tab];
}

ht_pane *ht_viewer_pane(ht_viewer *viewer) {
    ht_open_trace *document = viewer->document;
    return document->selection.pane ? document->selection.pane : &document->panes[viewer->tab];
}

void ht_viewer_title(ht_viewer *viewer, char *title, size_t size) {
    const ht_timeline *timeline =
        viewer->document ? viewer->document->panes[viewer->tab].timeline : NULL;
    if (!timeline) {
        snprintf(title, size, "hopper-trace");
        return;
    }
    const ht_open_trace *document = viewer->document;
    ht_interval range = ht_viewer_range(viewer)->target;
    bool in_ns = viewer->in_ns || !timeline->ticks_are_cycles;
    ht_figure begin =
        in_ns ? ht_format_ticks(timeline, range.begin, true) : ht_format_count(range.begin);
    ht_figure end = ht_format_ticks(timeline, range.end, in_ns);
    if (viewer->tab == HT_TAB_PROGRAM) {
        snprintf(title, size, "%.200s · Program · %s to %s", document->path, begin.text, end.text);
        return;
    }
    if (viewer->tab == HT_TAB_STATISTICS) {
        snprintf(title, size, "%s · launch %u · Statistics", document->analysis->name,
                 document->analysis->launch->id);
        return;
    }
    const char *view = viewer->tab == HT_TAB_LAUNCH ? "All SMs"
                       : viewer->tab == HT_TAB_DIFF ? "Diff"
                                                    : timeline->title;
    snprintf(title, size, "%s · launch %u · %s · %s to %s", document->analysis->name,
             document->analysis->launch->id, view, begin.text, end.text);
}
