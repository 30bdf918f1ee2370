#include "summary/summary.h"

#include <math.h>
#include <stdlib.h>

#include "base/map.h"
#include "format/read/selection.h"
#include "summary/parts.h"

static const double HOST_BOUND_PCT = 70; // with the GPU busy for less
static const double ONE_KERNEL_PCT = 90; // of the kernels' time

static void measure_gpus(ht_summary *summary, const ht_part *part) {
    ht_map measured = {0};
    for (size_t i = 0; i < part->sum_count; i++) {
        uint32_t device = part->sums[i].device;
        if (ht_map_get(&measured, (uint64_t)device + 1) || measured.count >= HT_LIMIT_SMS)
            continue;
        ht_map_set(&measured, (uint64_t)device + 1, true);
        ht_gpu_use use = ht_gpu_use_measure(summary->trace, part, device, &summary->arena);
        *HT_PUSH(&summary->arena, summary->gpus, summary->gpu_count) = use;
        summary->is_sampled |= use.is_sampled;
    }
    ht_map_clear(&measured);
}

static void take_times(ht_summary *summary, const ht_gpu_use *use) {
    const ht_part *part = use->part;
    summary->span_ns = use->span_ns;
    summary->busy_ns = use->busy_ns;
    summary->busy_pct = 100 * use->busy_ns / use->span_ns;
    summary->step_ns = use->steps ? use->span_ns / (double)use->timed_steps : NAN;
    summary->is_host_bound = summary->busy_pct < HOST_BOUND_PCT;
    summary->verdict = summary->is_host_bound ? "host_bound" : "gpu_bound";
    // A trace with no shapes is from before stalls were recorded.
    summary->stall_ns = part->shape_count || part->stall_count ? 0 : NAN;
    for (size_t i = 0; i < part->stall_count; i++)
        summary->stall_ns += (double)(part->stalls[i].end_ns - part->stalls[i].start_ns);
}

// A trace with no records of shapes has little to say of the kernels that it did not trace.
static bool is_one_kernel(const ht_summary *summary) {
    double traced = 0, all = 0;
    size_t kernels = 0;
    for (size_t i = 0; i < summary->row_count; i++) {
        const ht_summary_row *row = &summary->rows[i];
        kernels += row->class != HT_CLASS_COPY;
        all += row->group || row->shape ? fmax(row->share_pct, 0) : 0;
        traced += row->group ? fmax(row->share_pct, 0) : 0;
    }
    // Shares are of all the kernels, selected or not.
    all = ht_trace_selection(summary->trace).kernel ? 100 : all;
    return !kernels || (summary->group_count == 1 && !summary->slowest.use &&
                        100 * traced >= ONE_KERNEL_PCT * all);
}

ht_summary *ht_summary_measure(ht_trace *trace) {
    ht_summary *summary = ht_must(calloc(1, sizeof *summary));
    summary->trace = trace;
    summary->span_ns = summary->busy_ns = summary->busy_pct = summary->step_ns = NAN;
    summary->stall_ns = summary->diagnosed_pct = NAN;
    summary->groups = ht_kernel_groups(trace, &summary->arena, &summary->group_count);
    for (size_t i = 0; i < trace->part_count; i++)
        measure_gpus(summary, &trace->parts[i]);
    ht_ranks_compare(summary);
    if (summary->gpu)
        take_times(summary, summary->gpu);
    ht_rows_list(summary);
    ht_rows_name(summary);
    summary->is_one_kernel = is_one_kernel(summary);
    ht_notes_write(summary);
    return summary;
}

ht_summary *ht_summarise(ht_trace *trace) {
    ht_summary *summary = ht_summary_measure(trace);
    ht_summary_diagnose(summary, NULL, NULL);
    return summary;
}

ht_analysis *ht_summary_analyse(ht_summary *summary, const ht_traced_launch *launch,
                                ht_error *error) {
    for (size_t i = 0; i < summary->kept_count; i++) {
        ht_analysis *kept = summary->kept[i];
        if (kept && kept->launch == launch) {
            summary->kept[i] = NULL;
            return kept;
        }
    }
    return ht_analyse(summary->trace, launch, error);
}

void ht_summary_free(ht_summary *summary) {
    if (!summary)
        return;
    for (size_t i = 0; i < summary->kept_count; i++)
        ht_analysis_free(summary->kept[i]);
    ht_arena_free(&summary->arena);
    free(summary);
}
