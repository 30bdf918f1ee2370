// ht-write-timeline FILE PID RANK MODE < SCRIPT
// Writes a synthetic trace with a timeline and no traced launch. timelines.py makes the scripts. A
// line is a command and its fields, parted by tabs.
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/text.h"
#include "format/write/writer.h"

enum {
    MOST_FIELDS = 16,
    BATCH = 5000, // about what one of CUPTI's buffers holds
};

typedef struct script {
    ht_writer *writer;
    ht_arena arena;
    ht_buffer pending; // activities
    const char *fields[MOST_FIELDS];
} script;

static uint64_t number(const script *self, int field) {
    return strtoull(self->fields[field], NULL, 10);
}

static const char *text(script *self, int field) {
    return *self->fields[field] ? ht_must(ht_arena_strdup(&self->arena, self->fields[field]))
                                : NULL;
}

static void write_shape(script *self) {
    ht_python_frame frames[] = {
        {"/venv/site-packages/torch/layers.py", "forward", 7, false},
        {"/venv/site-packages/zoo/net.py", "forward", (uint32_t)number(self, 12), false},
        {"/home/model.py", "step", (uint32_t)number(self, 9), true}};
    if (!frames[1].line)
        frames[1] = frames[2];
    ht_shape shape = {.id = number(self, 1),
                      .name = text(self, 2),
                      .flags = (uint32_t)number(self, 3),
                      .grid = {(uint32_t)number(self, 4), 1, 1},
                      .block = {256, 1, 1},
                      .ctas_per_sm = 4,
                      .library = text(self, 5),
                      .launches = number(self, 6),
                      .dropped = number(self, 7),
                      .not_traced = text(self, 8),
                      .origin = {"step 3/mlp", frames,
                                 frames[2].line ? 2 + (number(self, 12) > 0) : 0, text(self, 10)},
                      .counted = number(self, 11)};
    ht_writer_shapes(self->writer, &shape, 1);
}

// Writes the pending activities so many times, each time later, and with their lengths a little
// off.
static void write_pending(script *self, uint64_t times, uint64_t period_ns, uint64_t launches) {
    const ht_activity *pending = (const ht_activity *)self->pending.data;
    ht_activity *batch = HT_NEW(&self->arena, ht_activity, BATCH);
    size_t count = 0;
    uint64_t random = 1;
    for (uint64_t time = 0; pending && time < times; time++) {
        for (size_t i = 0; i < self->pending.size / sizeof *pending; i++) {
            ht_activity *next = &batch[count++];
            *next = pending[i];
            random = random * 6364136223846793005U + 1442695040888963407U;
            next->start_ns += time * period_ns + (time ? random >> 58 : 0);
            next->end_ns += time * period_ns - (time ? random >> 40 & 63 : 0);
            next->correlation += time * launches;
            next->size_or_shape += next->kind == HT_ACTIVITY_RANGE ? time * launches : 0;
            if (count == BATCH)
                ht_writer_activities(self->writer, batch, count);
            count %= BATCH;
        }
    }
    ht_writer_activities(self->writer, batch, count);
    self->pending.size = 0;
}

static void run(script *self) {
    const char *command = self->fields[0];
    if (!strcmp(command, "shape")) {
        write_shape(self);
    } else if (!strcmp(command, "metric")) {
        ht_metric metric = {number(self, 1), text(self, 2), (double)number(self, 3)};
        ht_writer_metrics(self->writer, &metric, 1);
    } else if (!strcmp(command, "period")) {
        ht_period period = {(ht_period_kind)number(self, 1), number(self, 2), number(self, 3)};
        ht_writer_periods(self->writer, &period, 1);
    } else if (!strcmp(command, "repeat")) {
        write_pending(self, number(self, 1), number(self, 2), number(self, 3));
    } else {
        ht_activity activity = {.kind = (ht_activity_kind)number(self, 1),
                                .name = text(self, 2),
                                .start_ns = number(self, 3),
                                .end_ns = number(self, 4),
                                .correlation = number(self, 5),
                                .stream = (uint32_t)number(self, 6),
                                .size_or_shape = number(self, 7),
                                .depth = (uint32_t)number(self, 8)};
        ht_buffer_append(&self->pending, &activity, sizeof activity);
    }
}

int main(int argc, char **argv) {
    ht_error error = {"usage: ht-write-timeline FILE PID RANK MODE < SCRIPT"};
    script self = {0};
    if (argc == 5) {
        ht_process process = {.pid = (uint32_t)strtol(argv[2], NULL, 10),
                              .rank = (int32_t)strtol(argv[3], NULL, 10),
                              .host = "synthetic",
                              .command = "a synthetic timeline",
                              .tool_version = "",
                              .timeline = (ht_timeline_mode)strtol(argv[4], NULL, 10)};
        self.writer = ht_writer_open(argv[1], &process, &error);
    }
    if (!self.writer) {
        ht_say("%s", error.message);
        return 1;
    }
    // Its DRAM's peak is 3,200 bytes a nanosecond.
    ht_writer_device(self.writer, &(ht_device){.name = "Synthetic",
                                               .uuid = "",
                                               .sm_count = 132,
                                               .clock_khz = 1000000,
                                               .memory_clock_khz = 2500000,
                                               .memory_bus_bits = 5120,
                                               .warps_per_sm = 64});
    for (char line[1024]; fgets(line, sizeof line, stdin); run(&self)) {
        char *rest = line;
        for (int i = 0; i < MOST_FIELDS; i++)
            self.fields[i] = rest ? strsep(&rest, "\t\n") : "";
    }
    write_pending(&self, 1, 0, 0);
    ht_buffer_free(&self.pending);
    ht_arena_free(&self.arena);
    return !ht_writer_close(self.writer, NULL);
}
