#include "render/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "diagnose/analysis.h"
#include "diagnose/kernel_groups.h"
#include "format/names.h"
#include "render/faults.h"
#include "render/json_summary.h"
#include "render/lines.h"

enum {
    PERCENT_DECIMALS = 4
};

static void put_index(ht_json *json, const char *key, uint32_t index) {
    ht_json_number(json, key, index == HT_NONE ? NAN : (double)index);
}

static void put_triple(ht_json *json, const char *key, const uint32_t values[3]) {
    ht_json_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        ht_json_uint(json, NULL, HT_MAX(values[axis], 1U));
    ht_json_end(json);
}

static void put_distribution(ht_json *json, const char *key, const ht_histogram *cycles) {
    if (!cycles->count) {
        ht_json_null(json, key);
        return;
    }
    ht_json_object(json, key);
    ht_json_uint(json, "count", cycles->count);
    ht_json_rounded(json, "mean", ht_histogram_mean(cycles), 1);
    ht_json_rounded(json, "p50", ht_histogram_quantile(cycles, 0.5), 0);
    ht_json_rounded(json, "p99", ht_histogram_quantile(cycles, 0.99), 0);
    ht_json_int(json, "max", cycles->max);
    ht_json_end(json);
}

static void put_role(ht_json *json, const ht_role *role) {
    ht_json_object(json, NULL);
    ht_json_string(json, "role", ht_role_name(role->kind));
    ht_json_array(json, "warps");
    for (unsigned warp = 0; warp < 64; warp++)
        if (role->warps >> warp & 1)
            ht_json_uint(json, NULL, warp);
    ht_json_end(json);
    double total = 0;
    for (ht_state state = 0; state < HT_STATE_COUNT; state++)
        total += role->state_cycles[state];
    ht_json_object(json, "state_pct");
    for (ht_state state = 0; state < HT_STATE_COUNT; state++)
        if (role->state_cycles[state] > 0)
            ht_json_rounded(json, ht_state_name(state), 100 * role->state_cycles[state] / total, 2);
    ht_json_end(json);
    ht_json_end(json);
}

static void put_ring(ht_json *json, const ht_analysis *analysis, const ht_ring *ring,
                     ht_arena *arena) {
    const ht_kernel *kernel = analysis->launch->kernel;
    ht_json_object(json, NULL);
    ht_json_uint(json, "stages", ring->stages);
    ht_json_uint(json, "fills", ring->fills);
    ht_json_string(json, "source", ht_site_source(kernel, &kernel->sites[ring->load_site], arena));
    put_distribution(json, "load_latency_cycles", &ring->latency);
    put_distribution(json, "load_latency_upper_bound_cycles", &ring->latency_bound);
    put_distribution(json, "hold_cycles", &ring->hold);
    put_distribution(json, "refill_cycles", &ring->refill);
    ht_json_object(json, "mean_stages");
    for (ht_stage_state state = 0; state < HT_STAGE_STATE_COUNT; state++)
        ht_json_rounded(json, ht_stage_state_name(state), ring->mean_stages[state], 2);
    ht_json_end(json);
    ht_json_end(json);
}

static void put_instance(ht_json *json, const ht_launch *launch, const ht_instance *worst) {
    if (worst->begin == worst->end) {
        ht_json_null(json, "worst");
        return;
    }
    ht_json_object(json, "worst");
    ht_json_uint(json, "sm", worst->sm);
    if (worst->cta == HT_NONE) {
        ht_json_null(json, "cta");
    } else {
        ht_json_array(json, "cta");
        uint32_t rest = worst->cta;
        for (int axis = 0; axis < 3; rest /= HT_MAX(launch->grid[axis], 1U), axis++)
            ht_json_uint(json, NULL, rest % HT_MAX(launch->grid[axis], 1U));
        ht_json_end(json);
    }
    put_index(json, "warp", worst->warp);
    ht_json_int(json, "begin_cycles", worst->begin);
    ht_json_int(json, "end_cycles", worst->end);
    ht_json_end(json);
}

static void put_speedup(ht_json *json, double predicted, ht_speedup_range range) {
    ht_json_rounded(json, "predicted_speedup", predicted, 4);
    if (isnan(range.least)) {
        ht_json_null(json, "speedup_range");
        return;
    }
    ht_json_array(json, "speedup_range");
    ht_json_rounded(json, NULL, range.least, 4);
    ht_json_rounded(json, NULL, range.most, 4);
    ht_json_end(json);
}

static void put_untraced(ht_json *json, const char *name, const ht_analysis *analysis, double pct) {
    ht_json_rounded(json, name, ht_shares_are_untraced(analysis) ? pct : NAN, PERCENT_DECIMALS);
}

static void put_finding(ht_json *json, const ht_analysis *analysis, const ht_finding *finding) {
    ht_json_object(json, NULL);
    ht_json_string(json, "cause", ht_use_name(finding->cause));
    ht_json_string(json, "because", ht_because_name(finding->because));
    ht_json_rounded(json, "lost_pct", finding->lost_pct, PERCENT_DECIMALS);
    put_untraced(json, "untraced_pct", analysis, finding->share_pct);
    put_speedup(json, finding->predicted_speedup, finding->range);
    ht_json_string(json, "source", finding->source);
    ht_json_rounded(json, "lost_cycles", finding->lost_cycles, 1);
    ht_json_rounded(json, "tracing_cycles", finding->tracing_cycles, 1);
    ht_json_bool(json, "alarm", finding->alarm);
    if (isnan(analysis->noise_pct) || isnan(finding->predicted_speedup))
        ht_json_null(json, "within_noise");
    else
        ht_json_bool(json, "within_noise", finding->within_noise);
    ht_json_string(json, "evidence", finding->evidence);
    ht_json_string(json, "fix", finding->fix);
    put_instance(json, &analysis->launch->launch, &finding->worst);
    ht_lines_write_json(json, &finding->lines);
    ht_json_end(json);
}

static int by_loss(const void *left, const void *right) {
    const ht_finding *a = left, *b = right;
    return a->lost_pct != b->lost_pct ? (a->lost_pct < b->lost_pct) - (a->lost_pct > b->lost_pct)
                                      : (int)a->cause - (int)b->cause;
}

static void put_findings(ht_json *json, const ht_analysis *analysis) {
    ht_finding sorted[HT_CAUSE_COUNT];
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        sorted[i] = analysis->findings[i];
    qsort(sorted, analysis->finding_count, sizeof *sorted, by_loss);
    ht_json_array(json, "findings");
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        put_finding(json, analysis, &sorted[i]);
    ht_json_end(json);
}

static void put_identity(ht_json *json, const ht_analysis *analysis, ht_arena *arena) {
    const ht_traced_launch *traced = analysis->launch;
    ht_json_uint(json, "id", traced->id);
    ht_json_string(json, "kernel", ht_name_demangle(traced->kernel->name, arena));
    ht_json_string(json, "name", analysis->name);
    ht_json_string(json, "symbol", traced->kernel->name);
    ht_json_uint(json, "pid", traced->part->process.pid);
    ht_json_uint(json, "device", traced->launch.device);
    ht_json_string(json, "device_name", traced->device->name);
    ht_json_uint(json, "stream", traced->launch.stream);
    ht_json_uint(json, "ordinal", traced->launch.ordinal);
    ht_json_string(json, "detail", ht_detail_name(traced->launch.detail));
    put_triple(json, "grid", traced->launch.grid);
    put_triple(json, "block", traced->launch.block);
    put_triple(json, "cluster", traced->launch.cluster);
    ht_json_bool(json, "complete",
                 traced->complete && !(traced->launch.flags & HT_LAUNCH_UNFINISHED));
    ht_json_bool(json, "hung", analysis->hung);
    ht_json_bool(json, "cold", traced->launch.flags & HT_LAUNCH_COLD);
    ht_told_origin origin = ht_origin_of_launch(traced, arena);
    ht_json_origin(json, &origin);
}

static void put_totals(ht_json *json, const ht_analysis *analysis) {
    const ht_traced_launch *traced = analysis->launch;
    ht_json_uint(json, "start_ns", traced->start_ns ? traced->start_ns : traced->launch.host_ns);
    ht_json_number(json, "duration_ns", analysis->duration_ns);
    ht_json_number(json, "untraced_duration_ns", analysis->untraced_duration_ns);
    ht_json_rounded(json, "overhead_pct", analysis->overhead_pct, 2);
    ht_json_rounded(json, "noise_pct", analysis->noise_pct, 2);
    ht_json_int(json, "duration_cycles", analysis->duration);
    ht_json_int(json, "span_cycles", analysis->span);
    ht_json_rounded(json, "span_ns", (double)analysis->span / analysis->cycles_per_ns, 0);
    ht_json_rounded(json, "clock_ghz", analysis->cycles_per_ns, 4);
    ht_json_uint(json, "events", traced->records);
    ht_json_uint(json, "lost_events", traced->lost_records);
    ht_json_rounded(json, "coverage_pct", analysis->coverage_pct, 2);
    ht_json_rounded(json, "tensor_busy_pct", analysis->tensor_busy_pct, PERCENT_DECIMALS);
    put_untraced(json, "untraced_busy_pct", analysis, analysis->busy_share_pct);
    ht_json_rounded(json, "tensor_busy_cycles", analysis->tensor_busy_cycles, 1);
    ht_json_rounded(json, "tflops", analysis->tflops, 1);
    ht_json_uint(json, "wgmmas", ht_whole_count(analysis, analysis->wgmma_count));
    ht_json_uint(json, "tma_loads", ht_whole_count(analysis, analysis->tma_load_count));
    ht_json_uint(json, "tma_stores", ht_whole_count(analysis, analysis->tma_store_count));
    ht_json_uint(json, "tiles", ht_whole_count(analysis, analysis->tiles));
    ht_json_rounded(json, "steps_per_tile", analysis->steps_per_tile, 2);
    put_distribution(json, "step_cycles", &analysis->step_cycles);
    ht_json_rounded(json, "ideal_step_cycles", analysis->ideal_step_cycles, 1);
    put_distribution(json, "tile_cycles", &analysis->tile_cycles);
    ht_json_rounded(json, "ideal_tile_cycles", analysis->ideal_tile_cycles, 1);
}

static void put_occupancy(ht_json *json, const ht_analysis *analysis) {
    const ht_occupancy *occupancy = &analysis->occupancy;
    const ht_kernel *kernel = analysis->launch->kernel;
    ht_json_object(json, "occupancy");
    ht_json_uint(json, "sms_available", analysis->sm_count);
    ht_json_uint(json, "sms_used", occupancy->sms_used);
    ht_json_uint(json, "resident_ctas", occupancy->resident_ctas);
    ht_json_uint(json, "resident_warps", occupancy->resident_warps);
    put_index(json, "cta_limit", occupancy->cta_limit ? occupancy->cta_limit : HT_NONE);
    ht_json_string(json, "limited_by", occupancy->limited_by);
    ht_json_uint(json, "shared_bytes", occupancy->shared_bytes);
    ht_json_uint(json, "registers", kernel->registers);
    ht_json_uint(json, "stack_bytes", kernel->stack_bytes);
    ht_json_uint(json, "spill_instructions", kernel->spill_instructions);
    ht_json_end(json);
}

static void put_bytes(ht_json *json, const ht_bytes_moved *bytes) {
    if (isnan(bytes->loaded) && isnan(bytes->dram)) {
        ht_json_null(json, "bytes");
        return;
    }
    ht_json_object(json, "bytes");
    ht_json_number(json, "loaded", bytes->loaded);
    ht_json_number(json, "stored", bytes->stored);
    ht_json_number(json, "needed", round(bytes->needed));
    ht_json_number(json, "dram", round(bytes->dram));
    ht_json_bool(json, "dram_measured", bytes->dram_measured);
    ht_json_end(json);
}

static void put_floor(ht_json *json, const ht_floor *floor) {
    ht_json_number(json, "max_speedup", floor->max_speedup);
    if (isnan(floor->ns)) {
        ht_json_null(json, "floor");
        return;
    }
    ht_json_object(json, "floor");
    ht_json_number(json, "ns", round(floor->ns));
    ht_json_string(json, "limit", ht_limit_name(floor->limit));
    ht_json_bool(json, "estimated", floor->estimated);
    ht_json_object(json, "limit_ns");
    for (ht_limit limit = 0; limit < HT_LIMIT_KIND_COUNT; limit++)
        ht_json_number(json, ht_limit_name(limit), round(floor->limit_ns[limit]));
    ht_json_end(json);
    ht_json_end(json);
}

static void put_depths(ht_json *json, const ht_analysis *analysis, bool deeper) {
    for (uint32_t i = 0; i < analysis->stage_prediction_count; i++) {
        const ht_stage_prediction *depth = &analysis->stage_predictions[i];
        if ((depth->stages > analysis->stages) != deeper)
            continue;
        ht_json_object(json, NULL);
        ht_json_uint(json, "stages", depth->stages);
        put_speedup(json, depth->predicted_speedup, depth->range);
        ht_json_uint(json, "resident_ctas", depth->resident_ctas);
        ht_json_end(json);
    }
}

static void put_diagnosis(ht_json *json, const ht_analysis *analysis) {
    ht_json_string(json, "verdict", analysis->verdict);
    ht_json_string(json, "headline", analysis->headline);
    ht_json_string(json, "advice", analysis->advice);
    put_findings(json, analysis);
    // Scripts take the first entry for one stage more.
    ht_json_array(json, "stage_predictions");
    put_depths(json, analysis, true);
    put_depths(json, analysis, false);
    ht_json_end(json);
    ht_json_number(json, "multicast_speedup", analysis->multicast_speedup);
    ht_json_array(json, "caveats");
    for (uint32_t i = 0; i < analysis->caveat_count; i++)
        ht_json_string(json, NULL, analysis->caveats[i]);
    ht_json_end(json);
}

static void put_launch(ht_json *json, const ht_analysis *analysis) {
    ht_arena arena = {0};
    ht_json_object(json, NULL);
    put_identity(json, analysis, &arena);
    put_totals(json, analysis);
    ht_json_rounded(json, "loads_per_step", analysis->loads_per_step, 2);
    ht_json_rounded(json, "padding_pct", analysis->padding_pct, 2);
    put_bytes(json, &analysis->bytes);
    put_floor(json, &analysis->floor);
    put_occupancy(json, analysis);
    ht_json_array(json, "roles");
    for (uint32_t i = 0; i < analysis->role_count; i++)
        put_role(json, &analysis->roles[i]);
    ht_json_end(json);
    ht_json_array(json, "rings");
    for (uint32_t i = 0; i < analysis->ring_count; i++)
        if (!analysis->rings[i].loaded_once)
            put_ring(json, analysis, &analysis->rings[i], &arena);
    ht_json_end(json);
    ht_json_object(json, "metrics");
    for (size_t i = 0; i < analysis->launch->metric_count; i++)
        ht_json_number(json, analysis->launch->metrics[i].name, analysis->launch->metrics[i].value);
    ht_json_end(json);
    put_diagnosis(json, analysis);
    ht_json_end(json);
    ht_arena_free(&arena);
}

static void put_processes(ht_json *json, const ht_trace *trace) {
    ht_json_array(json, "processes");
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "pid", part->process.pid);
        put_index(json, "rank", part->process.rank < 0 ? HT_NONE : (uint32_t)part->process.rank);
        ht_json_string(json, "host", part->process.host);
        ht_json_string(json, "command", part->process.command);
        ht_json_bool(json, "complete", part->complete);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_notes(ht_json *json, const ht_trace *trace) {
    static const char *const kinds[] = {"untraced", "problem", "metrics_unavailable", "gap"};
    ht_arena arena = {0};
    size_t count;
    const ht_untraced *untraced = ht_untraced_kernels(trace, &arena, &count);
    ht_json_array(json, "untraced");
    for (size_t i = 0; i < count; i++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "kernel", ht_name_demangle(untraced[i].symbol, &arena));
        ht_json_string(json, "reason", untraced[i].reason);
        ht_json_end(json);
    }
    ht_json_end(json);
    const ht_note **notes = ht_distinct_notes(trace, &arena, &count);
    ht_json_array(json, "notes");
    for (size_t i = 0; i < count; i++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "kind",
                       notes[i]->kind < HT_COUNT(kinds) ? kinds[notes[i]->kind] : NULL);
        ht_json_string(json, "text", notes[i]->text);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_arena_free(&arena);
}

bool ht_json_report_write(FILE *out, ht_trace *trace, const ht_traced_launch *only,
                          ht_error *error) {
    ht_json json = {.out = out, .line_depth = 4};
    ht_json_object(&json, NULL);
    ht_json_int(&json, "schema", HT_JSON_SCHEMA);
    ht_json_bool(&json, "complete", trace->complete);
    ht_json_string(&json, "damage", trace->damage);
    ht_summary *summary = ht_summarise(trace);
    ht_json_summary(&json, summary);
    put_processes(&json, trace);
    ht_json_array(&json, "launches");
    for (size_t i = 0; i < trace->launch_count; i++) {
        if (only && only != &trace->launches[i])
            continue;
        ht_analysis *analysis = ht_summary_analyse(summary, &trace->launches[i], error);
        if (!analysis) {
            ht_summary_free(summary);
            return false;
        }
        put_launch(&json, analysis);
        ht_analysis_free(analysis);
        ht_trace_release(trace, &trace->launches[i]);
    }
    ht_summary_free(summary);
    ht_json_end(&json);
    put_notes(&json, trace);
    ht_faults faults;
    bool ok = ht_faults_find(&faults, trace, only, error);
    ht_faults_write_json(&json, &faults);
    ht_faults_free(&faults);
    ht_json_end(&json);
    return ok;
}
