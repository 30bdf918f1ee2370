// The whole program. Items that overlap in one stream or thread go to further rows, so none hides.
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "summary/titles.h"
#include "timeline/briefs.h"
#include "timeline/program_excerpt.h"
#include "timeline/program_opening.h"
#include "timeline/units.h"
#include "timeline/views.h"

enum {
    MOST_LANES = 24
};

typedef struct known_name {
    const char *symbol;
    size_t index; // into short_names
} known_name;

typedef struct program_view {
    ht_builder builder;
    const ht_trace *trace;
    const ht_traced_launch **launches; // ascending by part, correlation and graph node
    uint64_t origin_ns;
    void *names; // a search tree of known_name
    const char **short_names;
    size_t name_count;
} program_view;

#define ORDER(a, b)                                                                                \
    do {                                                                                           \
        if ((a) != (b))                                                                            \
            return (a) < (b) ? -1 : 1;                                                             \
    } while (0)

static int compare_launches(const void *left, const void *right) {
    const ht_traced_launch *a = *(const ht_traced_launch *const *)left;
    const ht_traced_launch *b = *(const ht_traced_launch *const *)right;
    ORDER(a->part, b->part);
    ORDER(a->launch.correlation, b->launch.correlation);
    ORDER(a->launch.graph_node, b->launch.graph_node);
    return 0;
}

static int compare_groups(const ht_activity *a, const ht_activity *b) {
    ORDER(b->kind == HT_ACTIVITY_RANGE, a->kind == HT_ACTIVITY_RANGE);
    if (a->kind != HT_ACTIVITY_RANGE)
        ORDER(a->device, b->device);
    ORDER(a->stream, b->stream);
    ORDER(b->kind == HT_ACTIVITY_GRAPH, a->kind == HT_ACTIVITY_GRAPH);
    return 0;
}

static int compare_activities(const void *left, const void *right) {
    const ht_activity *a = *(const ht_activity *const *)left,
                      *b = *(const ht_activity *const *)right;
    int order = compare_groups(a, b);
    if (order)
        return order;
    ORDER(a->start_ns, b->start_ns);
    ORDER(b->end_ns, a->end_ns);
    ORDER(a, b);
    return 0;
}

static uint32_t launch_id_of(const program_view *view, const ht_part *part,
                             const ht_activity *activity) {
    ht_traced_launch wanted = {.part = part};
    wanted.launch.correlation = activity->correlation;
    wanted.launch.graph_node = activity->graph_node;
    const ht_traced_launch *key = &wanted;
    const ht_traced_launch **found = bsearch(&key, view->launches, view->trace->launch_count,
                                             sizeof *view->launches, compare_launches);
    return found ? (*found)->id : HT_NONE;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const known_name *)left)->symbol, ((const known_name *)right)->symbol);
}

// Kernels are named all at once, so that different ones get different short names.
static void name_kernels(program_view *view, ht_activity **activities, const size_t *counts) {
    ht_arena *scratch = &view->builder.scratch;
    const char **symbols = NULL;
    size_t count = 0;
    for (size_t part = 0; part < view->trace->part_count; part++) {
        for (size_t i = 0; i < counts[part]; i++) {
            const ht_activity *activity = &activities[part][i];
            known_name key = {activity->name ? activity->name : "", count};
            if (activity->kind != HT_ACTIVITY_KERNEL || activity->flags & HT_ACTIVITY_MERGED ||
                tfind(&key, &view->names, compare_names))
                continue;
            ht_must(tsearch(memcpy(HT_NEW(scratch, known_name, 1), &key, sizeof key), &view->names,
                            compare_names));
            *HT_PUSH(scratch, symbols, count) = key.symbol;
        }
    }
    view->name_count = count;
    view->short_names = HT_NEW(scratch, const char *, count + 1);
    ht_titles_of(symbols, count, scratch, view->short_names);
}

static uint32_t kernel_label(program_view *view, const char *symbol) {
    known_name **found =
        ht_must(tfind(&(known_name){.symbol = symbol}, &view->names, compare_names));
    return ht_builder_label(&view->builder, "%s", view->short_names[(*found)->index]);
}

// Call once every label is there.
static void abridge_kernels(program_view *view) {
    ht_timeline *timeline = view->builder.timeline;
    uint32_t *labels = HT_NEW(&view->builder.scratch, uint32_t, view->name_count + 1);
    for (size_t i = 0; i < view->name_count; i++) {
        labels[i] = ht_builder_label(&view->builder, "%s", view->short_names[i]);
        view->short_names[i] = ht_builder_text(&view->builder, labels[i]);
    }
    const char **briefs =
        ht_briefs_of(view->short_names, view->name_count, HT_BRIEF_WIDTH, &timeline->arena);
    timeline->briefs = memcpy(HT_NEW(&timeline->arena, const char *, timeline->label_count),
                              timeline->labels, timeline->label_count * sizeof *timeline->labels);
    for (size_t i = 0; i < view->name_count; i++)
        timeline->briefs[labels[i]] = briefs[i];
}

static void keep_name(void *name) {
    (void)name; // it lives in the scratch arena
}

static ht_bar bar_of(program_view *view, const ht_part *part, const ht_activity *activity) {
    int64_t begin = (int64_t)(activity->start_ns - view->origin_ns);
    int64_t end = (int64_t)(HT_MAX(activity->end_ns, activity->start_ns + 1) - view->origin_ns);
    const char *name = activity->name ? activity->name : "";
    ht_bar bar = ht_bar_plain(begin, end, HT_PAINT_RANGE);
    if (activity->flags & HT_ACTIVITY_MERGED) {
        bar.paint = activity->kind == HT_ACTIVITY_GRAPH ? HT_PAINT_GRAPH : HT_PAINT_KERNEL;
        bar.flags = HT_BAR_MERGED;
        return bar;
    }
    switch (activity->kind) {
    case HT_ACTIVITY_KERNEL:
        bar.item = launch_id_of(view, part, activity);
        bar.paint = bar.item == HT_NONE ? HT_PAINT_KERNEL : HT_PAINT_TRACED_KERNEL;
        bar.label = kernel_label(view, name);
        break;
    case HT_ACTIVITY_COPY:
    case HT_ACTIVITY_MEMSET:
        bar.paint = HT_PAINT_COPY;
        bar.label = ht_builder_label(&view->builder, "%s %s", *name ? name : "memset",
                                     ht_format_bytes((double)activity->size_or_shape).text);
        break;
    case HT_ACTIVITY_GRAPH:
        bar.paint = HT_PAINT_GRAPH;
        bar.label = ht_builder_label(&view->builder, "%s", *name ? name : "graph");
        break;
    case HT_ACTIVITY_RANGE:
        bar.label = activity->domain && *activity->domain
                        ? ht_builder_label(&view->builder, "%s: %s", activity->domain, name)
                        : ht_builder_label(&view->builder, "%s", name);
        break;
    }
    return bar;
}

static uint32_t add_lane(program_view *view, const ht_activity *activity, uint32_t parent,
                         bool first) {
    ht_builder *builder = &view->builder;
    bool range = activity->kind == HT_ACTIVITY_RANGE, graph = activity->kind == HT_ACTIVITY_GRAPH;
    const char *label = "", *note = "";
    if (first && range) {
        label = "NVTX";
        note = HT_BUILDER_TEXT(builder, "thread %u", activity->stream);
    } else if (first) {
        label = HT_BUILDER_TEXT(builder, "Stream %u", activity->stream);
        note = graph ? "graphs" : HT_BUILDER_TEXT(builder, "GPU %u", activity->device);
    }
    return ht_builder_row(builder, range || graph ? HT_ROW_RANGES : HT_ROW_STREAM, parent, label,
                          note);
}

static void add_group(program_view *view, const ht_part *part, const ht_activity **activities,
                      size_t count, uint32_t parent) {
    ht_timeline *timeline = view->builder.timeline;
    uint32_t first_row = timeline->row_count, lanes = 0;
    int64_t ends[MOST_LANES];
    for (size_t i = 0; i < count; i++) {
        ht_bar bar = bar_of(view, part, activities[i]);
        uint32_t lane = 0;
        while (lane < lanes && lane + 1 < MOST_LANES && ends[lane] > bar.begin &&
               !(bar.flags & HT_BAR_MERGED))
            lane++;
        if (lane == lanes)
            add_lane(view, activities[i], parent, lanes++ == 0);
        ends[lane] = bar.end;
        ht_builder_bar(&view->builder, first_row + lane, bar);
        if (bar.item != HT_NONE)
            ht_builder_mark(&view->builder, first_row + lane, bar);
        timeline->end = HT_MAX(timeline->end, bar.end);
    }
}

// "/venv/bin/python3 /home/me/train.py" is "python3 train.py".
static const char *without_folders(const char *command, ht_arena *arena) {
    char *brief = HT_NEW(arena, char, strlen(command) + 1), *out = brief;
    while (*command) {
        size_t length = HT_MAX(strcspn(command, " "), (size_t)1);
        const char *slash = *command == '/' ? memrchr(command, '/', length - 1) : NULL;
        const char *kept = slash ? slash + 1 : command;
        command += length;
        out = mempcpy(out, kept, (size_t)(command - kept));
    }
    return brief;
}

static uint32_t add_process_heading(ht_builder *builder, const ht_part *part) {
    const ht_process *process = &part->process;
    const char *label = process->rank >= 0 ? HT_BUILDER_TEXT(builder, "Rank %d, process %u",
                                                             process->rank, process->pid)
                                           : HT_BUILDER_TEXT(builder, "Process %u", process->pid);
    const char *note = HT_BUILDER_TEXT(
        builder, "%s%s", part->complete ? "" : "(partial) ",
        without_folders(process->command ? process->command : "", &builder->scratch));
    uint32_t row = ht_builder_row(builder, HT_ROW_HEADING, HT_NONE, label, note);
    builder->timeline->rows[row].flags |= HT_ROW_STARTS_GROUP;
    return row;
}

static void add_part(program_view *view, const ht_part *part, const ht_activity *activities,
                     size_t count) {
    uint32_t heading = add_process_heading(&view->builder, part);
    const ht_activity **sorted = HT_NEW(&view->builder.scratch, const ht_activity *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &activities[i];
    qsort(sorted, count, sizeof *sorted, compare_activities);
    for (size_t first = 0, past = 0; first < count; first = past) {
        while (past < count && compare_groups(sorted[first], sorted[past]) == 0)
            past++;
        add_group(view, part, sorted + first, past - first, heading);
    }
}

static void open_on_step(program_view *view, const ht_gpu_use *use) {
    ht_builder *builder = &view->builder;
    if (!use || !use->typical.end_ns) {
        ht_open_program(builder, 0, 0, NULL);
        return;
    }
    ht_open_program(builder, (int64_t)(use->typical.start_ns - view->origin_ns),
                    (int64_t)(use->typical.end_ns - view->origin_ns),
                    HT_BUILDER_TEXT(builder, "%s%s launch%s", use->steps ? "one step of " : "",
                                    ht_format_count((double)use->typical_launches).text,
                                    use->typical_launches == 1 ? "" : "es"));
}

static void add_caption(ht_builder *builder, const char *sentence) {
    const char *before = builder->timeline->caption;
    builder->timeline->caption =
        HT_BUILDER_TEXT(builder, "%s%s%s", before, *before ? " " : "", sentence);
}

ht_timeline *ht_timeline_of_program(ht_trace *trace, const ht_summary *summary,
                                    uint64_t *origin_ns) {
    program_view view = {
        .builder = ht_builder_start(1, NAN), .trace = trace, .origin_ns = UINT64_MAX};
    ht_arena *scratch = &view.builder.scratch;
    ht_activity **activities = HT_NEW(scratch, ht_activity *, trace->part_count + 1);
    size_t *counts = HT_NEW(scratch, size_t, trace->part_count + 1);
    bool is_merged = false, is_sampled = false;
    for (size_t i = 0; i < trace->part_count; i++) {
        activities[i] =
            ht_program_excerpt(trace, &trace->parts[i], summary, &counts[i], &is_merged);
        is_sampled |= trace->parts[i].process.timeline != HT_TIMELINE_FULL;
        for (size_t j = 0; j < counts[i]; j++)
            view.origin_ns = HT_MIN(view.origin_ns, activities[i][j].start_ns);
    }
    view.launches = HT_NEW(scratch, const ht_traced_launch *, trace->launch_count + 1);
    for (size_t i = 0; i < trace->launch_count; i++)
        view.launches[i] = &trace->launches[i];
    qsort(view.launches, trace->launch_count, sizeof *view.launches, compare_launches);
    name_kernels(&view, activities, counts);

    for (size_t i = 0; i < trace->part_count; i++) {
        add_part(&view, &trace->parts[i], activities[i], counts[i]);
        free(activities[i]);
    }
    tdestroy(view.names, keep_name);
    bool empty = view.origin_ns == UINT64_MAX;
    view.builder.timeline->title = "Program";
    view.builder.timeline->caption = empty ? "No kernels, copies or ranges were recorded." : "";
    open_on_step(&view, summary ? summary->gpu : NULL);
    if (is_merged)
        add_caption(&view.builder, "Far from there, launches are merged; --nvtx shows any range.");
    if (is_sampled)
        add_caption(&view.builder, "Launches were timed only in windows: a gap may not be idle.");
    abridge_kernels(&view);
    if (origin_ns)
        *origin_ns = empty ? 0 : view.origin_ns;
    return ht_builder_finish(&view.builder);
}
