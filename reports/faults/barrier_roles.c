// Learns what each barrier is for from the order of each warp's own events, with no use of time.
#include "faults/cluster.h"

// The waits that came just before a barrier's fills.
typedef struct pairing {
    ht_cluster_barrier *guard;
    const ht_event *last_wait;
    uint64_t guarded_fills;
    uint64_t loader_waits; // on this barrier, by warps that load
    bool is_mixed;
} pairing;

typedef struct role_search {
    ht_cluster *cluster;
    pairing *pairings;                 // by barrier
    ht_cluster_barrier **last_barrier; // by site
} role_search;

static bool is_countable(const ht_site *site, const ht_event *event) {
    bool has_lanes = site->kind == HT_SITE_MBARRIER_ARRIVE || site->kind == HT_SITE_MBARRIER_EXPECT;
    return (event->flags & (HT_EVENT_HAS_VALUE | HT_EVENT_SCATTERED)) == HT_EVENT_HAS_VALUE &&
           (event->lanes || !has_lanes) && (event->ranks || !(site->flags & HT_SITE_MULTICAST));
}

static void note_use(ht_cluster *cluster, ht_cluster_warp *warp, const ht_event *event) {
    const ht_site *site = ht_cluster_site(cluster, event);
    ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, event);
    warp->consumes |= site->mma_count > 0;
    cluster->has_strays |= ht_kind_contributes(site->kind) &&
                           (!barrier || (event->lanes && (event->flags & HT_EVENT_SCATTERED)));
    cluster->has_stray_waits |= site->kind == HT_SITE_MBARRIER_WAIT && !barrier;
    if (!barrier)
        return;
    warp->loads |= site->kind == HT_SITE_TMA_LOAD;
    barrier->takes_bytes |= site->kind == HT_SITE_TMA_LOAD || (site->flags & HT_SITE_EXPECTS_TX);
    if (site->kind == HT_SITE_MBARRIER_ARRIVE)
        barrier->arrivers =
            (ht_arrivers){barrier->arrivers.warps | 1U << warp->traced->warp % 32, site};
    barrier->is_multicast |= site->flags & HT_SITE_MULTICAST;
    barrier->is_waited |= site->kind == HT_SITE_MBARRIER_WAIT;
    barrier->is_opaque |= !is_countable(site, event) || cluster->facts->is_exotic[event->site];
}

static ht_cluster_barrier *ring_of(ht_cluster_barrier *barrier) {
    while (barrier->ring != barrier)
        barrier = barrier->ring;
    return barrier;
}

// Barriers that one line of code uses for one purpose are stages of one array.
static void join_rings(role_search *work, const ht_event *event, ht_cluster_barrier *barrier) {
    ht_cluster_barrier **last = &work->last_barrier[work->cluster->facts->first_alike[event->site]];
    if (*last && (*last)->takes_bytes == barrier->takes_bytes)
        ring_of(barrier)->ring = ring_of(*last);
    *last = barrier;
}

static void note_fill(role_search *work, const ht_cluster_barrier *barrier, const ht_event *wait) {
    pairing *pair = &work->pairings[barrier - work->cluster->barriers];
    ht_cluster_barrier *guard = ht_cluster_barrier_of(work->cluster, wait);
    if (!guard || guard->takes_bytes || wait == pair->last_wait)
        return;
    guard->guards_loads = true;
    pair->is_mixed |= pair->guard && pair->guard != guard;
    pair->guard = guard;
    pair->last_wait = wait;
    pair->guarded_fills++;
}

static void follow(role_search *work, ht_cluster_warp *warp) {
    const ht_cluster *cluster = work->cluster;
    const ht_event *wait = NULL;
    for (ptrdiff_t i = 0; i < warp->end - warp->events + !!warp->stuck; i++) {
        const ht_event *event = &warp->events[i];
        ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, event);
        ht_site_kind kind = ht_cluster_kind(cluster, event);
        if (!barrier || kind == HT_SITE_MBARRIER_INIT)
            continue;
        join_rings(work, event, barrier);
        if (kind == HT_SITE_TMA_LOAD)
            note_fill(work, barrier, wait);
        if (kind != HT_SITE_MBARRIER_WAIT)
            continue;
        wait = event;
        barrier->is_waited_in_loop |= ht_cluster_site(cluster, event)->flags & HT_SITE_IN_LOOP;
        warp->consumes |= barrier->takes_bytes;
        work->pairings[barrier - cluster->barriers].loader_waits += warp->loads;
        barrier->guards_loads |= event == warp->stuck && !barrier->takes_bytes &&
                                 ht_site_leads_to_load(cluster->facts, event->site);
    }
}

// A producer may wait once more than it fills: at its end, or where it is stuck.
static void pair_up(role_search *work, ht_cluster_barrier *barrier) {
    const ht_cluster *cluster = work->cluster;
    const pairing *pair = &work->pairings[barrier - cluster->barriers];
    if (!pair->guard || pair->is_mixed)
        return;
    uint64_t waits = work->pairings[pair->guard - cluster->barriers].loader_waits;
    if (waits > pair->guarded_fills + cluster->size || pair->guard->full)
        return;
    barrier->empty = pair->guard;
    pair->guard->full = barrier;
}

void ht_cluster_find_roles(ht_cluster *cluster) {
    uint32_t site_count = cluster->facts->launch->kernel->site_count;
    role_search work = {cluster, HT_NEW(&cluster->arena, pairing, cluster->barrier_count + 1),
                        HT_NEW(&cluster->arena, ht_cluster_barrier *, site_count + 1)};
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        ht_cluster_warp *warp = &cluster->warps[i];
        for (const ht_event *event = warp->events; event < warp->end; event++)
            note_use(cluster, warp, event);
        ht_cluster_barrier *awaited = ht_cluster_barrier_of(cluster, warp->stuck);
        if (awaited)
            awaited->is_waited = true;
    }
    for (uint32_t i = 0; i < cluster->warp_count; i++)
        follow(&work, &cluster->warps[i]);
    for (uint32_t i = 0; i < cluster->barrier_count; i++) {
        pair_up(&work, &cluster->barriers[i]);
        cluster->barriers[i].ring = ring_of(&cluster->barriers[i]);
    }
}
