// Reads a part's shapes, and the periods in which the tracer stalled or the timeline was on.
#include "format/read/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

enum {
    LONGEST_MERGE_CHAIN = 64,
};

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_shapes(const void *left, const void *right) {
    return compare(((const ht_shape *)left)->id, ((const ht_shape *)right)->id);
}

const ht_shape *ht_part_shape(const ht_part *part, uint64_t id) {
    return part->shape_count ? bsearch(&(ht_shape){.id = id}, part->shapes, part->shape_count,
                                       sizeof(ht_shape), compare_shapes)
                             : NULL;
}

uint64_t ht_store_shape_id(const ht_trace *trace, const ht_part *part, uint64_t id) {
    const ht_map *merged = &trace->store->parts[part - trace->parts].merged_shapes;
    const ht_map_value *into;
    for (int i = 0; i < LONGEST_MERGE_CHAIN && id && (into = ht_map_get(merged, id)); i++)
        id = into->number;
    return id;
}

static bool check_shape(ht_shape *shape) {
    for (int axis = 0; axis < 3; axis++) {
        shape->grid[axis] = HT_MAX(shape->grid[axis], 1);
        shape->block[axis] = HT_MAX(shape->block[axis], 1);
        shape->cluster[axis] = HT_MAX(shape->cluster[axis], 1);
    }
    for (uint32_t i = 0; i < shape->tensor_count; i++)
        ht_tensor_read_map(&shape->tensors[i]);
    return shape->id;
}

static bool read_shapes(ht_trace *trace, ht_part *part, ht_cursor in, uint32_t count,
                        ht_map *places) {
    ht_arena *arena = &trace->store->arena;
    for (uint32_t i = 0; i < count; i++) {
        ht_shape shape;
        if (!ht_record_decode(&ht_shape_schema, &in, arena, &shape) || !check_shape(&shape))
            return false;
        if (!ht_map_get(places, shape.id)) {
            ht_map_set(places, shape.id, part->shape_count);
            HT_PUSH(arena, part->shapes, part->shape_count);
        }
        part->shapes[ht_map_get(places, shape.id)->number] = shape;
    }
    return true;
}

static void drop_merged(ht_trace *trace, ht_part *part) {
    size_t kept = 0;
    for (const ht_shape *shape = part->shapes; kept < part->shape_count;)
        if (shape->same_as) {
            ht_map_set(&trace->store->parts[part - trace->parts].merged_shapes, shape->id,
                       shape->same_as);
            part->shape_count--;
            shape++;
        } else {
            part->shapes[kept++] = *shape++;
        }
    if (kept)
        qsort(part->shapes, kept, sizeof *part->shapes, compare_shapes);
}

static uint64_t hash_on(uint64_t hash, const void *bytes, size_t size) {
    uint64_t both[] = {hash, ht_hash(bytes, size)};
    return ht_hash(both, sizeof both);
}

static uint64_t describe(const ht_shape *shape) {
    const char *configuration = shape->origin.configuration ? shape->origin.configuration : "";
    uint64_t hash = hash_on(shape->flags & HT_SHAPE_MIXED, shape->name, strlen(shape->name));
    if (shape->flags & HT_SHAPE_MIXED)
        return hash;
    hash = hash_on(hash + shape->dynamic_shared_bytes, configuration, strlen(configuration));
    hash = hash_on(hash + shape->registers, shape->block, sizeof shape->block);
    if (shape->flags & HT_SHAPE_VARIES)
        return hash;
    hash = hash_on(hash, shape->grid, sizeof shape->grid);
    for (const ht_tensor *at = shape->tensors; at < shape->tensors + shape->tensor_count; at++)
        hash = at->is_map ? hash_on(hash, at->extents, at->rank * sizeof *at->extents) : hash;
    for (uint32_t i = 0; i < shape->integer_count; i++)
        hash = hash_on(hash, &shape->integers[i].value, sizeof shape->integers[i].value);
    return hash;
}

// Shapes that one process told apart stay apart, however alike their records are.
static void identify(ht_part *part) {
    ht_map seen = {0};
    for (size_t i = 0; i < part->shape_count; i++) {
        ht_shape *shape = &part->shapes[i];
        uint64_t description = describe(shape) | 1,
                 place = description + 2 * (uint64_t)shape->device;
        const ht_map_value *found = ht_map_get(&seen, place);
        uint64_t before = found ? found->number : 0;
        ht_map_set(&seen, place, before + 1);
        shape->identity = description + 2 * before;
    }
    ht_map_clear(&seen);
}

static bool read_periods(ht_trace *trace, ht_part *part, const ht_source *source,
                         const ht_chunk *chunk) {
    ht_arena *arena = &trace->store->arena;
    ht_period *rows = ht_must(calloc(chunk->header.count + 1, sizeof *rows));
    bool ok = ht_store_table(source, chunk, &ht_period_schema, &trace->store->strings, rows);
    for (const ht_period *row = rows; ok && row < rows + chunk->header.count; row++)
        if (row->end_ns > row->start_ns && row->kind == HT_PERIOD_STALL)
            *HT_PUSH(arena, part->stalls, part->stall_count) = *row;
        else if (row->end_ns > row->start_ns && row->kind == HT_PERIOD_WINDOW)
            *HT_PUSH(arena, part->windows, part->window_count) = *row;
    free(rows);
    return ok;
}

static int compare_periods(const void *left, const void *right) {
    return compare(((const ht_period *)left)->start_ns, ((const ht_period *)right)->start_ns);
}

// Sorts them, and joins those that touch. Returns how many are left.
static size_t join_periods(ht_period *periods, size_t count) {
    if (!count)
        return 0;
    qsort(periods, count, sizeof *periods, compare_periods);
    ht_period *last = periods;
    for (const ht_period *next = periods + 1; next < periods + count; next++)
        if (next->start_ns <= last->end_ns)
            last->end_ns = HT_MAX(last->end_ns, next->end_ns);
        else
            *++last = *next;
    return (size_t)(last - periods) + 1;
}

void ht_store_read_shapes(ht_trace *trace, ht_part *part, ht_chunk_range chunks) {
    ht_buffer payload = {0};
    ht_map places = {0};
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++) {
        bool ok = true;
        if (chunk->header.type == HT_CHUNK_SHAPES)
            ok = ht_source_payload(chunks.source, chunk, &payload) &&
                 read_shapes(trace, part, ht_cursor_over(payload.data, payload.size),
                             chunk->header.count, &places);
        else if (chunk->header.type == HT_CHUNK_PERIODS)
            ok = read_periods(trace, part, chunks.source, chunk);
        if (!ok)
            ht_store_damaged(trace, part);
    }
    ht_map_clear(&places);
    ht_buffer_free(&payload);
    drop_merged(trace, part);
    identify(part);
    part->stall_count = join_periods(part->stalls, part->stall_count);
    part->window_count = join_periods(part->windows, part->window_count);
}
