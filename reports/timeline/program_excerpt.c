#include "timeline/program_excerpt.h"

#include <stdlib.h>

#include "base/bytes.h"

enum {
    NEAR_ACTIVITIES = HT_MOST_READ_ACTIVITIES / 4, // in all the parts together
};

static ht_period near_step(const ht_part *part, const ht_gpu_use *use, uint64_t room) {
    uint64_t before = part->activity_count * 3 / 4;
    if (use && use->typical.end_ns) {
        before = 0;
        for (size_t i = 0;
             i < part->batch_count && part->batches[i].start_ns < use->typical.start_ns; i++)
            before += part->batches[i].count;
    }
    uint64_t first = before - HT_MIN(before, room / 2);
    ht_period near = {.start_ns = ht_time_after_activities(part, first),
                      .end_ns = ht_time_after_activities(part, first + room)};
    if (use && use->typical.end_ns) {
        near.start_ns = HT_MIN(near.start_ns, use->typical.start_ns);
        near.end_ns = HT_MAX(near.end_ns, use->typical.end_ns);
    }
    return near;
}

// The part of a batch that lies between two times.
static void add_merged(ht_buffer *out, const ht_activity_batch *batch, uint64_t start,
                       uint64_t end) {
    start = HT_MAX(start, batch->start_ns);
    end = HT_MIN(end, batch->end_ns);
    if (start >= end || batch->kind == HT_ACTIVITY_RANGE)
        return;
    double busy = HT_MIN((double)batch->busy_ns / (double)(batch->end_ns - batch->start_ns), 1.0);
    ht_activity merged = {batch->kind,
                          HT_ACTIVITY_MERGED,
                          .start_ns = start,
                          .end_ns =
                              start + (uint64_t)(busy * (double)((end - start) % (1ULL << 62))),
                          .device = batch->device,
                          .stream = batch->stream};
    ht_buffer_append(out, &merged, sizeof merged);
}

static void add_traced(ht_buffer *out, const ht_traced_launch *launch) {
    ht_activity traced = {HT_ACTIVITY_KERNEL,
                          HT_ACTIVITY_TRACED,
                          launch->kernel->name,
                          .start_ns = launch->start_ns,
                          .end_ns = launch->start_ns + launch->duration_ns,
                          .correlation = launch->launch.correlation,
                          .graph_node = launch->launch.graph_node,
                          .device = launch->launch.device,
                          .stream = launch->launch.stream};
    ht_buffer_append(out, &traced, sizeof traced);
}

ht_activity *ht_program_excerpt(ht_trace *trace, const ht_part *part, const ht_summary *summary,
                                size_t *count, bool *is_merged) {
    if (!summary || part->activity_count <= HT_MOST_READ_ACTIVITIES / trace->part_count)
        return ht_trace_excerpt(trace, part, 0, UINT64_MAX, count);
    *is_merged = true;
    ht_period near = near_step(part, summary->gpu, NEAR_ACTIVITIES / trace->part_count);
    ht_activity *exact = ht_trace_excerpt(trace, part, near.start_ns, near.end_ns, count);
    ht_buffer all = {0};
    ht_must(ht_buffer_extend(&all, 0));
    ht_buffer_append(&all, exact, *count * sizeof *exact);
    free(exact);
    for (size_t i = 0; i < part->batch_count; i++) {
        add_merged(&all, &part->batches[i], 0, near.start_ns);
        add_merged(&all, &part->batches[i], near.end_ns, UINT64_MAX);
    }
    for (const ht_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++)
        if (launch->part == part && launch->start_ns &&
            (launch->start_ns + launch->duration_ns < near.start_ns ||
             launch->start_ns > near.end_ns))
            add_traced(&all, launch);
    *count = all.size / sizeof *exact;
    return ht_must(all.failed ? NULL : all.data);
}
