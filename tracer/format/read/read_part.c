// Reads what opening a trace needs of one process's part.
#include "format/read/store.h"

#include <stdlib.h>
#include <string.h>

typedef struct numbered_kernel {
    uint32_t number;
    const ht_kernel *kernel;
} numbered_kernel;

typedef struct part_reader {
    ht_trace *trace;
    ht_part *part;
    ht_chunk_range chunks;
    ht_arena *arena; // the trace's
    ht_arena scratch;
    ht_buffer payload;
    numbered_kernel *kernels; // ascending
    size_t kernel_count;
    ht_metric *metrics; // ascending by correlation, once all are read
    size_t metric_count;
} part_reader;

static ht_cursor read_payload(part_reader *reader, const ht_chunk *chunk) {
    if (!ht_source_payload(reader->chunks.source, chunk, &reader->payload))
        return (ht_cursor){.failed = true};
    return ht_cursor_over(reader->payload.data, reader->payload.size);
}

static bool read_record(part_reader *reader, const ht_chunk *chunk, const ht_schema *schema,
                        void *record) {
    ht_cursor in = read_payload(reader, chunk);
    return ht_record_decode(schema, &in, reader->arena, record);
}

static bool read_process(part_reader *reader, const ht_chunk *chunk) {
    ht_process process;
    if (!read_record(reader, chunk, &ht_process_schema, &process))
        return false;
    process.timeline = HT_MIN(process.timeline, HT_TIMELINE_OFF);
    reader->part->process = process;
    return true;
}

static bool read_device(part_reader *reader, const ht_chunk *chunk) {
    ht_device device;
    if (!read_record(reader, chunk, &ht_device_schema, &device))
        return false;
    *HT_PUSH(reader->arena, reader->part->devices, reader->part->device_count) = device;
    return true;
}

static bool read_note(part_reader *reader, const ht_chunk *chunk) {
    ht_note note;
    if (!read_record(reader, chunk, &ht_note_schema, &note))
        return false;
    if (note.kind > HT_NOTE_GAP || (note.kind == HT_NOTE_UNTRACED && !note.subject))
        note.kind = HT_NOTE_GAP;
    *HT_PUSH(reader->arena, reader->part->notes, reader->part->note_count) = note;
    return true;
}

static bool read_kernel(part_reader *reader, const ht_chunk *chunk) {
    uint32_t number = chunk->header.key;
    ht_kernel *kernel = HT_NEW(reader->arena, ht_kernel, 1);
    ht_cursor in = read_payload(reader, chunk);
    if (!ht_kernel_decode(&in, reader->arena, kernel) ||
        (reader->kernel_count && number <= reader->kernels[reader->kernel_count - 1].number))
        return false;
    *HT_PUSH(&reader->scratch, reader->kernels, reader->kernel_count) =
        (numbered_kernel){number, kernel};
    return true;
}

static bool read_metrics(part_reader *reader, const ht_chunk *chunk) {
    ht_metric *rows = ht_must(calloc(chunk->header.count + 1, sizeof *rows));
    bool ok = ht_store_table(reader->chunks.source, chunk, &ht_metric_schema,
                             &reader->trace->store->strings, rows);
    for (uint32_t i = 0; ok && i < chunk->header.count; i++)
        *HT_PUSH(&reader->scratch, reader->metrics, reader->metric_count) = rows[i];
    free(rows);
    return ok;
}

static bool read_chunk(part_reader *reader, const ht_chunk *chunk) {
    switch (chunk->header.type) {
    case HT_CHUNK_PROCESS: return read_process(reader, chunk);
    case HT_CHUNK_DEVICE: return read_device(reader, chunk);
    case HT_CHUNK_NOTE: return read_note(reader, chunk);
    case HT_CHUNK_KERNEL: return read_kernel(reader, chunk);
    case HT_CHUNK_METRICS: return read_metrics(reader, chunk);
    default: return true;
    }
}

static int compare_metrics(const void *left, const void *right) {
    const ht_metric *a = *(const ht_metric *const *)left, *b = *(const ht_metric *const *)right;
    if (a->correlation != b->correlation)
        return a->correlation < b->correlation ? -1 : 1;
    return (a > b) - (a < b);
}

// Groups the metrics by launch, each group in the order written.
static void sort_metrics(part_reader *reader) {
    size_t count = reader->metric_count;
    const ht_metric **order = HT_NEW(&reader->scratch, const ht_metric *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &reader->metrics[i];
    qsort(order, count, sizeof *order, compare_metrics);
    reader->metrics = HT_NEW(reader->arena, ht_metric, count);
    for (size_t i = 0; i < count; i++)
        reader->metrics[i] = *order[i];
}

// How many metrics have a correlation below, or with `inclusive` up to, this one.
static size_t metrics_before(const part_reader *reader, uint64_t correlation, bool inclusive) {
    size_t low = 0, high = reader->metric_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t found = reader->metrics[middle].correlation;
        if (found < correlation || (inclusive && found == correlation))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int compare_kernels(const void *left, const void *right) {
    const numbered_kernel *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static bool link_launch(const part_reader *reader, ht_traced_launch *launch) {
    const ht_part *part = launch->part = reader->part;
    for (size_t i = 0; i < part->device_count && !launch->device; i++)
        if (part->devices[i].ordinal == launch->launch.device)
            launch->device = &part->devices[i];
    numbered_kernel wanted = {.number = launch->launch.kernel};
    const numbered_kernel *found = reader->kernel_count
                                       ? bsearch(&wanted, reader->kernels, reader->kernel_count,
                                                 sizeof wanted, compare_kernels)
                                       : NULL;
    launch->kernel = found ? found->kernel : NULL;
    size_t first = metrics_before(reader, launch->launch.correlation, false);
    launch->metrics = reader->metrics + first;
    launch->metric_count = metrics_before(reader, launch->launch.correlation, true) - first;
    return launch->device && launch->kernel;
}

static void link_metrics(const part_reader *reader, ht_shape *shape) {
    size_t first = metrics_before(reader, shape->counted, false);
    shape->metrics = reader->metrics + first;
    shape->metric_count = shape->counted ? metrics_before(reader, shape->counted, true) - first : 0;
}

static bool fits(uint32_t dimensions[3], uint64_t limit) {
    uint64_t product = 1;
    for (int i = 0; i < 3; i++) {
        dimensions[i] = HT_MAX(dimensions[i], 1);
        product *= dimensions[i];
        if (product > limit)
            return false;
    }
    return true;
}

static bool check_geometry(ht_launch *launch, const ht_device *device) {
    if (!launch->available_sms || launch->available_sms > device->sm_count)
        launch->available_sms = device->sm_count;
    launch->detail = launch->detail < HT_DETAIL_COUNT ? launch->detail : HT_DETAIL_FULL;
    return device->sm_count && device->sm_count <= HT_LIMIT_SMS && fits(launch->grid, UINT32_MAX) &&
           fits(launch->block, HT_LIMIT_CTA_THREADS) &&
           fits(launch->cluster, HT_LIMIT_CLUSTER_CTAS);
}

// The totals are trusted only if the chunk headers add up to them.
static void read_totals(part_reader *reader, ht_chunk_range chunks, ht_traced_launch *launch) {
    ht_launch_totals totals = {0};
    uint64_t warps = 0, events = 0;
    bool ended = false;
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++) {
        if (chunk->header.key != chunks.begin->header.key)
            continue;
        if (chunk->header.type == HT_CHUNK_WARPS)
            warps += chunk->header.count;
        else if (chunk->header.type == HT_CHUNK_EVENTS)
            events += chunk->header.count;
        else if (chunk->header.type == HT_CHUNK_LAUNCH_END)
            ended = read_record(reader, chunk, &ht_launch_totals_schema, &totals);
    }
    launch->complete = ended && totals.warps == warps && totals.events == events;
    launch->warp_count = warps;
    launch->event_count = events;
    launch->records = totals.records;
    launch->lost_records = totals.lost_records;
}

static bool read_launch(part_reader *reader, const ht_chunk *chunk, ht_buffer *launches,
                        ht_buffer *stored_launches) {
    ht_traced_launch launch = {0};
    if (!read_record(reader, chunk, &ht_launch_schema, &launch.launch) ||
        !link_launch(reader, &launch) || !check_geometry(&launch.launch, launch.device))
        return false;
    for (uint32_t i = 0; i < launch.launch.tensor_count; i++)
        ht_tensor_read_map(&launch.launch.tensors[i]);
    launch.launch.shape = ht_store_shape_id(reader->trace, reader->part, launch.launch.shape);
    launch.shape = ht_part_shape(reader->part, launch.launch.shape);
    if (launch.shape && !launch.launch.origin.python_count) {
        const char *nvtx = launch.launch.origin.nvtx;
        launch.launch.origin = launch.shape->origin;
        launch.launch.origin.nvtx = nvtx;
    }
    ht_stored_launch stored = {.chunks = {reader->chunks.source, chunk, chunk + 1}};
    while (stored.chunks.end < reader->chunks.end &&
           stored.chunks.end->header.type != HT_CHUNK_LAUNCH)
        stored.chunks.end++;
    read_totals(reader, stored.chunks, &launch);
    memcpy(ht_must(ht_buffer_extend(launches, sizeof launch)), &launch, sizeof launch);
    memcpy(ht_must(ht_buffer_extend(stored_launches, sizeof stored)), &stored, sizeof stored);
    return true;
}

void ht_store_read_part(ht_trace *trace, ht_part *part, ht_chunk_range chunks, ht_buffer *launches,
                        ht_buffer *stored_launches) {
    *part = (ht_part){.process = {.rank = -1, .host = "", .command = "", .tool_version = ""},
                      .complete = true};
    part_reader reader = {
        .trace = trace, .part = part, .chunks = chunks, .arena = &trace->store->arena};
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++)
        if (!read_chunk(&reader, chunk))
            ht_store_damaged(trace, part);
    sort_metrics(&reader);
    ht_store_read_shapes(trace, part, chunks);
    for (size_t i = 0; i < part->shape_count; i++)
        link_metrics(&reader, &part->shapes[i]);
    ht_must(ht_buffer_extend(launches, 0));
    size_t before = launches->size;
    for (const ht_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++)
        if (chunk->header.type == HT_CHUNK_LAUNCH &&
            !read_launch(&reader, chunk, launches, stored_launches))
            ht_store_damaged(trace, part);
    ht_launch_timer *timer =
        ht_launch_timer_start(part, (ht_traced_launch *)(launches->data + before),
                              (launches->size - before) / sizeof(ht_traced_launch));
    ht_store_index_activities(trace, part, timer);
    ht_launch_timer_finish(timer);
    ht_buffer_free(&reader.payload);
    ht_arena_free(&reader.scratch);
}
