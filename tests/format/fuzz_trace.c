// A libFuzzer harness for the trace reader. Checksums would stop random bytes at the door, so the
// input is a list of edits to a synthetic trace's unpacked chunks, which are then packed again.
#include "sample.h"

#include "base/file.h"
#include "format/chunk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_CHUNKS = 32,
    MAX_EVENTS = 1 << 20,
};

typedef struct open_chunk {
    ht_chunk_header header;
    ht_buffer payload;
} open_chunk;

typedef struct edit {
    uint8_t chunk, action, value;
    uint8_t offset[2];
} edit;

static const ht_source *original(void) {
    static ht_source source;
    static char path[32];
    if (source.chunk_count)
        return &source;
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("original", 0));
    ht_writer *writer = sample_open(path, 1);
    ht_activity runs[] = {
        {.name = "k", .correlation = 1, .start_ns = 5, .end_ns = 9, .size_or_shape = 3},
        {.name = "k", .correlation = 7, .start_ns = 20, .end_ns = 25, .size_or_shape = 3},
    };
    ht_writer_activities(writer, runs, HT_COUNT(runs));
    ht_writer_metrics(writer, &(ht_metric){1, "m", 2}, 1);
    ht_writer_note(writer, &(ht_note){HT_NOTE_UNTRACED, "_Z1fv", "why"});
    sample_write_launch(writer, sample_launch(1, 2, 2, 9));
    sample_write_launch(writer, sample_launch(2, 2, 1, 520));
    sample_close(writer);
    if (!ht_source_open(&source, path, NULL))
        abort();
    return &source;
}

static void apply(const edit *change, open_chunk *chunks, size_t count) {
    open_chunk *chunk = &chunks[change->chunk % count];
    ht_buffer *payload = &chunk->payload;
    size_t offset = (size_t)(change->offset[0] | change->offset[1] << 8);
    size_t at = payload->size ? offset % payload->size : 0;
    if (change->action % 8 == 0) {
        ((uint8_t *)&chunk->header)[offset % sizeof chunk->header] = change->value;
    } else if (change->action % 8 == 1) {
        open_chunk other = chunks[offset % count];
        chunks[offset % count] = *chunk;
        *chunk = other;
    } else if (change->action % 8 == 2) {
        payload->size = at;
    } else if (change->action % 8 == 3) {
        ht_buffer_append(payload, "", 1);
        memmove(payload->data + at + 1, payload->data + at, payload->size - at - 1);
        payload->data[at] = change->value;
    } else if (payload->size) {
        payload->data[at] = change->value;
    }
}

static void read_launch(ht_trace *trace, const ht_traced_launch *launch) {
    ht_arena arena = {0};
    for (uint32_t i = 0; i < launch->kernel->site_count; i++)
        ht_site_source(launch->kernel, &launch->kernel->sites[i], &arena);
    const ht_warp *warps = ht_trace_warps(trace, launch, NULL);
    if (launch->event_count <= MAX_EVENTS) {
        ht_event *all = ht_must(malloc(launch->event_count * sizeof *all + 1));
        ht_trace_events(trace, launch, 0, launch->warp_count, all, NULL);
        for (size_t i = 0; i < launch->warp_count; i++)
            if (ht_trace_events(trace, launch, i, 1, all, NULL) && warps[i].event_count &&
                all->site >= launch->kernel->site_count)
                abort();
        free(all);
    }
    ht_arena_free(&arena);
}

static void read_everything(const void *bytes, size_t size) {
    ht_trace *trace = ht_trace_open_memory(bytes, size, NULL);
    if (!trace)
        return;
    ht_trace_verify(trace);
    for (size_t i = 0; i < trace->launch_count; i++)
        read_launch(trace, &trace->launches[i]);
    for (size_t i = 0; i < trace->part_count; i++) {
        const ht_activity *activities;
        size_t count;
        ht_trace_activities(trace, &trace->parts[i], &activities, &count, NULL);
    }
    ht_trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ht_source *source = original();
    size_t count = source->chunk_count;
    open_chunk chunks[MAX_CHUNKS] = {0};
    for (size_t i = 0; i < count; i++) {
        chunks[i].header = source->chunks[i].header;
        ht_source_payload(source, &source->chunks[i], &chunks[i].payload);
    }
    for (size_t i = 0; count && i < size / sizeof(edit); i++)
        apply((const edit *)data + i, chunks, count);

    int file = memfd_create("edited", 0);
    ht_sink sink;
    ht_sink_open(&sink, dup(file));
    for (size_t i = 0; i < count; i++) {
        ht_sink_chunk(&sink, chunks[i].header, &chunks[i].payload);
        ht_buffer_free(&chunks[i].payload);
    }
    ht_buffer bytes = {0};
    if (ht_sink_close(&sink) != 0 || lseek(file, 0, SEEK_SET) != 0 ||
        !ht_file_read_fd(file, &bytes))
        abort();
    close(file);
    read_everything(bytes.data, bytes.size - size % sizeof(edit)); // a remainder cuts the index
    read_everything(data, size);
    ht_buffer_free(&bytes);
    return 0;
}
