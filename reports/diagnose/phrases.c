// Picks the evidence and the advice that fit a finding from its cause's row, and fills them in.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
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
    if (!ring || !ring->latency.count)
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

static void know_finding(subject *about, const ht_finding *finding, const ht_cause_tally *cause) {
    const ht_analysis *analysis = about->analysis;
    know_count(about, "each", cause->count ? cause->cycles / (double)cause->count : 0);
    know_count(about, "each_tile", cause->cycles / fmax((double)analysis->tiles, 1));
    if (analysis->coverage_pct == 100)
        know_count(about, "each_cta", cause->cycles / analysis->cta_count);
    know_ring(about, ring_of(analysis, finding));
    if (finding->site == HT_NONE)
        return;
    const ht_site *site = &analysis->launch->kernel->sites[finding->site];
    if (ht_site_is_batch(site) || site->kind == HT_SITE_WGMMA_WAIT)
        about->traits |= HT_TRAIT_AT_WGMMA;
}

static uint32_t kernel_traits(const ht_analysis *analysis, const ht_tally *tally) {
    uint32_t consumers = 0, slots = 0;
    for (uint32_t i = 0; i < analysis->role_count; i++)
        consumers += ht_role_does_math(analysis->roles[i].kind);
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        slots += analysis->sms[i].slot_count;
    bool one_wave = analysis->cta_count <= slots;
    bool none_to_spare = tally->ctas_taking_turns || tally->stores_in_loop ||
                         (one_wave && tally->whole_tiles <= tally->consumers);
    return (analysis->tma_store_count ? HT_TRAIT_TMA_STORE : 0) |
           (none_to_spare ? HT_TRAIT_NO_MATH_TO_SPARE : 0) | (one_wave ? HT_TRAIT_ONE_WAVE : 0) |
           (consumers > 1 ? HT_TRAIT_SEVERAL_CONSUMERS : 0) |
           (analysis->model->layout.cluster_size > 1 ? HT_TRAIT_CLUSTER : 0);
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
    subject kernel = {.analysis = analysis, .traits = kernel_traits(analysis, tally)};
    know_sms(&kernel);
    for (uint32_t i = 0; i < analysis->finding_count; i++) {
        ht_finding *finding = &analysis->findings[i];
        subject about = kernel;
        know_finding(&about, finding, &tally->causes[finding->cause]);
        finding->evidence = first_that_fits(&about, ht_causes[finding->cause].evidence);
        finding->fix = first_that_fits(&about, ht_causes[finding->cause].advice);
    }
}
