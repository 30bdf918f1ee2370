// Picks the evidence and the advice that fit a finding from its cause's row, and fills them in.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "diagnose/counters.h"
#include "diagnose/parts.h"

enum {
    MOST_FIGURES = 48
};

// What a phrase may ask about.
typedef struct subject {
    ht_analysis *analysis;
    uint32_t traits;
    struct {
        const char *name, *text;
    } figures[MOST_FIGURES];
    uint32_t figure_count;
} subject;

static void know(subject *about, const char *name, const char *text) {
    if (!text || about->figure_count == MOST_FIGURES)
        return;
    about->figures[about->figure_count].name = name;
    about->figures[about->figure_count++].text = text;
}

static void know_count(subject *about, const char *name, double count) {
    if (!isnan(count))
        know(about, name, HT_SAY(about->analysis, "%s", ht_figure_count(count).text));
}

// The ring that a finding's site belongs to, or else the main one.
static const ht_ring *ring_of(const ht_analysis *analysis, const ht_finding *finding) {
    for (uint32_t i = 0; i < analysis->ring_count; i++)
        if (analysis->rings[i].wait_site == finding->site ||
            analysis->rings[i].load_site == finding->site)
            return &analysis->rings[i];
    return analysis->ring_count ? analysis->rings : NULL;
}

static void know_ring(subject *about, const ht_ring *ring) {
    // cp.async copies go out before their commit, so what is timed from it is only a part.
    const ht_analysis *analysis = about->analysis;
    if (!ring || !ring->latency.count ||
        analysis->model->structure.rings[ring - analysis->rings].of_copies)
        return;
    know(about, "stages",
         HT_SAY(about->analysis, "%u stage%s", ring->stages, ht_plural(ring->stages)));
    know_count(about, "latency", ht_histogram_quantile(&ring->latency, 0.5));
    know_count(about, "latency_p90", ht_histogram_quantile(&ring->latency, 0.9));
    know_count(about, "refill", ht_histogram_quantile(&ring->refill, 0.5));
    know_count(about, "refill_p90", ht_histogram_quantile(&ring->refill, 0.9));
    know_count(about, "hold", ht_histogram_quantile(&ring->hold, 0.5));
    know_count(about, "hold_p90", ht_histogram_quantile(&ring->hold, 0.9));
}

static void know_sms(subject *about) {
    ht_analysis *analysis = about->analysis;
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
        know(about, "last_wave", HT_SAY(analysis, "%u of %u", fullest, used));
    know_count(about, "end_spread", (double)(analysis->span - first_end));
    uint32_t unused = analysis->sm_count - used;
    if (unused)
        know(about, "unused_sms_get",
             HT_SAY(analysis, "%u of %u SMs get%s", unused, analysis->sm_count,
                    unused == 1 ? "s" : ""));
    if (analysis->duration > analysis->span)
        know_count(about, "launch", (double)(analysis->duration - analysis->span));
}

static void know_because(subject *about, const ht_finding *finding) {
    ht_analysis *analysis = about->analysis;
    know(about, "because", ht_because_label(finding->because));
    about->traits |= HT_TRAIT_OF_BECAUSE(finding->because);
    if (finding->because != HT_BECAUSE_BANK_CONFLICTS)
        return;
    know_count(about, "conflicts", ht_counters_read(analysis, &analysis->arena).bank_conflicts);
    const char *place = "";
    for (uint32_t i = finding->lines.count; i--;)
        if (finding->lines.items[i].because == finding->because)
            place = HT_SAY(analysis, " at %s", finding->lines.items[i].source);
    know(about, "because_at", place);
}

static void know_finding(subject *about, const ht_finding *finding, const ht_cause_tally *cause) {
    const ht_analysis *analysis = about->analysis;
    know_count(about, "each", cause->count ? cause->cycles / (double)cause->count : 0);
    know_count(about, "each_tile", cause->cycles / fmax((double)analysis->tiles, 1));
    if (analysis->coverage_pct == 100)
        know_count(about, "each_cta", cause->cycles / analysis->cta_count);
    know_ring(about, ring_of(analysis, finding));
    know_because(about, finding);
}

// The instruction's own line in the file that the kernel is written in, even inside a lambda.
static const char *place_of(const subject *about, const ht_work *work) {
    const ht_kernel *kernel = about->analysis->launch->kernel;
    const ht_frame *user = ht_user_frame(kernel, work->frames, work->frame_count),
                   *own = work->frames;
    while (user && (own->file != user->file || !own->line))
        own++;
    const char *source = ht_frame_source(kernel, user ? own : NULL, &about->analysis->arena);
    return source ? HT_SAY(about->analysis, " at %s", source) : "";
}

static void know_serializer(subject *about, const ht_site *batch) {
    static const char *const names[] = {[HT_SERIALIZER_CALL] = "a call",
                                        [HT_SERIALIZER_SPILLS] = "spills",
                                        [HT_SERIALIZER_ACCUMULATOR_USE] =
                                            "a use of the accumulator"};
    ht_serializer serializer = ht_serializer_of(about->analysis->launch->kernel, batch);
    if (!serializer.work)
        return;
    const char *place = place_of(about, serializer.work);
    know(about, "serializer", HT_SAY(about->analysis, "%s%s", names[serializer.kind], place));
    know(about, "call_at", serializer.kind == HT_SERIALIZER_CALL ? place : NULL);
    know(about, "use_at", serializer.kind == HT_SERIALIZER_ACCUMULATOR_USE ? place : NULL);
}

static void know_site(subject *about, const ht_site *site) {
    enum {
        WIDE_ENOUGH = 64
    };
    uint32_t spills =
        ht_loop_work(about->analysis->launch->kernel, site->loop, HT_WORK_SPILL).count;
    if (spills && site->loop)
        know_count(about, "spills_in_loop", spills);
    about->traits |=
        ht_site_is_batch(site) || site->kind == HT_SITE_WGMMA_WAIT ? HT_TRAIT(AT_WGMMA) : 0;
    if (!ht_site_is_batch(site))
        return;
    if (site->flags & HT_SITE_SERIALIZED)
        know_serializer(about, site);
    if (ht_read_share(about->analysis->model, site) <= 1)
        return;
    know(about, "wgmma", *site->shape ? site->shape : NULL);
    know_count(about, "math_cycles",
               site->tensor_cycles * about->analysis->model->tensor_slowdown / site->mma_count);
    know_count(about, "read_cycles",
               (double)site->shared_bytes / HT_SHARED_BYTES_PER_CYCLE / site->mma_count);
    if (site->mma_n && site->mma_n < WIDE_ENOUGH)
        know_count(about, "narrow_n", site->mma_n);
}

static void know_stages(subject *about) {
    const ht_analysis *analysis = about->analysis;
    const ht_stage_prediction *best = ht_best_depth(analysis);
    if (!best || best->predicted_speedup < HT_ALARM_SPEEDUP)
        return;
    know_count(about, "best_stages", best->stages);
    know_count(about, "stages_to_add", best->stages - analysis->stages);
}

static void know_bytes(subject *about) {
    ht_analysis *analysis = about->analysis;
    const ht_bytes_moved *bytes = &analysis->bytes;
    know_count(about, "too_many_bytes", ht_excess_intake(analysis));
    if (analysis->multicast_speedup >= HT_ALARM_SPEEDUP)
        know(about, "multicast", HT_SAY(analysis, "%.2fx", analysis->multicast_speedup));
    // The order of the tiles decides only how often DRAM is asked for the same bytes.
    bool in_order = bytes->dram_measured
                        ? bytes->dram <= HT_LITTLE_REUSE * bytes->needed
                        : bytes->needed <= HT_L2_HOLDS * analysis->launch->device->l2_bytes;
    const char *order = about->traits & HT_TRAIT(TRITON)    ? " or a grouped tile order"
                        : about->traits & HT_TRAIT(CUTLASS) ? " or a swizzled tile order"
                                                            : " or an L2-friendly tile order";
    know(about, "or_tile_order", in_order ? "" : order);
    if (analysis->tflops > 0 && 2 * bytes->stored > bytes->needed)
        know(about, "result",
             HT_SAY(analysis, "%.0f%%", fmin(100 * bytes->stored / bytes->needed, 100)));
    uint32_t width = ht_narrow_load_bytes(analysis->launch->kernel);
    if (width && !analysis->model->structure.loads_asynchronously)
        know_count(about, "narrow_load", width);
}

static void know_kernel(subject *about, const ht_tally *tally) {
    enum {
        LINE_BYTES = 128,
        FEW_WARPS = 4,
        TPC_SMS = 2 // clusters up to this size leave no SM over
    };
    const ht_analysis *analysis = about->analysis;
    const ht_launch *launch = &analysis->launch->launch;
    for (uint32_t i = 0; i < launch->tensor_count; i++) {
        const ht_tensor *tensor = &launch->tensors[i];
        uint64_t row = tensor->extents[0] * tensor->element_bytes;
        if (tensor->rank > 1 && row > LINE_BYTES && row % LINE_BYTES &&
            (double)tally->tensors[i].loaded > tally->loaded / 4)
            know(about, "odd_row", HT_SAY(about->analysis, "%llu", (unsigned long long)row));
    }
    if (analysis->occupancy.resident_warps <= FEW_WARPS * analysis->occupancy.resident_ctas)
        know_count(about, "twice_the_warps", 2 * FEW_WARPS);
    if (analysis->padding_pct >= HT_MUCH_PADDING_PCT)
        know(about, "padding", HT_SAY(about->analysis, "%.0f%%", analysis->padding_pct));
    know_count(about, "spills", analysis->launch->kernel->spill_instructions);
    know_count(about, "loads_per_step", round(analysis->loads_per_step));
    uint32_t cluster = analysis->model->layout.cluster_size;
    if (cluster > TPC_SMS)
        know_count(about, "large_cluster", cluster);
    know_bytes(about);
    know_stages(about);
    know_sms(about);
}

static const char *figure(const subject *about, const char *name, size_t length) {
    for (uint32_t i = 0; i < about->figure_count; i++)
        if (!strncmp(about->figures[i].name, name, length) && !about->figures[i].name[length])
            return about->figures[i].text;
    return NULL;
}

// NULL if it has a figure that is not known.
static const char *filled_in(const subject *about, const char *rest) {
    const char *done = "";
    for (const char *open; (open = strchr(rest, '{'));) {
        size_t length = strcspn(open + 1, "}");
        const char *text = figure(about, open + 1, length);
        if (!text)
            return NULL;
        done = HT_SAY(about->analysis, "%s%.*s%s", done, (int)(open - rest), rest, text);
        rest = open + length + 2;
    }
    return HT_SAY(about->analysis, "%s%s", done, rest);
}

static const char *first_that_fits(const subject *about, const ht_phrase *phrases) {
    const char *text = NULL;
    for (int i = 0; i < HT_MOST_PHRASES && phrases[i].text && !text; i++)
        if (!(phrases[i].traits & ~about->traits))
            text = filled_in(about, phrases[i].text);
    return text ? text : "";
}

void ht_phrases_choose(ht_analysis *analysis, const ht_tally *tally) {
    subject kernel = {.analysis = analysis, .traits = analysis->traits};
    know_kernel(&kernel, tally);
    if (analysis->floor.at_bandwidth)
        analysis->advice = first_that_fits(&kernel, ht_bandwidth_advice);
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        ht_finding *finding = &analysis->findings[i];
        subject about = kernel;
        know_finding(&about, finding, &tally->causes[finding->cause]);
        if (finding->site != HT_NONE)
            know_site(&about, &analysis->launch->kernel->sites[finding->site]);
        finding->evidence = first_that_fits(&about, ht_causes[finding->cause].evidence);
        finding->fix = first_that_fits(&about, ht_waste_advice);
        if (!*finding->fix || about.traits & HT_TRAIT(CLOSED))
            finding->fix = first_that_fits(&about, ht_causes[finding->cause].advice);
        if (finding->probes_own) {
            finding->evidence = "mostly the probes' own cost";
            finding->fix = "Probably nothing to fix: without the probes, little of it is left.";
        }
    }
}
