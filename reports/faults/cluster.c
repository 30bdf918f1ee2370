#include "faults/cluster.h"

#include <string.h>

// The CTAs of a cluster start within microseconds of each other, so a rough rate will do.
static const double CYCLES_PER_NS = 1.7;
static const uint64_t AXIS_ORIGIN = 1ULL << 40;

static bool same_chain(const ht_site *a, const ht_site *b) {
    return a->kind == b->kind && a->frame_count && a->frame_count == b->frame_count &&
           !memcmp(a->frames, b->frames, a->frame_count * sizeof *a->frames);
}

static bool is_probed(const ht_site *site) {
    return site->flags & HT_SITE_PROBED;
}

// The polls of a wait's retry loop are listed too, but they have the line of a probed site.
static bool repeats_a_wait(const ht_kernel *kernel, const ht_site *poll) {
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        if (is_probed(site) && same_chain(site, poll))
            return true;
    return false;
}

static void note_unprobed(ht_site_facts *facts, const ht_site *site) {
    switch (site->kind) {
    case HT_SITE_TMA_LOAD:
    case HT_SITE_MBARRIER_EXPECT: facts->has_hidden_bytes = true; break;
    case HT_SITE_MBARRIER_ARRIVE: facts->has_hidden_arrivals = true; break;
    case HT_SITE_MBARRIER_WAIT:
        facts->has_hidden_waits =
            facts->has_hidden_waits || !repeats_a_wait(facts->launch->kernel, site);
        break;
    case HT_SITE_WGMMA_COMMIT:
    case HT_SITE_WGMMA_WAIT: facts->has_hidden_math = true; break;
    default: break;
    }
}

ht_site_facts ht_site_facts_read(const ht_traced_launch *launch, const ht_structure *structure,
                                 ht_arena *arena) {
    const ht_kernel *kernel = launch->kernel;
    ht_site_facts facts = {.launch = launch,
                           .sites = kernel->sites,
                           .structure = structure,
                           .is_exotic = HT_NEW(arena, bool, kernel->site_count + 1),
                           .barrier_at = HT_NEW(arena, uint16_t, HT_BARRIER_SLOTS),
                           .learnt = HT_NEW(arena, ht_cluster_barrier, HT_MOST_REPLAYED)};
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        facts.is_exotic[i] = kernel->sites[i].flags & HT_SITE_NOT_COUNTABLE;
        if (!is_probed(&kernel->sites[i]))
            note_unprobed(&facts, &kernel->sites[i]);
    }
    return facts;
}

void ht_site_facts_learn(ht_site_facts *facts, ht_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->barrier_count; i++) {
        ht_cluster_barrier *ours = &cluster->barriers[i], *known = facts->learnt;
        while (known < facts->learnt + facts->learnt_count && known->offset != ours->offset)
            known++;
        if (known == facts->learnt + HT_MOST_REPLAYED)
            continue;
        facts->learnt_count += known == facts->learnt + facts->learnt_count;
        known->offset = ours->offset;
        known->arrivers.warps |= ours->arrivers.warps;
        known->arrivers.site = ours->arrivers.site ? ours->arrivers.site : known->arrivers.site;
        ours->arrivers = known->arrivers;
    }
}

bool ht_site_leads_to_load(const ht_site_facts *facts, uint32_t site) {
    while (++site < facts->launch->kernel->site_count) {
        const ht_site *next = &facts->sites[site];
        if (next->kind == HT_SITE_TMA_LOAD || (next->flags & HT_SITE_EXPECTS_TX))
            return true;
        if (next->kind == HT_SITE_EXIT ||
            (is_probed(next) && next->kind != HT_SITE_MBARRIER_EXPECT))
            return false;
    }
    return false;
}

static uint16_t *slot_of(const ht_cluster *cluster, uint32_t operand) {
    return &cluster->facts->barrier_at[ht_barrier_slot(operand)];
}

static bool names_mbarrier(const ht_cluster *cluster, const ht_event *event) {
    ht_site_kind kind = ht_cluster_kind(cluster, event);
    return (ht_kind_contributes(kind) || kind == HT_SITE_MBARRIER_WAIT ||
            kind == HT_SITE_MBARRIER_INIT) &&
           HT_BARRIER_OFFSET(event->operand);
}

ht_cluster_barrier *ht_cluster_barrier_of(const ht_cluster *cluster, const ht_event *event) {
    uint32_t number = names_mbarrier(cluster, event) ? *slot_of(cluster, event->operand) : 0;
    return number ? &cluster->barriers[number - 1] : NULL;
}

static void add_barriers(ht_cluster *cluster, const ht_event *events, size_t count) {
    for (const ht_event *event = events; event < events + count; event++) {
        if (!names_mbarrier(cluster, event) || *slot_of(cluster, event->operand))
            continue;
        if (cluster->barrier_count == HT_MOST_REPLAYED) {
            cluster->is_whole = false;
            return;
        }
        ht_cluster_barrier *barrier = &cluster->barriers[cluster->barrier_count++];
        *barrier =
            (ht_cluster_barrier){.offset = HT_BARRIER_OFFSET(event->operand), .ring = barrier};
        *slot_of(cluster, event->operand) = (uint16_t)cluster->barrier_count;
    }
}

static void note_loss(ht_cluster *cluster, const ht_cluster_warp *warp) {
    const ht_event *first = warp->events;
    while (first < warp->end && (first->flags & HT_EVENT_SALVAGED))
        first++;
    cluster->has_lost = true;
    if (first == warp->end)
        cluster->is_whole = false;
    else
        cluster->known_from = HT_MAX(cluster->known_from, first->end + warp->clock_shift);
}

static void add_warp(ht_cluster *cluster, ht_cluster_warp warp) {
    const ht_warp *traced = warp.traced;
    warp.is_alive =
        (traced->flags & (HT_WARP_STARTED | HT_WARP_EXITED | HT_WARP_MUTED)) == HT_WARP_STARTED;
    if (warp.end > warp.events && (warp.end[-1].flags & HT_EVENT_UNFINISHED)) {
        warp.end--;
        warp.stuck = traced->flags & HT_WARP_EXITED ? NULL : warp.end;
    }
    if (traced->lost_records)
        note_loss(cluster, &warp);
    cluster->is_ordered &= !(traced->flags & HT_WARP_CLOCK_AMBIGUOUS);
    cluster->warps[cluster->warp_count++] = warp;
}

static uint64_t clock_shift(const ht_cluster *cluster, const ht_warp *first) {
    const ht_warp *origin = cluster->warp_count ? cluster->warps->traced : first;
    int32_t later_ns = (int32_t)(first->entry_timer - origin->entry_timer);
    return AXIS_ORIGIN + (uint64_t)(int64_t)(later_ns * CYCLES_PER_NS) - first->entry_clock;
}

static bool add_cta(ht_cluster *cluster, ht_trace *trace, size_t first, uint32_t rank,
                    ht_error *error) {
    const ht_traced_launch *launch = cluster->facts->launch;
    const ht_warp *traced = ht_trace_warps(trace, launch, error) + first;
    size_t count = 0;
    for (uint32_t i = 0; i < cluster->warps_per_cta; i++)
        count += traced[i].event_count;
    ht_event *events = HT_NEW(&cluster->arena, ht_event, count + 1);
    if (!ht_trace_events(trace, launch, first, cluster->warps_per_cta, events, error))
        return false;
    cluster->is_whole &= count > 0;
    add_barriers(cluster, events, count);
    uint64_t shift = clock_shift(cluster, traced);
    for (uint32_t i = 0; i < cluster->warps_per_cta; events += traced[i++].event_count)
        add_warp(cluster, (ht_cluster_warp){&traced[i], events, events + traced[i].event_count,
                                            .rank = rank, .clock_shift = shift});
    return true;
}

bool ht_cluster_open(ht_cluster *cluster, const ht_site_facts *facts, ht_trace *trace,
                     const size_t *first_warps, uint32_t size, ht_error *error) {
    const uint32_t *block = facts->launch->launch.block;
    *cluster = (ht_cluster){.facts = facts,
                            .size = size,
                            .warps_per_cta = (block[0] * block[1] * block[2] + 31) / 32,
                            .is_whole = true,
                            .is_ordered = true};
    cluster->warps = HT_NEW(&cluster->arena, ht_cluster_warp, size * cluster->warps_per_cta);
    cluster->barriers = HT_NEW(&cluster->arena, ht_cluster_barrier, HT_MOST_REPLAYED);
    for (uint32_t rank = 0; rank < size; rank++)
        if (!add_cta(cluster, trace, first_warps[rank], rank, error))
            return false;
    return true;
}

void ht_cluster_rewind(ht_cluster *cluster, uint64_t time) {
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        ht_cluster_warp *warp = &cluster->warps[i];
        uint64_t clock = time - warp->clock_shift;
        warp->is_alive |=
            warp->traced->exit_clock > clock && !(warp->traced->flags & HT_WARP_MUTED);
        while (warp->end > warp->events && warp->end[-1].end > clock)
            warp->stuck = --warp->end;
        if (warp->stuck && warp->stuck->begin > clock)
            warp->stuck = NULL;
        warp->loads = warp->consumes = false;
    }
    for (ht_cluster_barrier *barrier = cluster->barriers;
         barrier < cluster->barriers + cluster->barrier_count; barrier++)
        *barrier =
            (ht_cluster_barrier){barrier->offset, .is_opaque = barrier->is_opaque, .ring = barrier};
}

void ht_cluster_close(ht_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->barrier_count; i++)
        *slot_of(cluster, cluster->barriers[i].offset) = 0;
    ht_arena_free(&cluster->arena);
}
