// The one pass over a part's timeline that opening makes. What it keeps does not grow with the
// number of launches, so a timeline need never be in memory whole.
#include "format/read/store.h"

#include <stdlib.h>

enum {
    MOST_SUMS = 1 << 16, // after which a kernel's further shapes go to its shape 0
};

static uint64_t mix(uint64_t key, uint64_t more) {
    key = (key ^ more) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 29;
}

// The names are pooled, so the address stands for the text.
static uint64_t key_of(const ht_activity *activity, uint64_t shape) {
    uint64_t place = (uint64_t)activity->device << 8 | activity->kind;
    return mix(mix(mix(0, (uintptr_t)activity->name), shape), place) | 1;
}

static uint64_t shape_of(const ht_activity *activity) {
    return activity->kind == HT_ACTIVITY_KERNEL ? activity->size_or_shape : 0;
}

const ht_activity_sum *ht_trace_sum_of(const ht_trace *trace, const ht_part *part,
                                       const ht_activity *activity) {
    const ht_map *places = &ht_stored_part_of(trace, part)->sum_places;
    const ht_map_value *place = ht_map_get(places, key_of(activity, shape_of(activity)));
    place = place ? place : ht_map_get(places, key_of(activity, 0));
    return place ? &part->sums[place->number] : NULL;
}

static size_t add_to_sum(ht_trace *trace, ht_part *part, const ht_activity *activity) {
    ht_map *places = &ht_stored_part_of(trace, part)->sum_places;
    uint64_t shape = shape_of(activity);
    const ht_map_value *found = ht_map_get(places, key_of(activity, shape));
    if (!found && part->sum_count >= MOST_SUMS)
        found = ht_map_get(places, key_of(activity, shape = 0));
    size_t place = found ? found->number : part->sum_count;
    if (!found) {
        ht_map_set(places, key_of(activity, shape), place);
        *HT_PUSH(&trace->store->arena, part->sums, part->sum_count) =
            (ht_activity_sum){.kind = activity->kind,
                              .name = activity->name,
                              .shape = shape,
                              .device = activity->device};
    }
    ht_activity_sum *sum = (ht_activity_sum *)ht_must(part->sums) + place;
    sum->calls++;
    sum->ns += (double)(activity->end_ns - activity->start_ns);
    if (activity->kind != HT_ACTIVITY_KERNEL)
        sum->bytes += (double)activity->size_or_shape;
    return place;
}

// `places` has the batches of this chunk.
static void add_to_batch(ht_trace *trace, ht_part *part, const ht_activity *activity,
                         ht_map *places) {
    ht_activity_kind kind = ht_activity_is_work(activity) ? HT_ACTIVITY_KERNEL : activity->kind;
    uint64_t key = mix(mix(kind + 1, activity->device), (uint64_t)activity->stream << 8) | 1;
    const ht_map_value *found = ht_map_get(places, key);
    size_t place = found ? found->number : part->batch_count;
    if (!found) {
        ht_map_set(places, key, place);
        *HT_PUSH(&trace->store->arena, part->batches, part->batch_count) = (ht_activity_batch){
            kind, activity->device, activity->stream, .start_ns = activity->start_ns};
    }
    ht_activity_batch *batch = (ht_activity_batch *)ht_must(part->batches) + place;
    batch->count++;
    batch->start_ns = HT_MIN(batch->start_ns, activity->start_ns);
    batch->end_ns = HT_MAX(batch->end_ns, activity->end_ns);
    batch->busy_ns += activity->end_ns - activity->start_ns;
}

static int by_start(const void *left, const void *right) {
    const ht_activity_batch *a = left, *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

void ht_store_index_activities(ht_trace *trace, ht_part *part, ht_launch_timer *timer) {
    ht_stored_part *stored = ht_stored_part_of(trace, part);
    ht_map_clear(&stored->sum_places);
    part->sums = NULL;
    part->batches = NULL;
    part->sum_count = part->batch_count = part->activity_count = 0;
    stored->extents = NULL;
    stored->extent_count = 0;

    ht_buffer rows = {0};
    for (const ht_chunk *chunk = stored->chunks.begin; chunk < stored->chunks.end; chunk++) {
        if (chunk->header.type != HT_CHUNK_ACTIVITIES)
            continue;
        rows.size = 0;
        size_t count = ht_store_read_activities(trace, part, chunk, &rows);
        ht_chunk_extent extent = {chunk, UINT64_MAX, 0};
        ht_map batch_places = {0};
        for (size_t i = 0; i < count; i++) {
            const ht_activity *activity = (const ht_activity *)rows.data + i;
            extent.start_ns = HT_MIN(extent.start_ns, activity->start_ns);
            extent.end_ns = HT_MAX(extent.end_ns, activity->end_ns);
            add_to_batch(trace, part, activity, &batch_places);
            if (!ht_activity_is_work(activity))
                continue;
            size_t sum = add_to_sum(trace, part, activity);
            if (timer && activity->kind == HT_ACTIVITY_KERNEL)
                ht_launch_timer_see(timer, activity, sum);
        }
        ht_map_clear(&batch_places);
        part->activity_count += count;
        if (count)
            *HT_PUSH(&trace->store->arena, stored->extents, stored->extent_count) = extent;
    }
    ht_buffer_free(&rows);
    if (part->batch_count)
        qsort(part->batches, part->batch_count, sizeof *part->batches, by_start);
}
