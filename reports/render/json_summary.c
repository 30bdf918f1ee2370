#include "render/json_summary.h"

#include <math.h>

#include "format/names.h"

static void put_texts(ht_json *json, const char *key, const char **texts, size_t count) {
    if (!count) {
        ht_json_null(json, key);
        return;
    }
    ht_json_array(json, key);
    for (size_t i = 0; i < count; i++)
        ht_json_string(json, NULL, texts[i]);
    ht_json_end(json);
}

static void put_shapes(ht_json *json, const ht_told_origin *origin) {
    if (!origin->shape_count) {
        ht_json_null(json, "shapes");
        return;
    }
    ht_json_array(json, "shapes");
    for (size_t i = 0; i < origin->shape_count; i++) {
        ht_json_array(json, NULL);
        for (uint32_t axis = 0; axis < origin->shapes[i].rank; axis++)
            ht_json_uint(json, NULL, origin->shapes[i].extents[axis]);
        ht_json_end(json);
    }
    ht_json_end(json);
}

void ht_json_origin(ht_json *json, const ht_told_origin *origin) {
    ht_json_object(json, "origin");
    ht_json_string(json, "nvtx", origin->nvtx);
    put_texts(json, "python", origin->python, origin->python_count);
    put_texts(json, "packages", origin->packages, origin->package_count);
    put_shapes(json, origin);
    ht_json_string(json, "configuration", origin->configuration);
    ht_json_string(json, "library", origin->library);
    ht_json_end(json);
}

static void put_triple(ht_json *json, const char *key, const uint32_t *values) {
    if (!values) {
        ht_json_null(json, key);
        return;
    }
    ht_json_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        ht_json_uint(json, NULL, values[axis]);
    ht_json_end(json);
}

static void put_diagnosis(ht_json *json, const ht_row_diagnosis *diagnosis) {
    ht_json_string(json, "verdict", diagnosis->verdict);
    ht_json_string(json, "headline", diagnosis->verdict ? diagnosis->sentence : NULL);
    ht_json_string(json, "not_diagnosed", diagnosis->not_diagnosed);
    ht_json_rounded(json, "max_speedup", diagnosis->max_speedup, 4);
    ht_json_rounded(json, "step_max_speedup", diagnosis->step_max_speedup, 4);
    ht_json_rounded(json, "predicted_speedup", diagnosis->fix_speedup, 4);
    ht_json_rounded(json, "step_speedup", diagnosis->step_speedup, 4);
    ht_json_rounded(json, "waves", diagnosis->waves, 3);
    ht_json_rounded(json, "occupancy_pct", diagnosis->occupancy_pct, 1);
    ht_json_rounded(json, "achieved_occupancy_pct", diagnosis->achieved_occupancy_pct, 1);
    ht_json_rounded(json, "dram_bytes", diagnosis->dram_bytes, 0);
    ht_json_rounded(json, "dram_pct", diagnosis->dram_pct, 1);
}

static void put_row(ht_json *json, const ht_summary_row *row) {
    static const char *const classes[] = {"kernel", "collective", "copy"};
    const ht_traced_launch *traced = row->group ? row->group->representative : NULL;
    ht_arena arena = {0};
    ht_json_object(json, NULL);
    ht_json_string(json, "name", row->name);
    ht_json_string(json, "kernel", ht_name_demangle(row->symbol, &arena));
    ht_json_string(json, "class", classes[row->class]);
    ht_json_string(json, "shape", *row->problem ? row->problem : NULL);
    put_triple(json, "grid", row->shape ? row->shape->grid : traced ? traced->launch.grid : NULL);
    put_triple(json, "block",
               row->shape ? row->shape->block
               : traced   ? traced->launch.block
                          : NULL);
    ht_json_uint(json, "calls", row->calls);
    ht_json_rounded(json, "total_ns", row->total_ns, 0);
    ht_json_bool(json, "total_estimated", row->total_is_estimated);
    ht_json_rounded(json, "mean_ns", row->mean_ns, 0);
    ht_json_rounded(json, "share_pct", row->share_pct, 4);
    ht_json_rounded(json, "step_calls", row->step_calls, 2);
    ht_json_rounded(json, "step_ns", row->step_ns, 0);
    ht_json_rounded(json, "overlap_pct", row->overlap_pct, 2);
    ht_json_origin(json, &row->origin);
    ht_json_number(json, "launch", traced ? (double)traced->id : NAN);
    ht_json_uint(json, "traced", row->traced);
    ht_json_number(json, "dropped", row->shape ? (double)row->dropped : NAN);
    put_diagnosis(json, &row->diagnosis);
    ht_json_end(json);
    ht_arena_free(&arena);
}

static void put_rows(ht_json *json, const char *key, const ht_summary *summary, bool copies) {
    ht_json_array(json, key);
    for (size_t i = 0; i < summary->row_count; i++)
        if ((summary->rows[i].class == HT_CLASS_COPY) == copies)
            put_row(json, &summary->rows[i]);
    ht_json_end(json);
}

static void put_place(ht_json *json, const ht_gpu_use *use) {
    const ht_process *process = &use->part->process;
    ht_json_number(json, "rank", process->rank < 0 ? NAN : (double)process->rank);
    ht_json_uint(json, "pid", process->pid);
    ht_json_uint(json, "device", use->device);
}

static void put_ranks(ht_json *json, const ht_summary *summary) {
    ht_json_array(json, "ranks");
    for (const ht_gpu_use *use = summary->gpus; use < summary->gpus + summary->gpu_count; use++) {
        ht_json_object(json, NULL);
        put_place(json, use);
        ht_json_rounded(json, "span_ns", use->span_ns, 0);
        ht_json_rounded(json, "gpu_busy_ns", use->busy_ns, 0);
        ht_json_rounded(json, "collective_wait_ns", use->waiting_ns, 0);
        ht_json_rounded(json, "step_ns", use->span_ns / (double)use->timed_steps, 0);
        ht_json_end(json);
    }
    ht_json_end(json);
    if (!summary->slowest.use) {
        ht_json_null(json, "slowest");
        return;
    }
    ht_json_object(json, "slowest");
    put_place(json, summary->slowest.use);
    ht_json_rounded(json, "excess_ns", summary->slowest.excess_ns, 0);
    ht_json_string(json, "kernel", summary->slowest.kernel);
    ht_json_rounded(json, "kernel_excess_ns", summary->slowest.kernel_excess_ns, 0);
    ht_json_end(json);
}

static void put_outliers(ht_json *json, const ht_summary *summary) {
    ht_json_array(json, "outliers");
    for (size_t i = 0; i < summary->outlier_count; i++) {
        const ht_outlier *outlier = &summary->outliers[i];
        ht_json_object(json, NULL);
        ht_json_string(json, "name", outlier->group->name);
        ht_json_uint(json, "launch", outlier->launch->id);
        ht_json_uint(json, "duration_ns", outlier->launch->duration_ns);
        ht_json_uint(json, "usual_launch", outlier->usual->id);
        ht_json_uint(json, "usual_ns", outlier->usual->duration_ns);
        ht_json_array(json, "sms");
        for (size_t j = 0; j < outlier->sm_count; j++)
            ht_json_uint(json, NULL, outlier->sms[j]);
        ht_json_end(json);
        ht_json_string(json, "phase", outlier->phase);
        ht_json_string(json, "text", outlier->sentence);
        ht_json_end(json);
    }
    ht_json_end(json);
}

void ht_json_summary(ht_json *json, const ht_summary *summary) {
    const ht_gpu_use *stepped = summary->gpu && summary->gpu->steps ? summary->gpu : NULL;
    ht_json_object(json, "summary");
    ht_json_string(json, "headline", summary->headline);
    ht_json_rounded(json, "span_ns", summary->span_ns, 0);
    ht_json_rounded(json, "gpu_busy_ns", summary->busy_ns, 0);
    ht_json_rounded(json, "tracer_stall_ns", summary->stall_ns, 0);
    ht_json_rounded(json, "step_ns", summary->step_ns, 0);
    ht_json_number(json, "steps", stepped ? (double)stepped->steps : NAN);
    ht_json_string(json, "steps_from", !stepped ? NULL : stepped->range ? "nvtx" : "launches");
    ht_json_string(json, "verdict", summary->verdict);
    ht_json_rounded(json, "diagnosed_pct", summary->diagnosed_pct, 2);
    ht_json_bool(json, "sampled", summary->is_sampled);
    ht_json_rounded(json, "collective_pct", summary->collective_pct, 2);
    ht_json_rounded(json, "collective_overlap_pct", summary->collective_overlap_pct, 2);
    put_ranks(json, summary);
    put_outliers(json, summary);
    put_rows(json, "kernels", summary, false);
    put_rows(json, "copies", summary, true);
    ht_json_end(json);
}
