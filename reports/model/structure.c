// A full barrier is one that loads complete on. Full barriers that share a load or a wait
// instruction are the stages of one stage ring. An unrolled loop gives each stage instructions of
// its own; those stages lie next to each other in memory, and feed the same work.
#include "model/structure.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_CLUSTERS = 12,
    SAMPLE_EVENTS = 1 << 20,
    ARRAY_BYTES = 256, // of one ring's barriers, at most
};
enum {
    DOES_MATH = 1,
    DOES_LOADS = 2,
    DOES_STORES = 4,
    DOES_COPIES = 8,
    DOES_FILL = 16
};

// The majority of a stream of values, if it has one.
typedef struct vote {
    uint32_t value, lead, count;
} vote;

typedef struct usage {
    uint32_t offset, set;
    uint64_t loads, waits, math_waits, waits_before_math, math_arrivals;
    uint64_t other_arrivers; // a bit for each warp
    vote load_site, wait_site, batch_site;
    vote empty;           // the barrier waited on before a load on this one
    uint32_t feeds;       // the reverse: a barrier loaded on after a wait on this one
    uint32_t first_feeds; // the same, by the first load after it
} usage;

typedef struct survey {
    const ht_kernel *kernel;
    ht_structure *structure;
    usage barriers[HT_MOST_BARRIERS];
    uint32_t barrier_count;
    uint32_t *barrier_of_site; // one that the site has used, or 0
    uint8_t does[HT_MOST_WARPS];
} survey;

static void cast(vote *poll, uint32_t value) {
    if (!poll->lead)
        poll->value = value;
    poll->lead += poll->value == value ? 1 : -1;
    poll->count++;
}

static uint32_t barrier_index(survey *seen, uint32_t operand) {
    uint16_t *index = &seen->structure->barrier_at[ht_barrier_slot(operand)];
    if (!*index && seen->barrier_count < HT_MOST_BARRIERS) {
        *index = seen->barrier_count++;
        seen->barriers[*index] = (usage){.offset = HT_BARRIER_OFFSET(operand), .set = *index};
    }
    return *index;
}

static uint32_t set_of(survey *seen, uint32_t index) {
    while (seen->barriers[index].set != index)
        index = seen->barriers[index].set;
    return index;
}

static void unite(survey *seen, uint32_t a, uint32_t b) {
    a = set_of(seen, a);
    b = set_of(seen, b);
    seen->barriers[HT_MAX(a, b)].set = HT_MIN(a, b);
}

static void share_site(survey *seen, uint32_t site, uint32_t index) {
    if (!seen->barrier_of_site[site])
        seen->barrier_of_site[site] = index;
    else if (index)
        unite(seen, seen->barrier_of_site[site], index);
}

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

static uint8_t deeds(const ht_site *site) {
    switch (site->kind) {
    case HT_SITE_TMA_LOAD: return DOES_LOADS;
    case HT_SITE_TMA_STORE: return DOES_STORES;
    case HT_SITE_COPY_COMMIT: return site->flags & HT_SITE_COMMITS_LOADS ? DOES_COPIES : 0;
    default: return ht_site_is_batch(site) ? DOES_MATH : 0;
    }
}

// A stage may take turns among several full barriers, one of which has instructions of its own.
static void share_empty(survey *seen, uint32_t empty, uint32_t full) {
    uint32_t other = seen->barriers[empty].first_feeds;
    int64_t distance = (int64_t)seen->barriers[other].offset - seen->barriers[full].offset;
    if (other && llabs(distance) <= ARRAY_BYTES)
        unite(seen, other, full);
    seen->barriers[empty].first_feeds = full;
}

static void survey_warp(survey *seen, const ht_event *events, uint32_t count, uint32_t warp) {
    bool math = seen->does[warp] & DOES_MATH;
    uint32_t waited = 0;     // the last barrier waited on since the last batch
    bool has_loaded = false; // since then
    for (const ht_event *event = events; event < events + count; event++) {
        const ht_site *site = &seen->kernel->sites[event->site];
        if (ht_site_is_batch(site) && waited) {
            seen->barriers[waited].waits_before_math++;
            cast(&seen->barriers[waited].batch_site, event->site);
            waited = 0;
        }
        if (site->kind != HT_SITE_TMA_LOAD && site->kind != HT_SITE_MBARRIER_WAIT &&
            site->kind != HT_SITE_MBARRIER_ARRIVE)
            continue;
        uint32_t index = barrier_index(seen, event->operand);
        usage *barrier = &seen->barriers[index];
        if (site->kind == HT_SITE_MBARRIER_WAIT) {
            barrier->waits++;
            barrier->math_waits += math;
            cast(&barrier->wait_site, event->site);
            share_site(seen, event->site, index);
            waited = index;
            has_loaded = false;
            continue;
        }
        if (site->kind == HT_SITE_TMA_LOAD) {
            barrier->loads++;
            share_site(seen, event->site, index);
            if (!math && waited && index && !has_loaded)
                share_empty(seen, waited, index);
            has_loaded = true;
        } else if (math) {
            barrier->math_arrivals++;
            continue;
        } else {
            barrier->other_arrivers |= 1ULL << warp;
        }
        if (site->kind == HT_SITE_TMA_LOAD || !barrier->loads)
            cast(&barrier->load_site, event->site);
        if (waited && waited != index) {
            cast(&barrier->empty, waited);
            if (site->kind == HT_SITE_TMA_LOAD)
                seen->barriers[waited].feeds = index;
        }
    }
}

static void survey_cta(survey *seen, const ht_warp *warps, uint32_t count, const ht_event *events) {
    const ht_event *at = events;
    for (const ht_warp *warp = warps; warp < warps + count; at += warp++->event_count) {
        uint32_t id = warp->warp % HT_MOST_WARPS;
        for (uint32_t i = 0; i < warp->event_count; i++)
            seen->does[id] |= deeds(&seen->kernel->sites[at[i].site]);
        for (uint32_t i = 0; i < HT_WARPGROUP_WARPS; i++)
            seen->does[id - id % HT_WARPGROUP_WARPS + i] |= seen->does[id] & DOES_MATH;
    }
    for (const ht_warp *warp = warps; warp < warps + count; events += warp++->event_count)
        survey_warp(seen, events, warp->event_count, warp->warp % HT_MOST_WARPS);
}

static bool survey_sample(survey *seen, const ht_layout *layout, ht_arena *arena, ht_error *error) {
    uint32_t *recorded = NULL, count = 0;
    for (uint32_t i = 0; i < layout->cta_count; i++)
        if (ht_layout_event_count(layout, &layout->ctas[i]))
            *HT_PUSH(arena, recorded, count) = i;
    ht_buffer scratch = {0};
    uint64_t read = 0;
    uint32_t picks = HT_MIN(count, (uint32_t)SAMPLE_CLUSTERS);
    bool ok = true;
    for (uint32_t pick = 0; ok && pick < picks && read < SAMPLE_EVENTS; pick++) {
        uint32_t first = recorded[(uint64_t)pick * count / picks], index = first;
        do {
            const ht_cta_summary *cta = &layout->ctas[index];
            const ht_event *events = ht_layout_events(layout, cta, &scratch, error);
            ok = events != NULL;
            if (ok)
                survey_cta(seen, layout->warps + cta->first_warp, cta->warp_count, events);
            read += ht_layout_event_count(layout, cta);
            index = layout->next_in_cluster[index];
        } while (ok && index != first);
    }
    ht_buffer_free(&scratch);
    return ok;
}

static void classify_barriers(survey *seen) {
    ht_barrier *barriers = seen->structure->barriers;
    for (uint32_t i = 1; i < seen->barrier_count; i++) {
        const usage *used = &seen->barriers[i];
        if (used->loads)
            barriers[i].kind = HT_BARRIER_FULL;
        else if (used->other_arrivers && !used->math_arrivals &&
                 used->waits_before_math * 2 > used->waits)
            barriers[i].kind = HT_BARRIER_HAND_FILLED;
        for (uint32_t warp = 0; warp < HT_MOST_WARPS; warp++)
            if (barriers[i].kind == HT_BARRIER_HAND_FILLED && used->other_arrivers >> warp & 1)
                seen->does[warp] |= DOES_FILL;
    }
    uint64_t rhythm = 0;
    for (uint32_t i = 1; i < seen->barrier_count; i++) {
        const vote *empty = &seen->barriers[i].empty;
        if (ht_barrier_is_full(&barriers[i]) && empty->count &&
            !ht_barrier_is_full(&barriers[empty->value])) {
            barriers[i].empty = empty->value;
            barriers[empty->value].kind = HT_BARRIER_EMPTY;
            rhythm = HT_MAX(rhythm, seen->barriers[empty->value].waits);
        }
    }
    // Whatever else a producer waits for the consumers on, about as often, also frees a stage.
    for (uint32_t i = 1; rhythm && i < seen->barrier_count; i++) {
        const usage *used = &seen->barriers[i];
        if (!barriers[i].kind && used->math_arrivals && !used->math_waits &&
            used->waits * 2 > rhythm)
            barriers[i].kind = HT_BARRIER_EMPTY;
    }
}

static bool same_line(const ht_site *a, const ht_site *b) {
    return a->frame_count == b->frame_count &&
           (!a->frame_count || !memcmp(a->frames, b->frames, a->frame_count * sizeof *a->frames));
}

static bool are_unrolled_stages(const survey *seen, const usage *a, const usage *b) {
    const ht_site *sites = seen->kernel->sites;
    if (b->offset - a->offset > 16 || a->waits > 2 * b->waits || b->waits > 2 * a->waits ||
        !a->waits_before_math != !b->waits_before_math ||
        !same_line(&sites[a->wait_site.value], &sites[b->wait_site.value]))
        return false;
    const ht_site *first = &sites[a->batch_site.value], *second = &sites[b->batch_site.value];
    return first->mma_count == second->mma_count && first->flops == second->flops;
}

// Lists the full barriers by address, and joins the stages of unrolled loops.
static uint32_t order_full_barriers(survey *seen, uint32_t *order) {
    uint32_t count = 0, members[HT_MOST_BARRIERS] = {0};
    for (uint32_t slot = 0; slot < HT_BARRIER_SLOTS; slot++) {
        uint32_t index = seen->structure->barrier_at[slot];
        if (ht_barrier_is_full(&seen->structure->barriers[index])) {
            order[count++] = index;
            members[set_of(seen, index)]++;
        }
    }
    bool previous_alone = false;
    for (uint32_t i = 0; i < count; i++) {
        bool alone = set_of(seen, order[i]) == order[i] && members[order[i]] == 1;
        if (alone && previous_alone &&
            are_unrolled_stages(seen, &seen->barriers[order[i - 1]], &seen->barriers[order[i]]))
            unite(seen, order[i - 1], order[i]);
        previous_alone = alone;
    }
    return count;
}

static int by_use(const void *left, const void *right) {
    const ht_ring_shape *a = left, *b = right;
    if (a->waits != b->waits)
        return a->waits > b->waits ? -1 : 1;
    return (a->barriers[0] > b->barriers[0]) - (a->barriers[0] < b->barriers[0]);
}

// Some kernels turn through more full barriers than they have stages, so that no full barrier
// keeps to one empty barrier. The empty barriers are then the stages.
static void recount_stages(survey *seen, ht_ring_shape *ring, ht_arena *arena) {
    uint32_t first = barrier_index(seen, ring->barriers[0]), *empties = NULL, count = 0;
    const vote *pairing = &seen->barriers[first].empty;
    for (uint32_t slot = 0; pairing->lead * 2 < pairing->count && slot < HT_BARRIER_SLOTS; slot++) {
        uint32_t index = seen->structure->barrier_at[slot];
        if (seen->structure->barriers[index].kind == HT_BARRIER_EMPTY &&
            set_of(seen, seen->barriers[index].feeds) == set_of(seen, first))
            *HT_PUSH(arena, empties, count) = seen->barriers[index].offset;
    }
    if (count > 1 && count < ring->stages) {
        ring->barriers = empties;
        ring->stages = count;
        ring->by_empty_barriers = true;
    }
}

static void number_stages(survey *seen, uint32_t index) {
    const ht_ring_shape *ring = &seen->structure->rings[index];
    for (uint32_t stage = 0; stage < ring->stages; stage++) {
        ht_barrier *barrier =
            &seen->structure->barriers[barrier_index(seen, ring->barriers[stage])];
        barrier->ring = index;
        barrier->stage = stage;
    }
}

static void form_rings(survey *seen, ht_arena *arena) {
    ht_structure *structure = seen->structure;
    uint32_t order[HT_MOST_BARRIERS];
    ht_ring_shape *ring_of_set[HT_MOST_BARRIERS] = {0};
    uint32_t count = order_full_barriers(seen, order);
    structure->rings = HT_NEW(arena, ht_ring_shape, count);
    for (uint32_t i = 0; i < count; i++) {
        const usage *used = &seen->barriers[order[i]];
        ht_ring_shape **ring = &ring_of_set[set_of(seen, order[i])];
        if (!*ring) {
            *ring = &structure->rings[structure->ring_count++];
            (*ring)->load_site = used->load_site.value;
            (*ring)->wait_site = used->waits ? used->wait_site.value : HT_NONE;
        }
        *HT_PUSH(arena, (*ring)->barriers, (*ring)->stages) = used->offset;
        (*ring)->waits += used->math_waits ? used->math_waits : used->waits;
    }
    qsort(structure->rings, structure->ring_count, sizeof *structure->rings, by_use);
    for (uint32_t i = 0; i < structure->ring_count; i++) {
        ht_ring_shape *ring = &structure->rings[i];
        ring->per_step = ring->waits * 3 > structure->rings[0].waits * 2;
        number_stages(seen, i);
        recount_stages(seen, ring, arena);
        number_stages(seen, i);
    }
}

static ht_role_kind role_of(const survey *seen, uint32_t warp) {
    uint8_t does = seen->does[warp];
    if (does & DOES_MATH)
        for (uint32_t i = 0; i < HT_WARPGROUP_WARPS; i++)
            does |= seen->does[warp - warp % HT_WARPGROUP_WARPS + i];
    // Beside a ring, a consumer's own copies are of small things such as a bias.
    bool copies_in = does & DOES_COPIES && !(does & DOES_MATH && seen->structure->ring_count);
    bool loads = does & (DOES_LOADS | DOES_FILL) || copies_in;
    if (does & DOES_MATH)
        return loads ? HT_ROLE_BOTH : HT_ROLE_CONSUMER;
    if (loads)
        return HT_ROLE_PRODUCER;
    return does & DOES_STORES ? HT_ROLE_STORE : HT_ROLE_OTHER;
}

static void form_roles(survey *seen, const ht_layout *layout, ht_arena *arena) {
    ht_structure *structure = seen->structure;
    uint32_t warp_count = 1, role_of_kind[HT_ROLE_KIND_COUNT] = {0}; // plus one
    for (size_t i = 0; i < layout->launch->warp_count; i++)
        warp_count = HT_MAX(warp_count, layout->warps[i].warp % HT_MOST_WARPS + 1U);

    for (uint32_t warp = 0; warp < warp_count; warp++) {
        ht_role_kind kind = role_of(seen, warp);
        if (!role_of_kind[kind] || (seen->does[warp] & DOES_MATH && !(warp % HT_WARPGROUP_WARPS))) {
            HT_PUSH(arena, structure->roles, structure->role_count)->kind = kind;
            role_of_kind[kind] = structure->role_count;
        }
        structure->loads_asynchronously |= kind == HT_ROLE_PRODUCER || kind == HT_ROLE_BOTH;
        structure->role_of_warp[warp] = role_of_kind[kind] - 1;
        structure->roles[role_of_kind[kind] - 1].warps |= 1ULL << warp;
    }
}

bool ht_structure_infer(ht_structure *structure, const ht_layout *layout, ht_arena *arena,
                        ht_error *error) {
    *structure = (ht_structure){.barrier_at = HT_NEW(arena, uint16_t, HT_BARRIER_SLOTS)};
    structure->waits_for_copies = find_copy_waits(layout->launch->kernel, arena);
    ht_arena scratch = {0};
    survey *seen = HT_NEW(&scratch, survey, 1);
    seen->kernel = layout->launch->kernel;
    seen->structure = structure;
    seen->barrier_count = 1;
    seen->barrier_of_site = HT_NEW(&scratch, uint32_t, seen->kernel->site_count);
    bool ok = survey_sample(seen, layout, &scratch, error);
    if (ok) {
        structure->barriers = HT_NEW(arena, ht_barrier, seen->barrier_count);
        structure->barrier_count = seen->barrier_count;
        classify_barriers(seen);
        form_rings(seen, arena);
        form_roles(seen, layout, arena);
    }
    ht_arena_free(&scratch);
    return ok;
}
