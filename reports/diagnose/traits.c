// What a kernel does already, and what it is written in, so that advice can fit it.
#include "diagnose/parts.h"
#include "format/makers.h"

static uint32_t from_code(const ht_kernel *kernel, const ht_launch *launch) {
    ht_language language = ht_language_of(kernel, launch);
    uint32_t traits = (language == HT_LANGUAGE_TRITON ? HT_TRAIT(TRITON) : 0) |
                      (language == HT_LANGUAGE_CUTLASS ? HT_TRAIT(CUTLASS) : 0) |
                      (language == HT_LANGUAGE_CLOSED_LIBRARY ? HT_TRAIT(CLOSED) : 0) |
                      (launch->flags & HT_LAUNCH_DEPENDENT ? HT_TRAIT(DEPENDENT) : 0) |
                      (launch->detail == HT_DETAIL_OUTLINE ? HT_TRAIT(OUTLINE) : 0);
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        traits |= site->kind == HT_SITE_WGMMA_WAIT && site->argument ? HT_TRAIT(ISSUES_AHEAD) : 0;
    return traits;
}

uint32_t ht_narrow_load_bytes(const ht_kernel *kernel) {
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (!ht_site_is_batch(site) || !site->loop)
            continue;
        const ht_work *loads = ht_loop_work(kernel, site->loop, HT_WORK_GLOBAL_LOAD).heaviest;
        bool narrow = loads && loads->bytes < HT_NARROWEST_COPY * loads->count;
        return narrow ? loads->bytes / loads->count : 0;
    }
    return 0;
}

static uint32_t from_roles(const ht_analysis *analysis) {
    uint32_t consumers = 0, traits = 0;
    for (uint32_t i = 0; i < analysis->role_count; i++) {
        consumers += ht_role_does_math(analysis->roles[i].kind);
        traits |= analysis->roles[i].kind == HT_ROLE_PRODUCER ? HT_TRAIT(PRODUCER) : 0;
    }
    return traits | (consumers ? HT_TRAIT(HAS_MATH) : 0) |
           (consumers > 1 ? HT_TRAIT(SEVERAL_CONSUMERS) : 0);
}

static bool work_is_even(const ht_analysis *analysis) {
    double least = INFINITY, most = 0;
    for (const ht_sm_summary *sm = analysis->sms; sm < analysis->sms + analysis->sm_count; sm++) {
        least = sm->cta_count ? fmin(least, sm->cycles[HT_USE_BUSY]) : least;
        most = fmax(most, sm->cycles[HT_USE_BUSY]);
    }
    return analysis->coverage_pct == 100 && most <= least * (1 + HT_SAME_WORK);
}

uint32_t ht_traits_find(const ht_analysis *analysis, const ht_tally *tally) {
    uint32_t slots = 0;
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        slots += analysis->sms[i].slot_count;
    bool one_wave = analysis->cta_count <= slots;
    bool none_to_spare = tally->ctas_taking_turns || tally->stores_in_loop ||
                         (one_wave && tally->whole_tiles <= tally->consumers);
    bool no_reuse = analysis->bytes.through_l2 <= HT_LITTLE_REUSE * analysis->bytes.needed;
    return from_code(analysis->launch->kernel, &analysis->launch->launch) | from_roles(analysis) |
           (tally->ctas_taking_turns || tally->ctas_handing_over ? HT_TRAIT(TAKES_TURNS) : 0) |
           (analysis->model->structure.uses_mma_sync ? HT_TRAIT(MMA_SYNC) : 0) |
           (analysis->tma_store_count ? HT_TRAIT(TMA_STORE) : 0) |
           (none_to_spare ? HT_TRAIT(NO_MATH_TO_SPARE) : 0) | (one_wave ? HT_TRAIT(ONE_WAVE) : 0) |
           (analysis->occupancy.resident_ctas > 1 ? HT_TRAIT(SHARES_SM) : 0) |
           (analysis->model->layout.cluster_size > 1 ? HT_TRAIT(CLUSTER) : 0) |
           (tally->states[HT_STATE_SPIN_WAIT].count ? HT_TRAIT(SPLIT_K) : 0) |
           (work_is_even(analysis) ? HT_TRAIT(EVEN_WORK) : 0) | (no_reuse ? HT_TRAIT(NO_REUSE) : 0);
}
