// Reads a part's timeline, or a stretch of it.
#include "format/read/store.h"

#include <stdlib.h>

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

bool ht_store_is_selected(const ht_trace *trace, const ht_part *part, const ht_activity *activity) {
    const ht_activity *ranges = part->selected_ranges;
    size_t low = 0, high = part->selected_range_count;
    if (!high)
        return !ht_stored_part_of(trace, part)->is_narrowed;
    bool by_launch = activity->kind != HT_ACTIVITY_RANGE && ranges[high - 1].size_or_shape;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_launch ? ranges[middle].correlation < activity->correlation
                      : ranges[middle].start_ns <= activity->start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low && (by_launch ? activity->correlation <= ranges[low - 1].size_or_shape
                             : activity->start_ns <= ranges[low - 1].end_ns);
}

size_t ht_store_read_activities(ht_trace *trace, const ht_part *part, const ht_chunk *chunk,
                                ht_buffer *out) {
    const ht_stored_part *stored = ht_stored_part_of(trace, part);
    size_t count = chunk->header.count, kept = 0;
    ht_activity *rows = ht_must(ht_buffer_extend(out, count * sizeof *rows));
    bool ok = ht_store_table(stored->chunks.source, chunk, &ht_activity_schema,
                             &trace->store->strings, rows);
    if (!ok)
        ht_store_damaged(trace, part);
    for (ht_activity *row = rows; ok && row < rows + count; row++) {
        row->end_ns = HT_MAX(row->end_ns, row->start_ns);
        row->flags &= HT_ACTIVITY_TRACED | HT_ACTIVITY_COUNTED;
        if (row->kind == HT_ACTIVITY_KERNEL && stored->merged_shapes.count)
            row->size_or_shape = ht_store_shape_id(trace, part, row->size_or_shape);
        if (row->kind > HT_ACTIVITY_RANGE ||
            (stored->is_narrowed && !ht_store_is_selected(trace, part, row)))
            continue;
        if (row != &rows[kept++])
            rows[kept - 1] = *row;
    }
    out->size -= (count - kept) * sizeof *rows;
    return kept;
}

// An enclosing range comes before what it holds.
static int compare_activities(const void *left, const void *right) {
    const ht_activity *a = left, *b = right;
    int order = compare(a->start_ns, b->start_ns);
    order = order ? order : compare(b->end_ns, a->end_ns);
    return order ? order : compare(a->depth, b->depth);
}

void ht_activities_sort(ht_activity *activities, size_t count) {
    if (count)
        qsort(activities, count, sizeof *activities, compare_activities);
}

ht_activity *ht_trace_excerpt(ht_trace *trace, const ht_part *part, uint64_t start_ns,
                              uint64_t end_ns, size_t *count) {
    const ht_stored_part *stored = ht_stored_part_of(trace, part);
    ht_buffer all = {0};
    ht_must(ht_buffer_extend(&all, 0));
    *count = 0;
    pthread_mutex_lock(&trace->store->lock);
    for (size_t i = 0; i < stored->extent_count; i++) {
        if (stored->extents[i].end_ns < start_ns || stored->extents[i].start_ns > end_ns)
            continue;
        size_t past =
            *count + ht_store_read_activities(trace, part, stored->extents[i].chunk, &all);
        ht_activity *rows = (ht_activity *)all.data;
        for (size_t row = *count; row < past; row++)
            if (rows[row].end_ns >= start_ns && rows[row].start_ns <= end_ns)
                rows[(*count)++] = rows[row];
        all.size = *count * sizeof *rows;
    }
    pthread_mutex_unlock(&trace->store->lock);
    ht_activities_sort((ht_activity *)all.data, *count);
    return (ht_activity *)all.data;
}

bool ht_trace_activities(ht_trace *trace, const ht_part *part, const ht_activity **activities,
                         size_t *count, ht_error *error) {
    (void)error; // damage is left out and noted, as on opening
    ht_stored_part *stored = ht_stored_part_of(trace, part);
    if (!stored->activities)
        stored->activities = ht_trace_excerpt(trace, part, 0, UINT64_MAX, &stored->activity_count);
    *activities = stored->activities;
    *count = stored->activity_count;
    return true;
}
