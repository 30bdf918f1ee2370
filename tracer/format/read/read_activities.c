// Reads a part's timeline, and joins it to the traced launches.
#include "base/hash.h"
#include "format/read/store.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Few enough to share the traced launch's clocks and temperature, enough for a steady median.
    NEIGHBOURS = 9,
};

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static ht_stored_part *stored_part(const ht_trace *trace, const ht_part *part) {
    return &trace->store->parts[part - trace->parts];
}

// Appends the chunk's activities, but for kinds that came after this reader.
static void read_activities(ht_trace *trace, const ht_part *part, const ht_chunk *chunk,
                            ht_string_pool *strings, ht_buffer *out) {
    size_t count = chunk->header.count, kept = 0;
    ht_activity *rows = ht_must(ht_buffer_extend(out, count * sizeof *rows));
    bool ok = ht_store_table(stored_part(trace, part)->chunks.source, chunk, &ht_activity_schema,
                             strings, rows);
    if (!ok)
        ht_store_damaged(trace, part);
    for (size_t i = 0; ok && i < count; i++) {
        rows[i].end_ns = HT_MAX(rows[i].end_ns, rows[i].start_ns);
        if (rows[i].kind == HT_ACTIVITY_KERNEL)
            rows[i].size_or_shape = ht_store_shape_id(trace, part, rows[i].size_or_shape);
        if (rows[i].kind <= HT_ACTIVITY_RANGE)
            rows[kept++] = rows[i];
    }
    out->size -= (count - kept) * sizeof *rows;
}

// An enclosing range comes before what it holds.
static int compare_activities(const void *left, const void *right) {
    const ht_activity *a = left, *b = right;
    int order = compare(a->start_ns, b->start_ns);
    order = order ? order : compare(b->end_ns, a->end_ns);
    return order ? order : compare(a->depth, b->depth);
}

bool ht_trace_activities(ht_trace *trace, const ht_part *part, const ht_activity **activities,
                         size_t *count, ht_error *error) {
    (void)error; // damage is left out and noted, as on opening
    ht_stored_part *stored = stored_part(trace, part);
    pthread_mutex_lock(&trace->store->lock);
    if (!stored->activities) {
        ht_buffer all = {0};
        ht_must(ht_buffer_extend(&all, 0));
        for (const ht_chunk *chunk = stored->chunks.begin; chunk < stored->chunks.end; chunk++)
            if (chunk->header.type == HT_CHUNK_ACTIVITIES)
                read_activities(trace, part, chunk, &trace->store->strings, &all);
        stored->activities = (ht_activity *)all.data;
        stored->activity_count = all.size / sizeof(ht_activity);
        qsort(all.data, stored->activity_count, sizeof(ht_activity), compare_activities);
    }
    *activities = stored->activities;
    *count = stored->activity_count;
    pthread_mutex_unlock(&trace->store->lock);
    return true;
}

typedef struct kernel_run {
    uint64_t group; // equal for runs whose durations are comparable; 0 for none
    uint64_t start_ns, duration_ns;
} kernel_run;

typedef struct launch_key {
    uint64_t correlation;
    uint32_t graph_node;
    ht_traced_launch *launch;
    uint64_t group;
} launch_key;

static int compare_keys(const void *left, const void *right) {
    const launch_key *a = left, *b = right;
    int order = compare(a->correlation, b->correlation);
    return order ? order : compare(a->graph_node, b->graph_node);
}

static int compare_numbers(const void *left, const void *right) {
    return compare(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_runs(const void *left, const void *right) {
    const kernel_run *a = left, *b = right;
    int order = compare(a->group, b->group);
    return order ? order : compare(a->start_ns, b->start_ns);
}

static uint64_t group_of(const ht_activity *activity) {
    // The names are pooled, so the address stands for the text.
    uint64_t identity[] = {(uintptr_t)activity->name, activity->size_or_shape, activity->device};
    return activity->size_or_shape ? ht_hash(identity, sizeof identity) | 1 : 0;
}

static void sort_out(const ht_activity *activity, launch_key *keys, size_t key_count,
                     ht_buffer *untraced) {
    kernel_run run = {group_of(activity), activity->start_ns,
                      activity->end_ns - activity->start_ns};
    launch_key wanted = {.correlation = activity->correlation, .graph_node = activity->graph_node};
    launch_key *key = bsearch(&wanted, keys, key_count, sizeof wanted, compare_keys);
    // CUPTI can run a kernel of its own within a traced launch's call.
    if (key && (!key->launch->duration_ns || activity->flags & HT_ACTIVITY_TRACED)) {
        const ht_shape *shape = ht_part_shape(key->launch->part, activity->size_or_shape);
        key->group = shape && shape->flags & HT_SHAPE_MIXED ? 0 : run.group;
        if (!key->launch->launch.shape)
            key->launch->launch.shape = activity->size_or_shape;
        key->launch->start_ns = run.start_ns;
        key->launch->duration_ns = run.duration_ns;
    } else if (run.group && run.duration_ns && !(activity->flags & HT_ACTIVITY_TRACED)) {
        ht_buffer_append(untraced, &run, sizeof run);
    }
}

// Keeps the runs that some launch can be compared with, in order, and returns their number.
static size_t keep_comparable(kernel_run *runs, size_t count, const launch_key *keys,
                              size_t key_count) {
    uint64_t *groups = ht_must(calloc(key_count + 1, sizeof *groups));
    for (size_t i = 0; i < key_count; i++)
        groups[i] = keys[i].group;
    qsort(groups, key_count, sizeof *groups, compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (bsearch(&runs[i].group, groups, key_count, sizeof *groups, compare_numbers))
            runs[kept++] = runs[i];
    free(groups);
    qsort(runs, kept, sizeof *runs, compare_runs);
    return kept;
}

static size_t runs_before(const kernel_run *runs, size_t count, const kernel_run *run) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare_runs(&runs[middle], run) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void compare_with_untraced(const launch_key *key, const kernel_run *runs, size_t count) {
    ht_traced_launch *launch = key->launch;
    kernel_run self = {.group = key->group, .start_ns = launch->start_ns};
    size_t after = runs_before(runs, count, &self), before = after;
    uint64_t durations[NEIGHBOURS];
    uint32_t found = 0;
    while (found < NEIGHBOURS) {
        bool earlier = before > 0 && runs[before - 1].group == self.group;
        bool later = after < count && runs[after].group == self.group;
        if (!earlier && !later)
            break;
        if (earlier && later)
            earlier =
                self.start_ns - runs[before - 1].start_ns < runs[after].start_ns - self.start_ns;
        durations[found++] = runs[earlier ? --before : after++].duration_ns;
    }
    if (!found)
        return;
    qsort(durations, found, sizeof *durations, compare_numbers);
    uint64_t low = durations[(found - 1) / 2], high = durations[found / 2];
    launch->untraced_count = found;
    launch->untraced_min_ns = durations[0];
    launch->untraced_median_ns = low + (high - low) / 2;
    launch->untraced_max_ns = durations[found - 1];
}

static void time_counted(const ht_part *part, const ht_activity *activity) {
    ht_shape *shape = (ht_shape *)ht_part_shape(part, activity->size_or_shape);
    if (shape && shape->metric_count && shape->counted == activity->correlation)
        shape->counted_ns = activity->end_ns - activity->start_ns;
}

void ht_store_time_launches(ht_trace *trace, const ht_part *part, ht_traced_launch *launches,
                            size_t count) {
    launch_key *keys = ht_must(calloc(count + 1, sizeof *keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = (launch_key){.correlation = launches[i].launch.correlation,
                               .graph_node = launches[i].launch.graph_node,
                               .launch = &launches[i]};
    qsort(keys, count, sizeof *keys, compare_keys);

    ht_buffer rows = {0}, untraced = {0};
    ht_chunk_range chunks = stored_part(trace, part)->chunks;
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++) {
        rows.size = 0;
        if (chunk->header.type == HT_CHUNK_ACTIVITIES)
            read_activities(trace, part, chunk, &trace->store->strings, &rows);
        const ht_activity *activities = (const ht_activity *)rows.data;
        for (size_t i = 0; i < rows.size / sizeof *activities; i++)
            if (activities[i].kind == HT_ACTIVITY_KERNEL) {
                sort_out(&activities[i], keys, count, &untraced);
                if (activities[i].flags & HT_ACTIVITY_COUNTED)
                    time_counted(part, &activities[i]);
            }
    }
    ht_must(ht_buffer_extend(&untraced, 0));
    kernel_run *runs = ht_must(untraced.data);
    size_t run_count = keep_comparable(runs, untraced.size / sizeof *runs, keys, count);
    for (size_t i = 0; i < count; i++)
        compare_with_untraced(&keys[i], runs, run_count);
    ht_buffer_free(&rows);
    ht_buffer_free(&untraced);
    free(keys);
}
