#include "format/read/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

enum {
    MOST_OPEN_FILES = 8,
};

static void list_parts(ht_trace *trace, const ht_source *source) {
    ht_trace_store *store = trace->store;
    trace->version = HT_MAX(trace->version, source->version);
    if (source->skipped)
        ht_store_note_damage(
            trace, ht_arena_printf(&store->arena, "%s is damaged; %llu bytes were skipped",
                                   source->name, (unsigned long long)source->skipped));
    else if (source->cut)
        ht_store_note_damage(trace, ht_arena_printf(&store->arena,
                                                    "%s is cut short; what came later is missing",
                                                    source->name));
    for (size_t i = 0; i < source->chunk_count; i++) {
        const ht_chunk *chunk = &source->chunks[i];
        if (ht_source_starts_part(source, i))
            HT_PUSH(&store->arena, store->parts, trace->part_count)->chunks =
                (ht_chunk_range){source, chunk, chunk};
        store->parts[trace->part_count - 1].chunks.end++;
    }
}

typedef struct usage {
    uint64_t summary_bytes, launches;
    uint64_t metrics, activities, shapes, periods; // of this part
    uint64_t warps;                                // of this launch
} usage;

static void add_usage(usage *used, const ht_chunk_header *header) {
    switch (header->type) {
    case HT_CHUNK_LAUNCH:
        used->launches++;
        used->warps = 0;
        break;
    case HT_CHUNK_WARPS: used->warps += header->count; break;
    case HT_CHUNK_ACTIVITIES: used->activities += header->count; break;
    case HT_CHUNK_METRICS: used->metrics += header->count; break;
    case HT_CHUNK_SHAPES: used->shapes += header->count; break;
    case HT_CHUNK_PERIODS: used->periods += header->count; break;
    default: break;
    }
    if (header->type <= HT_CHUNK_PERIODS && header->type != HT_CHUNK_EVENTS &&
        header->type != HT_CHUNK_WARPS && header->type != HT_CHUNK_ACTIVITIES)
        used->summary_bytes += header->size;
}

static bool check_usage(const usage *used, const char *name, ht_error *error) {
    const struct {
        uint64_t used;
        int limit;
        const char *what;
    } limits[] = {
        {used->summary_bytes, HT_LIMIT_SUMMARY_BYTES, "bytes of kernels and notes"},
        {used->launches, HT_LIMIT_LAUNCHES, "traced launches"},
        {used->metrics, HT_LIMIT_METRICS, "counter values in a process"},
        {used->activities, HT_LIMIT_ACTIVITIES, "activities in a process"},
        {used->shapes, HT_LIMIT_SHAPES, "shapes in a process"},
        {used->periods, HT_LIMIT_PERIODS, "stalls and windows in a process"},
        {used->warps, HT_LIMIT_WARPS, "warps in a launch"},
    };
    for (size_t i = 0; i < HT_COUNT(limits); i++)
        if (limits[i].used > (uint64_t)limits[i].limit)
            return HT_FAIL(error, "%s is past the limit of %d %s; record less, or open fewer files",
                           name, limits[i].limit, limits[i].what);
    return true;
}

// From the chunk headers alone, before anything is unpacked.
static bool check_limits(const ht_trace *trace, ht_error *error) {
    usage used = {0};
    for (size_t i = 0; i < trace->part_count; i++) {
        ht_chunk_range chunks = trace->store->parts[i].chunks;
        used.metrics = used.activities = used.shapes = used.periods = used.warps = 0;
        for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++) {
            add_usage(&used, &chunk->header);
            if (!check_usage(&used, chunks.source->name, error))
                return false;
        }
    }
    return true;
}

static void check_part_end(ht_trace *trace, ht_part *part, ht_chunk_range chunks) {
    const ht_chunk_header *last = &chunks.end[-1].header;
    if (last->type != HT_CHUNK_PART_END) {
        part->complete = false;
        ht_store_note_damage(
            trace, ht_arena_printf(&trace->store->arena,
                                   "process %u ended without closing its part of the trace; "
                                   "its last launches may be missing",
                                   part->process.pid));
    } else if (last->first != (uint64_t)(chunks.end - chunks.begin - 1)) {
        ht_store_damaged(trace, part);
    }
}

static bool only_has_marks(const ht_traced_launch *launch) {
    uint32_t flags = HT_LAUNCH_MARKED | HT_LAUNCH_UNFINISHED | HT_LAUNCH_FAILED;
    return (launch->launch.flags & flags) == HT_LAUNCH_MARKED;
}

static int compare_launches(const void *left, const void *right) {
    const ht_traced_launch *a = left, *b = right;
    if (only_has_marks(a) != only_has_marks(b))
        return only_has_marks(a) - only_has_marks(b);
    uint64_t a_ns = a->start_ns ? a->start_ns : a->launch.host_ns;
    uint64_t b_ns = b->start_ns ? b->start_ns : b->launch.host_ns;
    return a_ns != b_ns ? (a_ns > b_ns) - (a_ns < b_ns) : (a->id > b->id) - (a->id < b->id);
}

static void number_launches(ht_trace *trace, ht_traced_launch *launches,
                            const ht_stored_launch *stored, size_t count) {
    ht_trace_store *store = trace->store;
    trace->launches = HT_NEW(&store->arena, ht_traced_launch, count);
    store->launches = HT_NEW(&store->arena, ht_stored_launch, count);
    store->launch_count = count;
    for (size_t i = 0; i < count; i++) {
        trace->launches[i] = launches[i];
        trace->launches[i].id = (uint32_t)i;
        trace->launch_count += !only_has_marks(&launches[i]);
    }
    qsort(trace->launches, count, sizeof *launches, compare_launches);
    for (size_t i = 0; i < count; i++) {
        store->launches[i] = stored[trace->launches[i].id];
        trace->launches[i].id = (uint32_t)i + 1;
        if (!trace->launches[i].complete)
            ht_store_recount(trace, &trace->launches[i]);
    }
}

static uint64_t shape_key(const ht_trace *trace, const ht_traced_launch *launch) {
    uint64_t both[] = {launch->launch.shape, launch->part - trace->parts};
    return ht_hash(both, sizeof both) | 1;
}

// A shape's last marked launch is the warm one.
static void link_marked(ht_trace *trace) {
    ht_map latest = {0};
    for (size_t i = trace->launch_count; i < trace->store->launch_count; i++)
        if (trace->launches[i].complete && trace->launches[i].launch.shape)
            ht_map_set(&latest, shape_key(trace, &trace->launches[i]), i);
    for (size_t i = 0; i < trace->launch_count; i++) {
        const ht_map_value *found = ht_map_get(&latest, shape_key(trace, &trace->launches[i]));
        trace->launches[i].marked = found ? &trace->launches[found->number] : NULL;
    }
    ht_map_clear(&latest);
}

static bool read_summaries(ht_trace *trace, ht_error *error) {
    ht_trace_store *store = trace->store;
    for (size_t i = 0; i < store->source_count; i++)
        list_parts(trace, &store->sources[i]);
    if (!check_limits(trace, error))
        return false;
    trace->parts = HT_NEW(&store->arena, ht_part, trace->part_count);
    ht_buffer launches = {0}, stored = {0};
    for (size_t i = 0; i < trace->part_count; i++) {
        ht_store_read_part(trace, &trace->parts[i], store->parts[i].chunks, &launches, &stored);
        check_part_end(trace, &trace->parts[i], store->parts[i].chunks);
    }
    number_launches(trace, (ht_traced_launch *)launches.data, (ht_stored_launch *)stored.data,
                    launches.size / sizeof(ht_traced_launch));
    link_marked(trace);
    ht_buffer_free(&launches);
    ht_buffer_free(&stored);
    return true;
}

static ht_trace *create(size_t source_count) {
    ht_arena arena = {0};
    ht_trace *trace = HT_NEW(&arena, ht_trace, 1);
    trace->complete = true;
    trace->store = HT_NEW(&arena, ht_trace_store, 1);
    trace->store->sources = HT_NEW(&arena, ht_source, source_count);
    trace->store->arena = arena;
    pthread_mutex_init(&trace->store->lock, NULL);
    return trace;
}

static ht_trace *finish_opening(ht_trace *trace, bool ok, ht_error *error) {
    if (ok && read_summaries(trace, error))
        return trace;
    ht_trace_close(trace);
    return NULL;
}

ht_trace *ht_trace_open(const char *const *paths, size_t count, ht_error *error) {
    ht_trace *trace = create(count);
    ht_trace_store *store = trace->store;
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        ok = ht_source_open(&store->sources[store->source_count++],
                            ht_must(ht_arena_strdup(&store->arena, paths[i])), error);
        if (i >= MOST_OPEN_FILES)
            ht_source_park(&store->sources[i]);
    }
    return finish_opening(trace, ok, error);
}

ht_trace *ht_trace_open_memory(const void *bytes, size_t size, ht_error *error) {
    ht_trace *trace = create(1);
    trace->store->source_count = 1;
    bool ok = ht_source_open_memory(trace->store->sources, bytes, size, error);
    return finish_opening(trace, ok, error);
}

void ht_trace_close(ht_trace *trace) {
    if (!trace)
        return;
    ht_trace_store *store = trace->store;
    for (size_t i = 0; i < store->launch_count; i++)
        ht_trace_release(trace, &trace->launches[i]);
    for (size_t i = 0; i < trace->part_count; i++) {
        free(store->parts[i].activities);
        ht_map_clear(&store->parts[i].merged_shapes);
        ht_map_clear(&store->parts[i].sum_places);
    }
    if (store->selection.kernel)
        regfree(&store->kernel_pattern);
    for (size_t i = 0; i < store->source_count; i++)
        ht_source_close(&store->sources[i]);
    ht_string_pool_free(&store->strings);
    pthread_mutex_destroy(&store->lock);
    ht_arena arena = store->arena;
    ht_arena_free(&arena);
}
