// Surveys a sample of a launch's CTAs, and gives each warp its role.
#include "model/survey.h"

enum {
    SAMPLE_CLUSTERS = 12,
    SAMPLE_EVENTS = 1 << 20,
};

// One instruction waits for cp.async loads and for TMA stores. The nearest commit tells which.
static bool *find_copy_waits(const ht_kernel *kernel, ht_arena *arena) {
    bool *for_loads = HT_NEW(arena, bool, kernel->site_count);
    const ht_site *before = NULL, *after = kernel->sites, *end = after + kernel->site_count;
    for (const ht_site *site = kernel->sites; site < end; site++) {
        before = site->kind == HT_SITE_COPY_COMMIT ? site : before;
        while (after < end && (after < site || after->kind != HT_SITE_COPY_COMMIT))
            after++;
        bool looks_ahead = after < end && (!before || after->offset - site->offset <
                                                          site->offset - before->offset);
        const ht_site *nearest = looks_ahead ? after : before;
        for_loads[site - kernel->sites] =
            site->kind == HT_SITE_COPY_WAIT && nearest && nearest->flags & HT_SITE_COMMITS_LOADS;
    }
    return for_loads;
}

typedef struct sample {
    ht_survey *seen;
    const ht_layout *layout;
    bool *is_read; // by CTA
    ht_buffer scratch;
} sample;

// Reads clusters from all over those that exited, or those that did not.
static bool survey_some(sample *from, bool exited, ht_error *error) {
    const ht_layout *layout = from->layout;
    uint32_t *recorded = NULL, count = 0;
    for (uint32_t i = 0; i < layout->cta_count; i++)
        if (layout->ctas[i].exited == exited && ht_layout_event_count(layout, &layout->ctas[i]))
            *HT_PUSH(from->seen->arena, recorded, count) = i;
    uint64_t read = 0;
    uint32_t picks = HT_MIN(count, (uint32_t)SAMPLE_CLUSTERS);
    for (uint32_t pick = 0; pick < picks && read < SAMPLE_EVENTS; pick++)
        for (uint32_t at = recorded[(uint64_t)pick * count / picks]; !from->is_read[at];
             at = layout->next_in_cluster[at]) {
            const ht_cta_summary *cta = &layout->ctas[at];
            const ht_event *events = ht_layout_events(layout, cta, &from->scratch, error);
            if (!events)
                return false;
            ht_survey_cta(from->seen, layout->warps + cta->first_warp, cta->warp_count, events);
            read += ht_layout_event_count(layout, cta);
            from->is_read[at] = true;
        }
    return true;
}

static bool survey_sample(ht_survey *seen, const ht_layout *layout, ht_arena *arena,
                          ht_error *error) {
    sample from = {seen, layout, .is_read = HT_NEW(arena, bool, layout->cta_count + 1)};
    bool ok = survey_some(&from, true, error) && survey_some(&from, false, error);
    ht_buffer_free(&from.scratch);
    return ok;
}

static ht_role_kind role_of(const ht_survey *seen, uint32_t warp) {
    uint8_t does = seen->does[warp];
    const uint8_t *group = &seen->does[warp - warp % HT_WARPGROUP_WARPS];
    for (uint32_t i = 0; does & HT_DOES_MATH && i < HT_WARPGROUP_WARPS; i++)
        does |= group[i] & HT_DOES_MATH ? group[i] : 0;
    bool others_load = seen->structure->ring_count && !seen->structure->rings[0].of_copies;
    bool copies_in = does & HT_DOES_COPIES && !(does & HT_DOES_MATH && others_load);
    bool loads = does & (HT_DOES_LOADS | HT_DOES_FILL) || copies_in;
    if (does & HT_DOES_MATH)
        return loads ? HT_ROLE_BOTH : HT_ROLE_CONSUMER;
    if (loads)
        return HT_ROLE_PRODUCER;
    return does & HT_DOES_STORES ? HT_ROLE_STORE : HT_ROLE_OTHER;
}

static void form_roles(ht_survey *seen, const ht_layout *layout, ht_arena *arena) {
    ht_structure *structure = seen->structure;
    uint32_t warp_count = 1, role_of_kind[HT_ROLE_KIND_COUNT] = {0}; // plus one
    for (size_t i = 0; i < layout->launch->warp_count; i++)
        warp_count = HT_MAX(warp_count, layout->warps[i].warp % HT_MOST_WARPS + 1U);

    for (uint32_t warp = 0; warp < warp_count; warp++) {
        ht_role_kind kind = role_of(seen, warp);
        if (!role_of_kind[kind] ||
            (seen->does[warp] & HT_DOES_MATH && !(warp % HT_WARPGROUP_WARPS))) {
            HT_PUSH(arena, structure->roles, structure->role_count)->kind = kind;
            role_of_kind[kind] = structure->role_count;
        }
        structure->loads_asynchronously |= kind == HT_ROLE_PRODUCER || kind == HT_ROLE_BOTH;
        structure->role_of_warp[warp] = role_of_kind[kind] - 1;
        structure->roles[role_of_kind[kind] - 1].warps |= 1ULL << warp;
    }
}

// A load by a map that the host never saw brings its share of what its barrier is told to expect.
static void share_out_bytes(const ht_survey *seen, ht_traffic *traffic) {
    const ht_kernel *kernel = seen->launch->kernel;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const ht_barrier_use *used = &seen->barriers[seen->barrier_of_site[i]];
        if (kernel->sites[i].kind != HT_SITE_TMA_LOAD || traffic->sites[i].bytes ||
            !used->unknown_loads || used->announced_bytes <= used->known_bytes)
            continue;
        uint32_t sharers = ht_load_receivers(&seen->launch->launch, &kernel->sites[i]);
        traffic->sites[i].bytes =
            (uint32_t)((used->announced_bytes - used->known_bytes) / used->unknown_loads / sharers);
    }
}

bool ht_structure_infer(ht_structure *structure, const ht_layout *layout, const ht_code *code,
                        ht_traffic *traffic, ht_arena *arena, ht_error *error) {
    *structure = (ht_structure){.barrier_at = HT_NEW(arena, uint16_t, HT_BARRIER_SLOTS)};
    structure->waits_for_copies = find_copy_waits(layout->launch->kernel, arena);
    structure->feeds = HT_NEW(arena, ht_feed, layout->launch->kernel->site_count);
    ht_arena scratch = {0};
    ht_survey *seen = HT_NEW(&scratch, ht_survey, 1);
    seen->launch = layout->launch;
    seen->code = code;
    seen->traffic = traffic;
    seen->structure = structure;
    seen->arena = &scratch;
    ht_survey_begin(seen);
    bool ok = survey_sample(seen, layout, &scratch, error);
    if (ok) {
        ht_rings_form(seen, arena);
        form_roles(seen, layout, arena);
        share_out_bytes(seen, traffic);
        structure->uses_mma_sync = seen->run_cycles > seen->wgmma_cycles;
    }
    ht_arena_free(&scratch);
    return ok;
}
