// Walks the trace for a format: the program, and then each launch's summary and its SMs.
#include "render/export/export.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "command/values.h"
#include "format/limits.h"
#include "render/export/rows.h"
#include "timeline/views.h"

enum {
    STAGE_SAMPLES = 512,
    MOST_PEERS = 3,
};

#define SMALLEST_FINDING_PCT 0.05 // anything less would print as 0.0%

typedef struct exporter {
    ht_export_sink sink;
    const ht_export_options *options;
    bool wanted_sms[HT_LIMIT_SMS];
    uint64_t origin_ns;
    ht_error *error;
} exporter;

typedef struct launch_export {
    ht_export_sink *sink;
    const ht_analysis *analysis;
    int64_t offset_ns;
    const char **sources; // by site
    ht_arena arena;
} launch_export;

#define TEXT(launch, ...)                                                                          \
    ht_text_printable(ht_must(ht_arena_printf(&(launch)->arena, __VA_ARGS__)), &(launch)->arena)

static int64_t ns_at(const launch_export *launch, double cycles) {
    double rate = launch->analysis->cycles_per_ns;
    return launch->offset_ns + llround(rate > 0 ? cycles / rate : cycles);
}

// Spreads the values evenly over the launch, and ends on zero.
static void export_counter(launch_export *launch, const ht_export_group *group, const char *name,
                           const double *values, size_t count) {
    ht_export_sink *sink = launch->sink;
    if (!sink->format->sample)
        return;
    ht_export_track track = {.group = group, .name = name, .kind = "counter", .is_counter = true};
    ht_sink_track(sink, &track);
    for (size_t i = 0; i <= count; i++) {
        double cycles = (double)launch->analysis->span * (double)i / (double)count;
        if (i == 0 || i == count || values[i] != values[i - 1])
            sink->format->sample(sink, &track, ns_at(launch, cycles), i < count ? values[i] : 0);
    }
}

static void export_use(launch_export *launch, const ht_export_group *group, unsigned use) {
    const ht_analysis *analysis = launch->analysis;
    double percents[HT_MAP_BINS] = {0}, total = 0;
    for (size_t bin = 0; bin < HT_MAP_BINS; bin++) {
        for (uint32_t i = 0; i < analysis->sm_count; i++)
            percents[bin] += analysis->sms[i].map[bin].share[use];
        percents[bin] = round(percents[bin] / HT_MAX(analysis->sm_count, 1U) / 255 * 1000) / 10;
        total += percents[bin];
    }
    if (total > 0)
        export_counter(launch, group,
                       TEXT(launch, "%% of SMs: %s", ht_paint_styles[ht_paint_of_use(use)].label),
                       percents, HT_MAP_BINS);
}

static void export_stages_in_flight(launch_export *launch, const ht_export_group *group,
                                    const ht_timeline *timeline) {
    double stages[STAGE_SAMPLES] = {0};
    float *shares = NULL;
    for (const ht_row *row = timeline->rows; row < timeline->rows + timeline->row_count; row++) {
        if (row->kind != HT_ROW_STAGE || row->sm != group->sm)
            continue;
        shares = shares ? shares : ht_must(calloc(STAGE_SAMPLES * HT_PAINT_COUNT, sizeof *shares));
        ht_bars_sample(&row->bars, 0, (double)timeline->end, STAGE_SAMPLES, shares);
        for (size_t i = 0; i < STAGE_SAMPLES * (size_t)row->bars.paint_count; i++) {
            ht_paint paint = row->bars.paints[i % row->bars.paint_count];
            if (paint != HT_PAINT_EMPTY && paint != HT_PAINT_MISSING)
                stages[i / row->bars.paint_count] += shares[i];
        }
    }
    for (size_t i = 0; i < STAGE_SAMPLES; i++)
        stages[i] = round(stages[i] * 100) / 100;
    if (shares)
        export_counter(launch, group, "Stages known to be occupied", stages, STAGE_SAMPLES);
    free(shares);
}

// A track that holds just this slice, between the two times in cycles.
static void export_lone_slice(launch_export *launch, ht_export_track track, ht_export_slice slice) {
    slice.begin = ns_at(launch, (double)slice.begin_cycle);
    slice.end = ns_at(launch, (double)slice.end_cycle);
    slice.has_cycles = true;
    slice.launch = slice.step = slice.barrier = HT_NONE;
    ht_sink_track(launch->sink, &track);
    launch->sink->format->slice(launch->sink, &track, &slice);
}

static void export_finding(launch_export *launch, const ht_export_group *group,
                           const ht_finding *finding) {
    if (finding->lost_pct < SMALLEST_FINDING_PCT ||
        !ht_analysis_sm(launch->analysis, finding->worst.sm))
        return;
    const char *label = ht_use_label(finding->cause);
    export_lone_slice(
        launch,
        (ht_export_track){.group = group,
                          .name = TEXT(launch, "%.1f%% lost: %s", finding->lost_pct, label),
                          .kind = "finding"},
        (ht_export_slice){.name = TEXT(launch, "worst %s, on SM %u", label, finding->worst.sm),
                          .state = ht_use_name(finding->cause),
                          .certainty = "inferred",
                          .source = finding->source ? TEXT(launch, "%s", finding->source) : NULL,
                          .note = finding->evidence ? TEXT(launch, "%s", finding->evidence) : NULL,
                          .begin_cycle = finding->worst.begin,
                          .end_cycle = finding->worst.end});
}

static void export_summary(launch_export *launch) {
    const ht_analysis *analysis = launch->analysis;
    const ht_traced_launch *traced = analysis->launch;
    ht_export_group group = {.name = TEXT(launch, "Launch %u (%s)", traced->id, analysis->name),
                             .launch = traced->id,
                             .sm = HT_NONE};
    ht_sink_group(launch->sink, &group);
    export_lone_slice(launch,
                      (ht_export_track){.group = &group, .name = "Kernel", .kind = "launch"},
                      (ht_export_slice){.name = TEXT(launch, "%s", analysis->name),
                                        .state = ht_paint_styles[HT_PAINT_TRACED_KERNEL].key,
                                        .certainty = "measured",
                                        .note = TEXT(launch, "%s", analysis->headline),
                                        .end_cycle = analysis->span});
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        export_finding(launch, &group, &analysis->findings[i]);
    for (unsigned use = 0; use < HT_USE_COUNT; use++)
        export_use(launch, &group, use);
    for (size_t i = 0; i < traced->metric_count; i++)
        if (isfinite(traced->metrics[i].value))
            export_counter(launch, &group,
                           TEXT(launch, "%s, whole launch", traced->metrics[i].name),
                           &traced->metrics[i].value, 1);
}

// Exports those of the timeline's SMs that are still `pending`.
static void export_cluster(launch_export *launch, const ht_timeline *timeline, bool *pending) {
    const ht_export_group *groups[HT_LIMIT_SMS] = {0};
    uint32_t id = launch->analysis->launch->id;
    for (const ht_row *row = timeline->rows; row < timeline->rows + timeline->row_count; row++) {
        if (!pending[row->sm])
            continue;
        pending[row->sm] = false;
        ht_export_group *group = HT_NEW(&launch->arena, ht_export_group, 1);
        *group =
            (ht_export_group){0, TEXT(launch, "Launch %u (SM %03u)", id, row->sm), id, row->sm};
        ht_sink_group(launch->sink, group);
        export_stages_in_flight(launch, group, timeline);
        groups[row->sm] = group;
    }
    ht_export_timeline(launch->sink,
                       &(ht_export_rows){timeline, launch->offset_ns, launch->sources, groups});
}

// An SM goes out together with its cluster peers, so that the arrows between them survive.
static bool export_sms(exporter *export, launch_export *launch) {
    const ht_analysis *analysis = launch->analysis;
    const ht_kernel *kernel = analysis->launch->kernel;
    launch->sources = HT_NEW(&launch->arena, const char *, kernel->site_count + 1);
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const char *source = ht_site_source(kernel, &kernel->sites[i], &launch->arena);
        launch->sources[i] = source ? ht_text_printable(source, &launch->arena) : NULL;
    }
    bool pending[HT_LIMIT_SMS];
    memcpy(pending, export->wanted_sms, sizeof pending);
    ht_sm_layout layout = {.warps = export->options->warps, .links = true, .peers = MOST_PEERS};
    for (uint32_t sm = 0; sm < HT_LIMIT_SMS; sm++) {
        if (!pending[sm] || !ht_analysis_sm(analysis, sm))
            continue;
        ht_timeline *timeline = ht_timeline_of_sm(analysis, sm, layout, export->error);
        if (!timeline)
            return false;
        export_cluster(launch, timeline, pending);
        ht_timeline_free(timeline);
    }
    return true;
}

static bool export_launch(exporter *export, ht_trace *trace, const ht_traced_launch *traced) {
    ht_analysis *analysis = ht_analyse(trace, traced, export->error);
    if (!analysis)
        return false;
    launch_export launch = {.sink = &export->sink, .analysis = analysis};
    if (!export->options->only && analysis->origin_ns > export->origin_ns)
        launch.offset_ns = (int64_t)(analysis->origin_ns - export->origin_ns);
    export_summary(&launch);
    bool exported = export_sms(export, &launch);
    ht_arena_free(&launch.arena);
    ht_analysis_free(analysis);
    ht_trace_release(trace, traced);
    return exported;
}

static bool export_all(exporter *export, ht_trace *trace) {
    ht_timeline *program = ht_timeline_of_program(trace, NULL, &export->origin_ns);
    if (!export->origin_ns && trace->launch_count)
        export->origin_ns = trace->launches[0].launch.host_ns;
    ht_export_timeline(&export->sink, &(ht_export_rows){.timeline = program});
    ht_timeline_free(program);
    // A full disk or a closed pipe ends the work; the caller reports it.
    for (size_t i = 0; i < trace->launch_count && !ferror(export->sink.out); i++)
        if (!export_launch(export, trace, &trace->launches[i]))
            return false;
    return true;
}

static bool parse_sms(const char *list, bool *wanted, ht_error *error) {
    memset(wanted, !list, HT_LIMIT_SMS);
    return !list || ht_value_set(list, wanted, HT_LIMIT_SMS) ||
           HT_FAIL(error, "--sms %s: give SM ids below %d and ranges, such as 0,8-15", list,
                   HT_LIMIT_SMS);
}

static bool read_options(exporter *export, const ht_export_options *options, ht_error *error) {
    const ht_export_format *formats[] = {&ht_export_perfetto, &ht_export_chrome, &ht_export_csv};
    *export = (exporter){.options = options, .error = error};
    for (size_t i = 0; i < HT_COUNT(formats); i++)
        if (options->format && !strcmp(options->format, formats[i]->name))
            export->sink.format = formats[i];
    if (!export->sink.format)
        return HT_FAIL(error, "export needs --format perfetto, chrome or csv");
    return parse_sms(options->sms, export->wanted_sms, error);
}

bool ht_export_check(const ht_export_options *options, ht_error *error) {
    exporter export;
    return read_options(&export, options, error);
}

bool ht_export_write(FILE *out, ht_trace *trace, const ht_export_options *options,
                     ht_error *error) {
    exporter export;
    if (!read_options(&export, options, error))
        return false;
    ht_export_sink *sink = &export.sink;
    sink->out = out;
    if (sink->format->begin)
        sink->format->begin(sink);
    bool exported =
        options->only ? export_launch(&export, trace, options->only) : export_all(&export, trace);
    if (sink->format->end)
        sink->format->end(sink);
    return exported;
}
