// The sentences of an analysis.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "diagnose/parts.h"

#define SAY(analysis, ...) ((const char *)ht_must(ht_arena_printf(&(analysis)->arena, __VA_ARGS__)))
#define COUNT(value) ht_figure_count(value).text

static const struct {
    const char *headline, *fix;
} CAUSES[HT_CAUSE_COUNT] = {
    [HT_CAUSE_NO_OVERLAP] = {"Loads do not overlap the math",
                             "Load ahead into a ring of stages, best from a producer warp."},
    [HT_CAUSE_SHALLOW_RING] = {"The ring is too shallow to hide the load latency",
                               "Use more stages, or smaller ones."},
    [HT_CAUSE_MEMORY_BOUND] =
        {"Memory cannot keep up",
         "Load less: a larger tile, an L2-friendly tile order, or multicast."},
    [HT_CAUSE_SLOW_PRODUCER] = {"Loads are issued late",
                                "Hoist index work out of the load loop, and prefetch descriptors."},
    [HT_CAUSE_LATE_RELEASE] = {"Stages are released late",
                               "Release a stage as soon as the WGMMAs that read it are done."},
    [HT_CAUSE_ISSUE_GAP] = {"Nothing is in flight between batches of WGMMAs",
                            "Keep a group in flight (wait_group 1), or add a second consumer."},
    [HT_CAUSE_SERIALIZED_WGMMA] = {"The compiler has serialized the WGMMAs",
                                   "See ptxas's warning: remove calls, or cut registers."},
    [HT_CAUSE_EXPOSED_COMPUTE] = {"Other work in the main loop is not hidden",
                                  "Overlap it with WGMMAs: ping-pong consumers, or issue ahead."},
    [HT_CAUSE_EXPOSED_EPILOGUE] =
        {"The epilogue is not hidden",
         "Store through TMA, or hide it behind another tile (ping-pong)."},
    [HT_CAUSE_PROLOGUE] = {"Start-up is not hidden",
                           "Use a persistent kernel, or programmatic dependent launch."},
    [HT_CAUSE_HANDOFF] = {"Consumers hand over their turn late",
                          "Hand over right after the last WGMMA is issued, or retile."},
    [HT_CAUSE_SLOW_PEER] = {"A slower CTA holds back its cluster",
                            "Balance the CTAs' work, or use a smaller cluster."},
    [HT_CAUSE_FIXUP_WAIT] = {"CTAs spin on other SMs' partial results",
                             "Use fewer splits, or reduce in a kernel of its own."},
    [HT_CAUSE_TAIL] = {"SMs finish at different times",
                       "Pick tiles that divide evenly over the SMs, or use stream-K."},
    [HT_CAUSE_IDLE_SMS] = {"Some SMs get no work",
                           "Launch more CTAs: smaller tiles, stream-K, or smaller clusters."},
    [HT_CAUSE_LAUNCH_WAIT] = {"CTAs wait for the kernel before them",
                              "Trigger the launch earlier there, or do more before the wait."},
    [HT_CAUSE_UNEXPLAINED] = {"Idle time fits no known cause",
                              "Look at the worst instance on the timeline."},
};

static double median(const ht_histogram *histogram) {
    return ht_histogram_quantile(histogram, 0.5);
}

// The ring that a finding's site belongs to, or else the main one.
static const ht_ring *ring_of(const ht_analysis *analysis, const ht_finding *finding) {
    for (uint32_t i = 0; i < analysis->ring_count; i++)
        if (analysis->rings[i].wait_site == finding->site ||
            analysis->rings[i].load_site == finding->site)
            return &analysis->rings[i];
    return analysis->ring_count ? analysis->rings : NULL;
}

static const char *ring_evidence(ht_analysis *analysis, const ht_finding *finding, double each) {
    const ht_ring *ring = ring_of(analysis, finding);
    if (!ring || !ring->latency.count)
        return SAY(analysis, "waits of %s cycles for data", COUNT(each));
    double latency = median(&ring->latency);
    switch (finding->cause) {
    case HT_CAUSE_NO_OVERLAP: return SAY(analysis, "each load takes %s cycles", COUNT(latency));
    case HT_CAUSE_SHALLOW_RING:
        return SAY(analysis, "%u stage%s cannot hide loads of %s cycles", ring->stages,
                   ht_plural(ring->stages), COUNT(latency));
    case HT_CAUSE_MEMORY_BOUND:
        return SAY(analysis, "queued loads take %s cycles (p90 %s)", COUNT(latency),
                   COUNT(ht_histogram_quantile(&ring->latency, 0.9)));
    case HT_CAUSE_SLOW_PRODUCER:
        return SAY(analysis, "free stages wait %s cycles (p90 %s)", COUNT(median(&ring->refill)),
                   COUNT(ht_histogram_quantile(&ring->refill, 0.9)));
    default:
        return SAY(analysis, "stages are held %s cycles (p90 %s)", COUNT(median(&ring->hold)),
                   COUNT(ht_histogram_quantile(&ring->hold, 0.9)));
    }
}

static const char *tail_evidence(ht_analysis *analysis) {
    uint32_t most = 0, fewest = UINT32_MAX, fullest = 0, used = analysis->occupancy.sms_used;
    ht_time first_end = analysis->span;
    for (const ht_sm_summary *sm = analysis->sms; sm < analysis->sms + analysis->sm_count; sm++) {
        if (!sm->cta_count)
            continue;
        first_end = HT_MIN(first_end, sm->end);
        fewest = HT_MIN(fewest, sm->tiles);
        fullest = sm->tiles > most ? 1 : fullest + (sm->tiles == most);
        most = HT_MAX(most, sm->tiles);
    }
    if (fewest + 1 == most && analysis->coverage_pct == 100)
        return SAY(analysis, "the last wave fills %u of %u SMs", fullest, used);
    return SAY(analysis, "the first SM ends %s cycles before the last",
               COUNT((double)(analysis->span - first_end)));
}

static const char *idle_evidence(ht_analysis *analysis) {
    uint32_t unused = analysis->sm_count - analysis->occupancy.sms_used;
    if (!unused)
        return "some SMs start late, or run CTAs with no WGMMA";
    return SAY(analysis, "%u of %u SMs get%s no CTA", unused, analysis->sm_count,
               unused == 1 ? "s" : "");
}

static const char *prologue_evidence(ht_analysis *analysis, const ht_tally *tally) {
    double recorded = analysis->cta_count * analysis->coverage_pct / 100;
    double start = recorded ? tally->causes[HT_CAUSE_PROLOGUE].cycles / recorded : 0;
    double launch = (double)(analysis->duration - analysis->span);
    if (analysis->coverage_pct < 100 || !launch)
        return launch ? SAY(analysis, "CTA start-up, and %s cycles to launch", COUNT(launch))
                      : SAY(analysis, "from each CTA's entry to its first WGMMA");
    return SAY(analysis, "%s cycles a CTA, %s to launch", COUNT(start), COUNT(launch));
}

static bool is_wgmma(const ht_site *site) {
    return ht_site_is_batch(site) || site->kind == HT_SITE_WGMMA_WAIT;
}

static const char *evidence(ht_analysis *analysis, const ht_tally *tally,
                            const ht_finding *finding) {
    const ht_cause_tally *cause = &tally->causes[finding->cause];
    double each = cause->count ? cause->cycles / (double)cause->count : 0;
    switch (finding->cause) {
    case HT_CAUSE_ISSUE_GAP: return SAY(analysis, "data is ready; gaps of %s cycles", COUNT(each));
    case HT_CAUSE_SERIALIZED_WGMMA:
        return SAY(analysis, "each is waited for; gaps of %s cycles", COUNT(each));
    case HT_CAUSE_EXPOSED_COMPUTE:
        return SAY(analysis, "no consumer issues, %s cycles at a time", COUNT(each));
    case HT_CAUSE_EXPOSED_EPILOGUE:
        return SAY(analysis, "%s idle cycles a tile",
                   COUNT(cause->cycles / fmax((double)analysis->tiles, 1)));
    case HT_CAUSE_PROLOGUE: return prologue_evidence(analysis, tally);
    case HT_CAUSE_HANDOFF:
        return SAY(analysis, "a consumer waits its turn for %s idle cycles", COUNT(each));
    case HT_CAUSE_SLOW_PEER:
        return SAY(analysis, "held up by a cluster peer, %s cycles at a time", COUNT(each));
    case HT_CAUSE_FIXUP_WAIT:
        return SAY(analysis, "spins on global memory, %s cycles at a time", COUNT(each));
    case HT_CAUSE_TAIL: return tail_evidence(analysis);
    case HT_CAUSE_IDLE_SMS: return idle_evidence(analysis);
    case HT_CAUSE_LAUNCH_WAIT:
        return SAY(analysis, "parked for %s cycles behind the kernel before", COUNT(each));
    case HT_CAUSE_UNEXPLAINED:
        if (finding->site != HT_NONE && is_wgmma(&analysis->launch->kernel->sites[finding->site]))
            return "WGMMAs run slower than their peak rate, as when shared memory cannot feed them";
        return SAY(analysis, "no known cause, %s cycles at a time", COUNT(each));
    default: return ring_evidence(analysis, finding, each);
    }
}

// The usual fix, unless the kernel has part of it already.
static const char *fix(const ht_analysis *analysis, const ht_tally *tally, ht_cause cause) {
    uint32_t consumers = 0, slots = 0;
    for (uint32_t i = 0; i < analysis->role_count; i++)
        consumers += ht_role_does_math(analysis->roles[i].kind);
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        slots += analysis->sms[i].slot_count;
    bool one_wave = analysis->cta_count <= slots;
    if (cause == HT_CAUSE_EXPOSED_EPILOGUE && analysis->tma_store_count)
        return tally->ctas_taking_turns || tally->stores_in_loop ||
                       (one_wave && tally->whole_tiles <= tally->consumers)
                   ? "Shorten it: there is no more math to hide it behind."
                   : "Hide it: ping-pong, or store during the next tile's math.";
    if (cause == HT_CAUSE_PROLOGUE && one_wave)
        return "Issue the first loads sooner, or use dependent launch.";
    if (cause == HT_CAUSE_ISSUE_GAP && consumers > 1)
        return "Keep a group in flight, or let the consumers drift apart.";
    if (cause == HT_CAUSE_MEMORY_BOUND && analysis->model->layout.cluster_size > 1)
        return "Load less: a larger tile, or an L2-friendly tile order.";
    return CAUSES[cause].fix;
}

static void add_to_shape(ht_analysis *analysis, const char *separator, const char *part) {
    analysis->shape =
        *analysis->shape ? SAY(analysis, "%s%s%s", analysis->shape, separator, part) : part;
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
                     SAY(analysis, "%u consumer%s", consumers, ht_plural(consumers)));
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
                     SAY(analysis, "%u", analysis->rings[rings].stages));
    if (rings)
        add_to_shape(analysis, " ",
                     rings == 1 && analysis->rings[0].stages == 1 ? "stage" : "stages");
    write_roles(analysis);
    if (analysis->model->layout.cluster_size > 1)
        add_to_shape(analysis, ", ",
                     SAY(analysis, "cluster of %u", analysis->model->layout.cluster_size));
}

static const char *headline(ht_analysis *analysis) {
    const ht_finding *top = analysis->verdict_finding;
    if (top)
        return SAY(analysis, "%s: %.0f%% of the time, worth %.2fx.", CAUSES[top->cause].headline,
                   top->lost_pct, top->predicted_speedup);
    if (analysis->launch->launch.flags & HT_LAUNCH_STUCK)
        return "The kernel hung, so its time is not accounted for.";
    if (!analysis->verdict)
        return analysis->coverage_pct > 0 ? "No WGMMA was recorded, so tensor time is not measured."
                                          : "No events were recorded.";
    if (analysis->finding_count && analysis->findings->cause == HT_CAUSE_UNEXPLAINED &&
        analysis->findings->lost_pct >= 3)
        return SAY(analysis, "No known cause is worth 3%%, but %.0f%% of the time is unexplained.",
                   analysis->findings->lost_pct);
    return analysis->tensor_busy_pct >= 75
               ? "Tensor bound: no single fix is worth 3%."
               : "No single fix is worth 3%: the causes hide each other.";
}

static void add_caveat(ht_analysis *analysis, const char *text) {
    *HT_PUSH(&analysis->arena, analysis->caveats, analysis->caveat_count) = text;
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
    if (launch->lost_records)
        add_caveat(
            analysis,
            SAY(analysis,
                "%s%s events were lost, so shares rest on %.0f%% of the time. Raise --buffer.",
                flags & HT_WARP_LOSS_INEXACT ? "At least " : "",
                COUNT((double)launch->lost_records), analysis->coverage_pct));
    if (flags & HT_WARP_UNSELECTED)
        add_caveat(analysis,
                   SAY(analysis, "%u of %u SMs were recorded; the rest are taken to be alike.",
                       recorded, analysis->occupancy.sms_used));
    if (flags & HT_WARP_CLOCK_AMBIGUOUS)
        add_caveat(analysis, "Some waits were so long that their lengths are estimates.");
    const ht_finding *top = analysis->verdict_finding;
    if (top && top->site != HT_NONE && !top->source)
        add_caveat(analysis,
                   "The kernel has no line information; compile it with -lineinfo to get lines.");
    if (analysis->reassigned_tail_pct >= 3)
        add_caveat(
            analysis,
            SAY(analysis,
                "Early SMs idle for %.0f%%, but had no less work: that is not counted as tail.",
                analysis->reassigned_tail_pct));
    if (analysis->verdict && analysis->overhead_pct - fmax(analysis->noise_pct, 0) >= 5)
        add_caveat(analysis, "Tracing lengthened this kernel's bubbles. The speed-ups allow for "
                             "that; the shares do not.");
    if (launch->launch.flags & HT_LAUNCH_COLD && !launch->launch.ordinal)
        add_caveat(analysis,
                   "This was the kernel's first launch: caches and clocks may have been cold.");
    if (analysis->verdict && !analysis->model->structure.loads_asynchronously)
        add_caveat(analysis,
                   "With no TMA or cp.async, work before a barrier is taken to be loading.");
}

void ht_wording_write(ht_analysis *analysis, const ht_tally *tally) {
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        analysis->findings[i].evidence = evidence(analysis, tally, &analysis->findings[i]);
        analysis->findings[i].fix = fix(analysis, tally, analysis->findings[i].cause);
    }
    write_shape(analysis);
    analysis->headline = headline(analysis);
    write_caveats(analysis);
}
