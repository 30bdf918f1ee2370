// Usage: bench-format FILE MILLIONS. Times the reader on a synthetic trace of that many events and
// a million activities. Or: bench-format FILE, for the size of a recording.
#include "sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum {
    CTAS = 132,
    WARPS = 12,
    LAUNCHES = 10,
    BATCH = 10000,
};

static void lap(const char *what) {
    static clock_t last;
    clock_t now = clock();
    if (what)
        printf("%-28s %8.1f ms of CPU\n", what, (double)(now - last) * 1e3 / CLOCKS_PER_SEC);
    last = now;
}

static void write_trace(const char *path, double millions) {
    ht_writer *writer = sample_open(path, 1);
    for (uint64_t i = 0; i < LAUNCHES; i++)
        sample_write_launch(
            writer,
            sample_launch(i, CTAS, WARPS, (uint32_t)(millions * 1e6 / (LAUNCHES * CTAS * WARPS))));
    lap("generate and write events");
    static ht_activity batch[BATCH];
    for (uint64_t i = 0; i < 1000000; i++) {
        batch[i % BATCH] = (ht_activity){.name = i % 4 ? "other" : sample_kernel.name,
                                         .start_ns = i * 9000 + i * i % 997,
                                         .end_ns = i * 9000 + 5000 + i * i % 503,
                                         .correlation = i,
                                         .size_or_shape = 1 + i % 4};
        if (i % BATCH == BATCH - 1)
            ht_writer_activities(writer, batch, BATCH);
    }
    sample_close(writer);
    lap("write activities");
}

static void read_by_cta(ht_trace *trace, const ht_traced_launch *launch) {
    const ht_warp *warps = ht_trace_warps(trace, launch, NULL);
    for (size_t first = 0, end = 0; first < launch->warp_count; first = end) {
        size_t count = 1;
        for (; end < launch->warp_count && warps[end].cta == warps[first].cta; end++)
            count += warps[end].event_count;
        ht_event *events = ht_must(malloc(count * sizeof *events));
        if (!ht_trace_events(trace, launch, first, end - first, events, NULL))
            abort();
        free(events);
    }
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    lap(NULL);
    if (argc > 2)
        write_trace(argv[1], strtod(argv[2], NULL));
    ht_trace *trace = sample_read(argv[1]);
    lap("open");
    uint64_t events = 0, records = 0;
    for (size_t i = 0; i < trace->launch_count; i++) {
        read_by_cta(trace, &trace->launches[i]);
        events += trace->launches[i].event_count;
        records += trace->launches[i].records - trace->launches[i].lost_records;
    }
    lap("read every event");
    struct stat status;
    if (stat(argv[1], &status) == 0)
        printf("%llu events in %lld bytes: %.2f an event, %.2f a record\n",
               (unsigned long long)events, (long long)status.st_size,
               (double)status.st_size / (double)events, (double)status.st_size / (double)records);
    ht_trace_close(trace);
    return 0;
}
