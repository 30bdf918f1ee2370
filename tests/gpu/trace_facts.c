// Prints what a trace holds, with no analysis, as JSON for the GPU tests and the benchmark.
//
//     trace-facts TRACE [--summary | --events]
#include "base/json.h"
#include "format/read/reader.h"

#include <stdlib.h>
#include <string.h>

typedef enum depth {
    SUMMARY,
    COUNTS,
    EVENTS
} depth;

typedef struct site_total {
    uint64_t count, cycles, remote;
    uint64_t leader_count; // in the first warps of warpgroups
    uint64_t math_cycles;  // of the outline's spans that it names
} site_total;

typedef struct tally {
    site_total *sites;
    uint64_t uncounted_spans; // of an outline
    uint64_t disordered; // events that overlap the one before, or lie outside their warp's life
} tally;

static void fail(const ht_error *error) {
    fprintf(stderr, "trace-facts: %s\n", error->message);
    exit(1);
}

static void count_events(const ht_traced_launch *launch, const ht_warp *warp,
                         const ht_event *events, tally *totals) {
    const uint32_t rank = warp->cta % HT_MAX(launch->launch.cluster[0], 1U); // for 1-D clusters
    uint64_t now = warp->entry_clock;
    for (const ht_event *event = events; event < events + warp->event_count; event++) {
        site_total *site = &totals->sites[event->site];
        site->count++;
        site->leader_count += warp->warp % 4 == 0;
        site->cycles += event->end - event->begin;
        site->remote += launch->kernel->sites[event->site].kind == HT_SITE_MBARRIER_ARRIVE &&
                        HT_BARRIER_RANK(event->operand) != rank;
        if (event->flags & HT_EVENT_MATH_SPAN) {
            site->math_cycles += event->value;
            totals->uncounted_spans += !(event->flags & HT_EVENT_HAS_VALUE);
        }
        totals->disordered += event->begin < now || event->end < event->begin ||
                              ((warp->flags & HT_WARP_EXITED) && event->end > warp->exit_clock);
        now = event->end;
    }
}

static void print_events(ht_json *json, const ht_warp *warp, const ht_event *events) {
    ht_json_array(json, "events");
    for (const ht_event *event = events; event < events + warp->event_count; event++) {
        ht_json_array(json, NULL);
        ht_json_uint(json, NULL, event->site);
        ht_json_uint(json, NULL, event->begin);
        ht_json_uint(json, NULL, event->end);
        ht_json_uint(json, NULL, event->operand);
        ht_json_uint(json, NULL, event->flags);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void print_warp(ht_json *json, const ht_warp *warp) {
    ht_json_uint(json, "cta", warp->cta);
    ht_json_uint(json, "warp", warp->warp);
    ht_json_uint(json, "sm", warp->sm);
    ht_json_uint(json, "flags", warp->flags);
    ht_json_uint(json, "event_count", warp->event_count);
    ht_json_uint(json, "records", warp->records);
    ht_json_uint(json, "lost_records", warp->lost_records);
    ht_json_uint(json, "entry_clock", warp->entry_clock);
    ht_json_uint(json, "exit_clock", warp->exit_clock);
    ht_json_uint(json, "entry_timer", warp->entry_timer);
    ht_json_uint(json, "exit_timer", warp->exit_timer);
}

static void print_warps(ht_json *json, ht_trace *trace, const ht_traced_launch *launch,
                        const ht_warp *warps, depth wanted, tally *totals) {
    ht_error error;
    ht_json_array(json, "warps");
    for (size_t i = 0; i < launch->warp_count; i++) {
        ht_event *events = ht_must(calloc(warps[i].event_count + 1, sizeof *events));
        if (!ht_trace_events(trace, launch, i, 1, events, &error))
            fail(&error);
        count_events(launch, &warps[i], events, totals);
        ht_json_object(json, NULL);
        print_warp(json, &warps[i]);
        if (wanted == EVENTS)
            print_events(json, &warps[i], events);
        ht_json_end(json);
        free(events);
    }
    ht_json_end(json);
}

static void print_sites(ht_json *json, const ht_kernel *kernel, const tally *totals,
                        ht_arena *arena) {
    ht_json_array(json, "sites");
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        ht_json_object(json, NULL);
        ht_json_uint(json, "offset", site->offset);
        ht_json_string(json, "kind", ht_site_kind_name(site->kind));
        ht_json_string(json, "source", ht_site_source(kernel, site, arena));
        ht_json_bool(json, "probed", site->flags & HT_SITE_PROBED);
        ht_json_uint(json, "flops", site->flops);
        ht_json_uint(json, "tensor_cycles", site->tensor_cycles);
        ht_json_uint(json, "count", totals->sites[i].count);
        ht_json_uint(json, "leader_count", totals->sites[i].leader_count);
        ht_json_uint(json, "cycles", totals->sites[i].cycles);
        ht_json_uint(json, "math_cycles", totals->sites[i].math_cycles);
        ht_json_uint(json, "remote", totals->sites[i].remote);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void print_span(ht_json *json, const ht_warp *warps, size_t count) {
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t i = 0; i < count; i++) {
        if (warps[i].flags & HT_WARP_EXITED) {
            first = HT_MIN(first, warps[i].entry_timer);
            last = HT_MAX(last, warps[i].exit_timer);
        }
    }
    ht_json_uint(json, "span_ns", last > first ? last - first : 0);
}

static void print_launch(ht_json *json, ht_trace *trace, const ht_traced_launch *launch,
                         depth wanted) {
    const uint32_t *grid = launch->launch.grid, *block = launch->launch.block;
    ht_error error;
    const ht_warp *warps = ht_trace_warps(trace, launch, &error);
    if (warps == NULL)
        fail(&error);
    ht_json_object(json, NULL);
    ht_json_string(json, "kernel", launch->kernel->name);
    ht_json_string(json, "device", launch->device->name);
    ht_json_uint(json, "sms", launch->launch.available_sms);
    ht_json_uint(json, "correlation", launch->launch.correlation);
    ht_json_uint(json, "ordinal", launch->launch.ordinal);
    ht_json_string(json, "detail", ht_detail_name(launch->launch.detail));
    ht_json_bool(json, "complete", launch->complete);
    ht_json_uint(json, "ctas", (uint64_t)grid[0] * grid[1] * grid[2]);
    ht_json_uint(json, "threads", (uint64_t)block[0] * block[1] * block[2]);
    ht_json_uint(json, "spill_instructions", launch->kernel->spill_instructions);
    ht_json_uint(json, "event_count", launch->event_count);
    ht_json_uint(json, "lost_records", launch->lost_records);
    ht_json_uint(json, "duration_ns", launch->duration_ns);
    ht_json_uint(json, "untraced_ns", launch->untraced_median_ns);
    print_span(json, warps, launch->warp_count);
    ht_json_object(json, "metrics");
    for (size_t i = 0; i < launch->metric_count; i++)
        ht_json_number(json, launch->metrics[i].name, launch->metrics[i].value);
    ht_json_end(json);
    if (wanted != SUMMARY) {
        ht_arena arena = {0};
        tally totals = {.sites = HT_NEW(&arena, site_total, launch->kernel->site_count + 1)};
        print_warps(json, trace, launch, warps, wanted, &totals);
        print_sites(json, launch->kernel, &totals, &arena);
        ht_json_uint(json, "disordered", totals.disordered);
        ht_json_uint(json, "uncounted_spans", totals.uncounted_spans);
        ht_arena_free(&arena);
    }
    ht_json_end(json);
}

static void print_kernel_times(ht_json *json, ht_trace *trace, const ht_part *part) {
    const ht_activity *activities;
    size_t count;
    ht_error error;
    if (!ht_trace_activities(trace, part, &activities, &count, &error))
        fail(&error);
    for (size_t i = 0; i < count; i++) {
        if (activities[i].kind != HT_ACTIVITY_KERNEL)
            continue;
        ht_json_object(json, NULL);
        ht_json_string(json, "kernel", activities[i].name);
        ht_json_bool(json, "traced", activities[i].flags & HT_ACTIVITY_TRACED);
        ht_json_uint(json, "duration_ns", activities[i].end_ns - activities[i].start_ns);
        ht_json_end(json);
    }
}

static void print_notes(ht_json *json, const ht_part *part) {
    for (size_t i = 0; i < part->note_count; i++) {
        ht_json_object(json, NULL);
        ht_json_bool(json, "refusal", part->notes[i].kind == HT_NOTE_UNTRACED);
        ht_json_string(json, "subject", part->notes[i].subject);
        ht_json_string(json, "text", part->notes[i].text);
        ht_json_end(json);
    }
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: trace-facts TRACE [--summary | --events]\n", stderr);
        return 2;
    }
    const depth wanted = argc < 3 ? COUNTS : strcmp(argv[2], "--events") == 0 ? EVENTS : SUMMARY;
    ht_error error;
    ht_trace *trace = ht_trace_open((const char *const *)argv + 1, 1, &error);
    if (trace == NULL)
        fail(&error);
    ht_json json = {.out = stdout, .line_depth = 4};
    ht_json_object(&json, NULL);
    ht_json_bool(&json, "complete", trace->complete);
    ht_json_array(&json, "launches");
    for (size_t i = 0; i < trace->launch_count; i++)
        print_launch(&json, trace, &trace->launches[i], wanted);
    ht_json_end(&json);
    ht_json_array(&json, "kernel_times");
    for (size_t i = 0; i < trace->part_count; i++)
        print_kernel_times(&json, trace, &trace->parts[i]);
    ht_json_end(&json);
    ht_json_array(&json, "notes");
    for (size_t i = 0; i < trace->part_count; i++)
        print_notes(&json, &trace->parts[i]);
    ht_json_end(&json);
    ht_json_end(&json);
    ht_trace_close(trace);
    return ferror(stdout) != 0;
}
