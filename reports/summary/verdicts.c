// Each row's diagnosis, and what it is worth to the step.
#include <math.h>

#include "summary/parts.h"

static void take_verdict(const ht_analysis *analysis, ht_row_diagnosis *out, ht_arena *arena) {
    const ht_finding *top = analysis->verdict_finding;
    const ht_floor *floor = &analysis->floor;
    out->verdict = analysis->verdict ? analysis->verdict : "bandwidth_bound";
    out->sentence = HT_SAY(arena, "%s", analysis->headline);
    if (top) {
        out->use = top->cause;
        out->label = analysis->verdict_label;
        out->alarm = top->alarm;
        out->fix_speedup = top->predicted_speedup;
        out->best_fix_speedup = top->range.most;
    } else if (floor->at_bandwidth) {
        out->label = HT_SAY(arena, "%s limit (%.0f%%)", ht_limit_label(floor->limit),
                            100 / floor->max_speedup);
    } else {
        out->use = HT_USE_BUSY;
        out->label =
            HT_SAY(arena, "%s (%.0f%%)", analysis->verdict_label, analysis->busy_share_pct);
    }
}

static void take_analysis(const ht_analysis *analysis, ht_row_diagnosis *out, ht_arena *arena) {
    const ht_occupancy *occupancy = &analysis->occupancy;
    const ht_launch *launch = &analysis->launch->launch;
    double slots = analysis->launch->device->warps_per_sm, limit = occupancy->cta_limit;
    out->waves =
        (double)launch->grid[0] * launch->grid[1] * launch->grid[2] / analysis->sm_count / limit;
    out->occupancy_pct = 100 * limit * occupancy->resident_warps / occupancy->resident_ctas / slots;
    out->dram_bytes = analysis->bytes.dram;
    out->dram_pct =
        100 * analysis->bytes.dram / analysis->roofline.ns / analysis->roofline.dram_bytes_per_ns;
    out->max_speedup = analysis->floor.max_speedup;
    out->floor_is_estimated = analysis->floor.estimated;
    if (analysis->verdict || analysis->floor.at_bandwidth) {
        take_verdict(analysis, out, arena);
        return;
    }
    out->alarm = analysis->hung;
    out->label = analysis->hung               ? "hung"
                 : analysis->coverage_pct > 0 ? "no tensor work"
                                              : "no events";
    out->not_diagnosed = analysis->hung ? "it hung"
                         : analysis->coverage_pct > 0
                             ? "its launch did no tensor work, and is not at the card's bandwidth"
                             : "its launch has no events";
}

// Returns whether to go on.
static bool judge_traced(ht_summary *summary, ht_summary_row *row, ht_launch_done *done,
                         void *context) {
    ht_error error;
    ht_analysis *analysis = ht_analyse(summary->trace, row->group->representative, &error);
    if (analysis) {
        take_analysis(analysis, &row->diagnosis, &summary->arena);
    } else {
        row->diagnosis.label = "unreadable";
        row->diagnosis.not_diagnosed = HT_SAY(&summary->arena, "%s", error.message);
    }
    if (!done && summary->kept_count < HT_MOST_KEPT_ANALYSES) {
        summary->kept[summary->kept_count++] = analysis;
        return true;
    }
    ht_analysis_free(analysis);
    if (!done)
        ht_trace_release(summary->trace, row->group->representative);
    return !done || done(context, row->group->representative);
}

// As if all of the time that it saves came off the step.
static double worth_of(const ht_summary *summary, const ht_summary_row *row, double speedup) {
    double busy = isnan(summary->step_ns) ? 1 : summary->busy_pct / 100;
    return 1 / (1 - row->share_pct / 100 * busy * (1 - 1 / speedup));
}

static double saving_of(const ht_summary_row *row) {
    const ht_row_diagnosis *diagnosis = &row->diagnosis;
    return diagnosis->alarm ? fmax(row->share_pct * (1 - 1 / diagnosis->fix_speedup), 0) : 0;
}

static void point_out_untraced(ht_summary *summary) {
    const ht_summary_row *unknown = NULL;
    double share = 0;
    for (const ht_summary_row *row = summary->rows + summary->row_count; row-- > summary->rows;) {
        if (!row->group && row->diagnosis.verdict &&
            (!summary->is_host_bound || isnan(summary->step_ns)) &&
            (!summary->lead || row < summary->lead))
            summary->untraced_lead = row;
        unknown = row->diagnosis.verdict ? unknown : row;
        share += row->diagnosis.verdict ? 0 : fmax(row->share_pct, 0);
    }
    if (unknown && share >= 1)
        summary->undiagnosed = HT_SAY(&summary->arena, "%.0f%% of the time, led by %s: %s.", share,
                                      unknown->name, unknown->diagnosis.not_diagnosed);
}

void ht_summary_diagnose(ht_summary *summary, ht_launch_done *done, void *context) {
    double diagnosed = 0, all = 0;
    for (ht_summary_row *row = summary->rows; row < summary->rows + summary->row_count; row++) {
        ht_row_diagnosis *out = &row->diagnosis;
        *out = (ht_row_diagnosis){.use = HT_USE_MISSING};
        out->best_fix_speedup = NAN;
        out->max_speedup = out->fix_speedup = out->waves = out->dram_bytes = out->dram_pct = NAN;
        out->occupancy_pct = out->achieved_occupancy_pct = NAN;
        if (!row->group)
            ht_judge_untraced(row, out, &summary->arena);
        else if (!judge_traced(summary, row, done, context))
            return;
        out->step_max_speedup = worth_of(summary, row, out->max_speedup);
        out->step_speedup = worth_of(summary, row, out->fix_speedup);
        out->best_step_speedup =
            worth_of(summary, row, fmax(out->fix_speedup, out->best_fix_speedup));
        diagnosed += out->verdict ? fmax(row->share_pct, 0) : 0;
        all += fmax(row->share_pct, 0);
        if (row->group && (!summary->lead || saving_of(row) > saving_of(summary->lead)))
            summary->lead = row;
    }
    summary->diagnosed_pct = 100 * diagnosed / all;
    point_out_untraced(summary);
    summary->small_fixes = ht_small_fixes(summary);
    ht_summary_find_outliers(summary);
    summary->headline = ht_headline_of(summary);
}

const char *ht_row_sentence(const ht_summary_row *row, ht_arena *arena) {
    const ht_row_diagnosis *diagnosis = &row->diagnosis;
    if (diagnosis->verdict)
        return diagnosis->sentence;
    return HT_SAY(arena, "No verdict: %s.%s%s", diagnosis->not_diagnosed,
                  diagnosis->sentence ? " " : "", diagnosis->sentence ? diagnosis->sentence : "");
}

const char *ht_row_worth(const ht_summary *summary, const ht_summary_row *row, ht_arena *arena) {
    const ht_row_diagnosis *diagnosis = &row->diagnosis;
    const char *whole = isnan(summary->step_ns) ? "GPU's work" : "step";
    bool is_bound =
        !isnan(diagnosis->best_fix_speedup) || (summary->is_host_bound && !isnan(summary->step_ns));
    if (diagnosis->alarm && isfinite(diagnosis->step_speedup))
        return HT_SAY(arena, "That fix is worth %s%.2fx on the %s.", is_bound ? "at most " : "",
                      diagnosis->best_step_speedup, whole);
    if (isfinite(diagnosis->step_max_speedup))
        return HT_SAY(arena, "At its floor it would be %.2fx faster, and the %s %.2fx.",
                      diagnosis->max_speedup, whole, diagnosis->step_max_speedup);
    return NULL;
}
