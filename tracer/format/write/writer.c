#include "format/write/writer.h"

#include "format/chunk.h"
#include "format/events.h"
#include "format/limits.h"
#include "format/schemas.h"
#include "format/table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
    // A chunk closes at the first CTA boundary past either of these. Small chunks keep the reading
    // of one SM's CTAs cheap, and lose little to a cut.
    CHUNK_EVENTS = 8192,
    CHUNK_WARPS = 4096,
    CHUNK_SHAPES = 128, // packed together, since their names and stacks repeat
};

struct ht_writer {
    ht_sink sink;
    ht_buffer payload;
    uint32_t kernel_count, launch_count;
    // The open launch.
    ht_launch_totals totals;
    uint64_t events_written;
    uint32_t cta;
    ht_event_encoder events;
    ht_buffer warps; // ht_stored_warps whose events are not all written yet
    char path[];
};

static void write_payload(ht_writer *writer, ht_chunk_header header) {
    ht_sink_chunk(&writer->sink, header, &writer->payload);
    writer->payload.size = 0;
}

static void write_record(ht_writer *writer, ht_chunk_type type, uint32_t key,
                         const ht_schema *schema, const void *record) {
    ht_record_encode(schema, record, &writer->payload);
    write_payload(writer, (ht_chunk_header){.type = type, .key = key});
}

static void write_table(ht_writer *writer, ht_chunk_type type, uint32_t key,
                        const ht_schema *schema, const void *rows, size_t count) {
    size_t batch = HT_LIMIT_CHUNK_ITEMS;
    for (size_t done = 0; done < count && !writer->sink.cause;) {
        batch = HT_MIN(batch, count - done);
        writer->payload.size = 0;
        ht_table_encode(schema, (const char *)rows + done * schema->size, batch, &writer->payload);
        if (writer->payload.size > HT_LIMIT_CHUNK_BYTES && batch > 1) {
            batch /= 2;
            continue;
        }
        write_payload(writer,
                      (ht_chunk_header){.type = type, .key = key, .count = (uint32_t)batch});
        done += batch;
    }
}

ht_writer *ht_writer_open(const char *path, const ht_process *process, ht_error *error) {
    size_t path_size = strlen(path) + 1;
    ht_writer *writer = calloc(1, sizeof *writer + path_size);
    int fd = writer ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    if (fd < 0) {
        ht_error_set(error, "cannot write %s: %s", path, strerror(errno));
        free(writer);
        return NULL;
    }
    memcpy(writer->path, path, path_size);
    ht_sink_open(&writer->sink, fd);
    writer->sink.file = ht_kept_file_adopt(fd, writer->path);
    write_record(writer, HT_CHUNK_PROCESS, 0, &ht_process_schema, process);
    if (!writer->sink.cause)
        return writer;
    ht_writer_close(writer, error);
    return NULL;
}

void ht_writer_device(ht_writer *writer, const ht_device *device) {
    write_record(writer, HT_CHUNK_DEVICE, 0, &ht_device_schema, device);
}

uint32_t ht_writer_kernel(ht_writer *writer, const ht_kernel *kernel) {
    ht_kernel_encode(kernel, &writer->payload);
    write_payload(writer, (ht_chunk_header){.type = HT_CHUNK_KERNEL, .key = writer->kernel_count});
    return writer->kernel_count++;
}

void ht_writer_activities(ht_writer *writer, const ht_activity *activities, size_t count) {
    write_table(writer, HT_CHUNK_ACTIVITIES, 0, &ht_activity_schema, activities, count);
}

void ht_writer_metrics(ht_writer *writer, const ht_metric *metrics, size_t count) {
    write_table(writer, HT_CHUNK_METRICS, 0, &ht_metric_schema, metrics, count);
}

void ht_writer_note(ht_writer *writer, const ht_note *note) {
    write_record(writer, HT_CHUNK_NOTE, 0, &ht_note_schema, note);
}

void ht_writer_shapes(ht_writer *writer, const ht_shape *shapes, size_t count) {
    for (size_t done = 0; done < count; done += CHUNK_SHAPES) {
        uint32_t batch = (uint32_t)HT_MIN(count - done, CHUNK_SHAPES);
        for (uint32_t i = 0; i < batch; i++)
            ht_record_encode(&ht_shape_schema, &shapes[done + i], &writer->payload);
        write_payload(writer, (ht_chunk_header){.type = HT_CHUNK_SHAPES, .count = batch});
    }
}

void ht_writer_periods(ht_writer *writer, const ht_period *periods, size_t count) {
    write_table(writer, HT_CHUNK_PERIODS, 0, &ht_period_schema, periods, count);
}

void ht_writer_launch_begin(ht_writer *writer, const ht_launch *launch) {
    writer->totals = (ht_launch_totals){0};
    writer->events_written = 0;
    write_record(writer, HT_CHUNK_LAUNCH, ++writer->launch_count, &ht_launch_schema, launch);
}

// Warps follow their events, so that every warp before a cut is whole.
static void flush_launch(ht_writer *writer) {
    ht_chunk_header header = {.type = HT_CHUNK_EVENTS,
                              .key = writer->launch_count,
                              .first = writer->events_written,
                              .count = writer->events.count};
    if (header.count) {
        ht_events_flush(&writer->events, &writer->payload);
        write_payload(writer, header);
        writer->events_written += header.count;
    }
    if (writer->warps.failed && !writer->sink.cause)
        writer->sink.cause = ENOMEM;
    write_table(writer, HT_CHUNK_WARPS, writer->launch_count, &ht_stored_warp_schema,
                writer->warps.data, writer->warps.size / sizeof(ht_stored_warp));
    writer->warps.size = 0;
}

void ht_writer_warp(ht_writer *writer, const ht_warp *warp, const ht_event *events) {
    ht_stored_warp stored = {.warp = *warp, .first_event = writer->totals.events};
    ht_launch_totals_add(&writer->totals, warp);
    // A warp past the limit is only counted, which marks the launch as incomplete.
    if (writer->sink.cause || writer->totals.warps > HT_LIMIT_WARPS)
        return;
    bool full =
        writer->events.count >= CHUNK_EVENTS || writer->warps.size >= CHUNK_WARPS * sizeof stored;
    if (full && warp->cta != writer->cta)
        flush_launch(writer);
    writer->cta = warp->cta;
    for (uint32_t done = 0; done < warp->event_count;) {
        if (writer->events.count == HT_LIMIT_CHUNK_ITEMS)
            flush_launch(writer);
        uint32_t room = HT_LIMIT_CHUNK_ITEMS - writer->events.count;
        uint32_t count = HT_MIN(room, warp->event_count - done);
        ht_events_add(&writer->events, events + done, count);
        done += count;
    }
    ht_buffer_append(&writer->warps, &stored, sizeof stored);
}

void ht_writer_launch_end(ht_writer *writer) {
    flush_launch(writer);
    write_record(writer, HT_CHUNK_LAUNCH_END, writer->launch_count, &ht_launch_totals_schema,
                 &writer->totals);
}

bool ht_writer_close(ht_writer *writer, ht_error *error) {
    ht_chunk_header end = {.type = HT_CHUNK_PART_END,
                           .first = writer->sink.chunks.size / sizeof(ht_chunk)};
    ht_sink_chunk(&writer->sink, end, NULL);
    int cause = ht_sink_close(&writer->sink);
    if (cause)
        ht_error_set(error, "cannot write %s: %s", writer->path, strerror(cause));
    ht_events_free(&writer->events);
    ht_buffer_free(&writer->warps);
    ht_buffer_free(&writer->payload);
    free(writer);
    return !cause;
}
