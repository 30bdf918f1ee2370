// A launch's findings, figures, histograms and source lines, as the page's JSON.
#include <math.h>

#include "base/numbers.h"
#include "diagnose/counters.h"
#include "render/html/launch.h"
#include "timeline/units.h"
#include "timeline/views.h"

enum {
    TAB_WIDTH = 4
};

#define TEXT(arena, ...) ((const char *)ht_must(ht_arena_printf(arena, __VA_ARGS__)))

static void put_worst(ht_json *json, const ht_analysis *analysis, ht_instance worst) {
    if (!ht_analysis_sm(analysis, worst.sm)) {
        ht_json_null(json, "worst");
        return;
    }
    double begin, end;
    ht_frame_instance(analysis, worst, &begin, &end);
    ht_json_object(json, "worst");
    ht_json_uint(json, "sm", worst.sm);
    ht_json_int(json, "begin", worst.begin);
    ht_json_int(json, "end", worst.end);
    ht_json_array(json, "frame");
    ht_json_rounded(json, NULL, begin, 0);
    ht_json_rounded(json, NULL, end, 0);
    ht_json_end(json);
    ht_json_end(json);
}

static void put_findings(ht_json *json, const ht_analysis *analysis) {
    ht_json_array(json, "findings");
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        const ht_finding *finding = &analysis->findings[i];
        ht_json_object(json, NULL);
        ht_json_uint(json, "paint", ht_paint_of_use(finding->cause));
        ht_json_number(json, "lost_pct", finding->lost_pct);
        ht_json_number(json, "speedup", finding->predicted_speedup);
        ht_json_bool(json, "alarm", finding->alarm);
        ht_json_bool(json, "within_noise", finding->within_noise);
        ht_put_index(json, "site", finding->site);
        ht_put_text(json, "source", finding->source);
        ht_put_text(json, "evidence", finding->evidence);
        ht_put_text(json, "fix", finding->fix);
        put_worst(json, analysis, finding->worst);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_fact(ht_json *json, const char *label, double value, const char *unit,
                     const char *note) {
    if (!(value > 0))
        return;
    ht_json_object(json, NULL);
    ht_json_string(json, "label", label);
    ht_json_number(json, "value", value);
    ht_json_string(json, "unit", unit);
    ht_json_string(json, "note", note);
    ht_json_end(json);
}

static const char *ideal_note(ht_arena *arena, double ideal) {
    return ideal > 0 ? TEXT(arena, "median; ideal %s", ht_format_count(ideal).text) : "median";
}

static void put_facts(ht_json *json, const ht_analysis *analysis, ht_arena *arena) {
    const ht_occupancy *occupancy = &analysis->occupancy;
    const ht_kernel *kernel = analysis->launch->kernel;
    ht_json_array(json, "facts");
    put_fact(json, "Throughput", analysis->tflops, "TFLOP/s", NULL);
    put_fact(json, "SM clock", analysis->cycles_per_ns, "GHz", "measured");
    put_fact(json, "Step", ht_histogram_quantile(&analysis->step_cycles, 0.5), "cycles",
             ideal_note(arena, analysis->ideal_step_cycles));
    put_fact(json, "Tile", ht_histogram_quantile(&analysis->tile_cycles, 0.5), "cycles",
             ideal_note(arena, analysis->ideal_tile_cycles));
    put_fact(json, "Tiles", (double)analysis->tiles, "",
             analysis->steps_per_tile > 0
                 ? TEXT(arena, "of %.0f steps each", analysis->steps_per_tile)
                 : NULL);
    put_fact(json, "SMs used", occupancy->sms_used, TEXT(arena, "of %u", analysis->sm_count), NULL);
    put_fact(json, "On an SM", occupancy->resident_ctas,
             TEXT(arena, "CTA%s, %u warps", ht_plural(occupancy->resident_ctas),
                  occupancy->resident_warps),
             occupancy->limited_by ? TEXT(arena, "limited by %s", occupancy->limited_by) : NULL);
    put_fact(json, "Shared memory", occupancy->shared_bytes / 1024.0, "KiB a CTA", NULL);
    put_fact(json, "Registers", kernel->registers, "a thread",
             kernel->spill_instructions
                 ? TEXT(arena, "%u spill instructions", kernel->spill_instructions)
                 : NULL);
    put_fact(json, "Events", (double)analysis->launch->event_count, "", NULL);
    ht_json_end(json);
}

static void put_counters(ht_json *json, const ht_analysis *analysis, ht_arena *arena) {
    ht_counters counters = ht_counters_read(analysis, arena);
    ht_json_array(json, "counters");
    for (size_t i = 0; i < counters.reading_count; i++) {
        ht_json_array(json, NULL);
        ht_put_text(json, NULL, counters.readings[i].label);
        ht_put_text(json, NULL, counters.readings[i].text);
        ht_json_end(json);
    }
    ht_json_end(json);
    const char *note = counters.launch ? NULL : counters.unavailable;
    if (counters.launch && counters.launch != analysis->launch)
        note = TEXT(arena, "counted on launch %u, of the same kernel", counters.launch->id);
    ht_put_text(json, "counters_note", note);
}

static void put_roles(ht_json *json, const ht_analysis *analysis) {
    ht_json_array(json, "roles");
    for (uint32_t i = 0; i < analysis->role_count; i++) {
        double cycles[HT_PAINT_COUNT] = {0};
        for (ht_state state = 0; state < HT_STATE_COUNT; state++)
            cycles[ht_paint_of_state(state)] += analysis->roles[i].state_cycles[state];
        ht_json_object(json, NULL);
        ht_json_string(json, "label", analysis->roles[i].label);
        ht_json_array(json, "cycles");
        for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++)
            ht_put_share(json, paint, cycles[paint]);
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static const char *ring_name(const ht_analysis *analysis, uint32_t ring, ht_arena *arena) {
    return analysis->ring_count == 1 ? "Ring" : TEXT(arena, "Ring %u", ring);
}

static void put_rings(ht_json *json, const ht_analysis *analysis, ht_arena *arena) {
    ht_json_array(json, "rings");
    for (uint32_t i = 0; i < analysis->ring_count; i++) {
        const ht_ring *ring = &analysis->rings[i];
        bool measured = ring->latency.count >= ring->latency_bound.count;
        ht_json_object(json, NULL);
        ht_json_string(json, "label", ring_name(analysis, i, arena));
        ht_json_array(json, "stages");
        ht_put_share(json, measured ? HT_PAINT_LOADING : HT_PAINT_LOADING_BOUND,
                     ring->mean_stages[HT_STAGE_LOADING]);
        ht_put_share(json, HT_PAINT_FULL, ring->mean_stages[HT_STAGE_FULL]);
        ht_put_share(json, HT_PAINT_IN_USE, ring->mean_stages[HT_STAGE_IN_USE]);
        ht_put_share(json, HT_PAINT_EMPTY, ring->mean_stages[HT_STAGE_EMPTY]);
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "stage_predictions");
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "stages", analysis->stage_predictions[i].stages);
        ht_json_number(json, "speedup", analysis->stage_predictions[i].predicted_speedup);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_histogram(ht_json *json, const char *group, const char *title, ht_paint paint,
                          const ht_histogram *histogram) {
    static const double quantiles[] = {0.1, 0.5, 0.9};
    if (!histogram->count)
        return;
    ht_json_object(json, NULL);
    ht_json_string(json, "group", group);
    ht_json_string(json, "title", title);
    ht_json_uint(json, "paint", paint);
    ht_json_uint(json, "count", histogram->count);
    ht_json_int(json, "max", histogram->max);
    ht_json_array(json, "quantiles");
    for (size_t i = 0; i < HT_COUNT(quantiles); i++)
        ht_json_rounded(json, NULL, ht_histogram_quantile(histogram, quantiles[i]), 1);
    ht_json_end(json);
    ht_json_array(json, "buckets");
    for (unsigned i = 0; i < HT_HISTOGRAM_BUCKETS; i++) {
        if (!histogram->counts[i])
            continue;
        int64_t from = HT_MAX(ht_histogram_edge(i), histogram->min);
        ht_json_array(json, NULL);
        ht_json_int(json, NULL, from);
        ht_json_int(json, NULL, HT_MAX(HT_MIN(ht_histogram_edge(i + 1), histogram->max), from + 1));
        ht_json_uint(json, NULL, histogram->counts[i]);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

static void put_histograms(ht_json *json, const ht_analysis *analysis, ht_arena *arena) {
    ht_json_array(json, "histograms");
    put_histogram(json, "Main loop", "step", HT_PAINT_BUSY, &analysis->step_cycles);
    put_histogram(json, "Main loop", "tile", HT_PAINT_BUSY, &analysis->tile_cycles);
    put_histogram(json, "Main loop", "bubble", ht_paint_of_use(HT_CAUSE_NO_OVERLAP),
                  &analysis->bubble_cycles);
    for (uint32_t i = 0; i < analysis->ring_count; i++) {
        const ht_ring *ring = &analysis->rings[i];
        const char *name = ring_name(analysis, i, arena);
        put_histogram(json, name, "load latency", HT_PAINT_LOADING, &ring->latency);
        put_histogram(json, name, "load latency, at most", HT_PAINT_LOADING_BOUND,
                      &ring->latency_bound);
        put_histogram(json, name, "first use to release", HT_PAINT_IN_USE, &ring->hold);
        put_histogram(json, name, "release to next load", HT_PAINT_EMPTY, &ring->refill);
    }
    for (ht_state state = HT_STATE_COMPUTE; analysis->state_cycles && state < HT_STATE_COUNT;
         state++) {
        ht_paint paint = ht_paint_of_state(state);
        if (state != HT_STATE_MISSING)
            put_histogram(json, "Waits and work", ht_paint_styles[paint].label, paint,
                          &analysis->state_cycles[state]);
    }
    ht_json_end(json);
}

static void put_sites(ht_json *json, const ht_kernel *kernel, ht_arena *arena) {
    ht_json_array(json, "sites");
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        const ht_frame *user = ht_site_user_frame(kernel, site);
        ht_json_object(json, NULL);
        ht_json_uint(json, "offset", site->offset);
        ht_put_text(json, "sass", site->sass);
        ht_put_text(json, "source", ht_site_source(kernel, site, arena));
        ht_put_index(json, "user_frame", user ? (uint32_t)(user - site->frames) : HT_NONE);
        ht_json_array(json, "frames");
        for (uint32_t i = 0; i < site->frame_count; i++) {
            ht_json_array(json, NULL);
            ht_json_uint(json, NULL, site->frames[i].file);
            ht_json_uint(json, NULL, site->frames[i].line);
            ht_json_end(json);
        }
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static const char *expand_indent(const char *line, ht_arena *arena) {
    int tabs = 0;
    while (line[tabs] == '\t')
        tabs++;
    return TEXT(arena, "%*s%s", tabs * TAB_WIDTH, "", line + tabs);
}

static void put_files(ht_json *json, const ht_kernel *kernel, ht_arena *arena) {
    ht_json_array(json, "files");
    for (uint32_t i = 0; i < kernel->file_count; i++) {
        const ht_source_file *file = &kernel->files[i];
        ht_json_object(json, NULL);
        ht_put_text(json, "path", file->path);
        ht_json_array(json, "lines");
        for (uint32_t j = 0; j < file->line_count; j++) {
            ht_json_array(json, NULL);
            ht_json_uint(json, NULL, file->lines[j].number);
            ht_put_text(json, NULL, expand_indent(file->lines[j].text, arena));
            ht_json_end(json);
        }
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
}

void ht_put_figures(ht_json *json, const ht_analysis *analysis) {
    ht_arena arena = {0};
    ht_put_text(json, "shape", analysis->shape);
    ht_put_text(json, "headline", analysis->headline);
    ht_json_number(json, "cycles_per_ns", analysis->cycles_per_ns);
    put_findings(json, analysis);
    ht_json_array(json, "caveats");
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_put_text(json, NULL, analysis->caveats[i]);
    ht_json_end(json);
    put_facts(json, analysis, &arena);
    put_counters(json, analysis, &arena);
    put_roles(json, analysis);
    put_rings(json, analysis, &arena);
    put_histograms(json, analysis, &arena);
    put_sites(json, analysis->launch->kernel, &arena);
    put_files(json, analysis->launch->kernel, &arena);
    ht_arena_free(&arena);
}
