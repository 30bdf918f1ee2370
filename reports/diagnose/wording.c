// The sentences about a whole launch: its shape, the headline and the caveats.
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "diagnose/counters.h"
#include "diagnose/parts.h"
#include "format/makers.h"
#include "model/standstill.h"
#include "model/timing.h"

#define COUNT(value) ht_figure_count(value).text

static void add_to_shape(ht_analysis *analysis, const char *separator, const char *part) {
    analysis->shape =
        *analysis->shape ? HT_SAY(analysis, "%s%s%s", analysis->shape, separator, part) : part;
}

static void write_roles(ht_analysis *analysis) {
    uint32_t counts[HT_ROLE_KIND_COUNT] = {0};
    for (uint32_t i = 0; i < analysis->role_count; i++)
        counts[analysis->roles[i].kind]++;
    uint32_t consumers = counts[HT_ROLE_CONSUMER] + counts[HT_ROLE_BOTH];
    if (counts[HT_ROLE_PRODUCER])
        add_to_shape(analysis, ", ", "1 producer");
    if (consumers)
        add_to_shape(analysis, counts[HT_ROLE_PRODUCER] ? " + " : ", ",
                     HT_SAY(analysis, "%u consumer%s", consumers, ht_plural(consumers)));
    if (counts[HT_ROLE_BOTH])
        add_to_shape(analysis, " ", consumers == 1 ? "that also loads" : "that also load");
    if (counts[HT_ROLE_STORE])
        add_to_shape(analysis, " + ", "a store warp");
}

static void write_shape(ht_analysis *analysis) {

    const ht_kernel *kernel = analysis->launch->kernel;
    const ht_site *largest = NULL;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        if (ht_site_is_batch(site) && site->label &&
            (!largest || site->tensor_cycles > largest->tensor_cycles))
            largest = site;
    analysis->shape = largest ? largest->shape : "";
    uint32_t rings = 0;
    for (; rings < analysis->ring_count && analysis->model->structure.rings[rings].per_step;
         rings++)
        add_to_shape(analysis, rings ? " + " : ", ",
                     HT_SAY(analysis, "%u", analysis->rings[rings].stages));
    if (rings)
        add_to_shape(analysis, " ",
                     rings == 1 && analysis->rings[0].stages == 1 ? "stage" : "stages");
    write_roles(analysis);
    if (analysis->model->layout.cluster_size > 1)
        add_to_shape(analysis, ", ",
                     HT_SAY(analysis, "cluster of %u", analysis->model->layout.cluster_size));
}

ht_figure ht_speedup_text(double predicted, ht_speedup_range range) {
    ht_figure figure = {""};
    if (!isnan(range.least))
        snprintf(figure.text, sizeof figure.text, "%.1f-%.1fx", range.least, range.most);
    else if (!isnan(predicted))
        snprintf(figure.text, sizeof figure.text, "%.2fx", predicted);
    return figure;
}

static const char *size_text(ht_analysis *analysis, double bytes) {
    if (isnan(bytes))
        return "an unknown amount";
    return bytes >= 1e9   ? HT_SAY(analysis, "%.2f GB", bytes / 1e9)
           : bytes >= 1e8 ? HT_SAY(analysis, "%.0f MB", bytes / 1e6)
           : bytes >= 1e5 ? HT_SAY(analysis, "%.1f MB", bytes / 1e6)
                          : HT_SAY(analysis, "%.0f KB", bytes / 1e3);
}

static const char *bytes_text(ht_analysis *analysis) {
    const ht_bytes_moved *bytes = &analysis->bytes;
    const char *text = ht_model_is_outline(analysis->model) ? "an outline shows no copies"
                       : isnan(bytes->loaded)               ? "sizes not recorded"
                                              : HT_SAY(analysis, "%s loaded, %s stored",
                                                       size_text(analysis, bytes->loaded),
                                                       size_text(analysis, bytes->stored));
    if (bytes->dram_measured)
        text = HT_SAY(analysis, "%s; DRAM %s (measured)", text, size_text(analysis, bytes->dram));
    else if (bytes->dram > 0)
        text = HT_SAY(analysis, "%s; DRAM %s (estimated)", text, size_text(analysis, bytes->dram));
    else if (!isnan(bytes->dram))
        text = HT_SAY(analysis, "%s; it may all stay in L2", text);
    double loads = round(analysis->loads_per_step);
    if (loads > 0)
        text = HT_SAY(analysis, "%s; %.0f load%s a step", text, loads, ht_plural(loads));
    if (analysis->padding_pct >= 1)
        text = HT_SAY(analysis, "%s; %.0f%% of the math is padding", text, analysis->padding_pct);
    return text;
}

static const char *floor_text(ht_analysis *analysis) {
    const ht_floor *floor = &analysis->floor;
    if (isnan(floor->ns))
        return "not known, as the bytes that it must move are not";
    const char *doubt = floor->estimated                           ? " (estimated)"
                        : isnan(floor->limit_ns[HT_LIMIT_BY_DRAM]) ? " (DRAM's is not known)"
                                                                   : "";
    return HT_SAY(analysis, "%s, set by %s%s: at best %.2fx", ht_figure_time(floor->ns).text,
                  ht_limit_label(floor->limit), doubt, floor->max_speedup);
}

static const char *cause_headline(ht_analysis *analysis, const ht_finding *top) {
    const char *cause = ht_causes[top->cause].headline;
    if (top->cause == HT_CAUSE_ISSUE_GAP && analysis->traits & HT_TRAIT(MMA_SYNC))
        cause = "Its mma.sync instructions leave the tensor cores idle";
    if (top->because == HT_BECAUSE_BANK_CONFLICTS)
        cause = HT_SAY(analysis, "%s, and has bank conflicts", cause);
    if (top->cause == HT_CAUSE_UNEXPLAINED)
        return HT_SAY(analysis, "%s: %.0f%% of the time is unexplained.", cause, top->share_pct);
    if (top->cause == HT_CAUSE_MAIN_LOOP)
        return HT_SAY(analysis, "%s: %.0f%% of the time.", cause, top->share_pct);
    if (!top->alarm && isnan(top->range.least))
        return HT_SAY(analysis, "%s: %.0f%% of the time, but no single fix is worth 3%%.", cause,
                      top->share_pct);
    return HT_SAY(analysis, "%s: %.0f%% of the time, worth %s.", cause, top->share_pct,
                  ht_speedup_text(top->predicted_speedup, top->range).text);
}

static const char *headline(ht_analysis *analysis) {
    const ht_floor *floor = &analysis->floor;
    if (analysis->verdict_finding)
        return cause_headline(analysis, analysis->verdict_finding);
    if (floor->at_bandwidth && floor->max_speedup > HT_AT_THE_LIMIT)
        return HT_SAY(analysis, "Bound by %s, at %s%.0f%% of its peak: at best %.2fx.",
                      ht_limit_label(floor->limit), floor->estimated ? "an estimated " : "",
                      100 / floor->max_speedup, floor->max_speedup);
    if (floor->at_bandwidth)
        return HT_SAY(analysis, "At the %s limit (%s%.0f%% of its peak): at best %.2fx.",
                      ht_limit_label(floor->limit), floor->estimated ? "an estimated " : "",
                      100 / floor->max_speedup, floor->max_speedup);
    if (analysis->gave_up)
        return "The kernel hung until its waits gave up, so its time is not accounted for.";
    if (analysis->hung)
        return "The kernel hung, so its time is not accounted for.";
    if (ht_is_jittered(analysis))
        return "It ran with --jitter's delays, so its time is not accounted for.";
    if (!analysis->verdict)
        return analysis->coverage_pct > 0 ? "No WGMMA was recorded, so tensor time is not measured."
                                          : "No events were recorded.";
    if (analysis->padding_pct >= HT_MUCH_PADDING_PCT)
        return HT_SAY(analysis, "Tensor bound, but %.0f%% of the math is padding.",
                      analysis->padding_pct);
    if (analysis->traits & HT_TRAIT(MMA_SYNC))
        return "Tensor bound on mma.sync, which has at most two thirds of WGMMA's rate.";
    return "Tensor bound: no single fix is worth 3%.";
}

static void add_caveat(ht_analysis *analysis, const char *text) {
    *HT_PUSH(&analysis->arena, analysis->caveats, analysis->caveat_count) = text;
}

static void doubt_figures(ht_analysis *analysis) {
    ht_counters counters = ht_counters_read(analysis, &analysis->arena);
    if (counters.launch == analysis->launch &&
        fabs(analysis->tensor_busy_cycles / counters.tensor_busy_cycles - 1) > HT_COUNTER_AGREES)
        add_caveat(analysis,
                   HT_SAY(analysis,
                          "The trace has %s busy tensor cycles an SM, but the hardware counted %s: "
                          "do not rely on this diagnosis.",
                          COUNT(analysis->tensor_busy_cycles), COUNT(counters.tensor_busy_cycles)));
    if (analysis->verdict && isnan(analysis->floor.ns))
        add_caveat(analysis, "It waits for memory, and its floor is not known: it may be at the "
                             "card's limit already, and then no fix gains anything.");
}

static void write_caveats(ht_analysis *analysis) {
    const ht_traced_launch *launch = analysis->launch;
    uint32_t flags = 0, recorded = 0;
    for (uint64_t i = 0; i < launch->warp_count; i++)
        flags |= analysis->model->layout.warps[i].flags;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        recorded += analysis->sms[i].events > 0;
    if (!launch->complete)
        add_caveat(analysis, "Some CTAs are missing from the file; their time is estimated.");
    if ((launch->launch.flags & (HT_LAUNCH_UNFINISHED | HT_LAUNCH_STUCK)) == HT_LAUNCH_UNFINISHED)
        add_caveat(analysis, "The kernel was still running when it was read.");
    if (analysis->gave_up && launch->launch.detail != HT_DETAIL_FULL &&
        analysis->span < HT_LEAST_TIMEOUT)
        add_caveat(analysis, "Record with --detail full to see which wait hung, and why.");
    if (launch->lost_records)
        add_caveat(
            analysis,
            HT_SAY(analysis,
                   "%s%s events were lost, so shares rest on %.0f%% of the time. Raise --buffer.",
                   flags & HT_WARP_LOSS_INEXACT ? "At least " : "",
                   COUNT((double)launch->lost_records), analysis->coverage_pct));
    if (flags & HT_WARP_UNSELECTED)
        add_caveat(analysis,
                   HT_SAY(analysis, "%u of %u SMs were recorded; the rest are taken to be alike.",
                          recorded, analysis->occupancy.sms_used));
    if (flags & HT_WARP_CLOCK_AMBIGUOUS)
        add_caveat(analysis, "Some waits were so long that their lengths are estimates.");
    const ht_finding *top = analysis->verdict_finding;
    if (top && top->site != HT_NONE && !top->source &&
        ht_language_of(launch->kernel, &launch->launch) != HT_LANGUAGE_CLOSED_LIBRARY)
        add_caveat(analysis,
                   "The kernel has no line information; compile it with -lineinfo to get lines.");
    if (analysis->reassigned_tail_pct >= HT_MUCH_REASSIGNED_PCT)
        add_caveat(
            analysis,
            HT_SAY(analysis,
                   "Early SMs idle for %.0f%%, but had no less work: that is not counted as tail.",
                   analysis->reassigned_tail_pct));
    if (analysis->shared_cycles <= (1 - HT_MUCH_INFLATION) * (double)analysis->duration)
        add_caveat(analysis, "Shares and speed-ups are estimates for the untraced kernel. Cycles "
                             "are as traced.");
    if (launch->launch.flags & HT_LAUNCH_COLD && !launch->launch.ordinal)
        add_caveat(analysis,
                   "This was the kernel's first launch: caches and clocks may have been cold.");
    if (analysis->verdict && !analysis->model->structure.loads_asynchronously &&
        !ht_model_is_outline(analysis->model))
        add_caveat(analysis,
                   "With no TMA or cp.async, work before a barrier is taken to be loading.");
}

void ht_wording_write(ht_analysis *analysis) {
    write_shape(analysis);
    analysis->headline = headline(analysis);
    analysis->floor_text = floor_text(analysis);
    analysis->bytes_text = bytes_text(analysis);
    doubt_figures(analysis);
    write_caveats(analysis);
}
