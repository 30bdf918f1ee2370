// What a cluster does with each barrier. Its rings and their stages are the model's.
#include "faults/cluster.h"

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
    barrier->is_loaded |= site->kind == HT_SITE_TMA_LOAD;
    barrier->takes_bytes |= site->kind == HT_SITE_TMA_LOAD || (site->flags & HT_SITE_EXPECTS_TX);
    if (site->kind == HT_SITE_MBARRIER_ARRIVE)
        barrier->arrivers =
            (ht_arrivers){barrier->arrivers.warps | 1U << warp->traced->warp % 32, site};
    barrier->is_multicast |= site->flags & HT_SITE_MULTICAST;
    barrier->is_waited |= site->kind == HT_SITE_MBARRIER_WAIT;
    barrier->is_opaque |= !is_countable(site, event) || cluster->facts->is_exotic[event->site];
}

static void note_waits(const ht_cluster *cluster, ht_cluster_warp *warp) {
    for (ptrdiff_t i = 0; i < warp->end - warp->events + !!warp->stuck; i++) {
        const ht_event *event = &warp->events[i];
        ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, event);
        if (!barrier || ht_cluster_kind(cluster, event) != HT_SITE_MBARRIER_WAIT)
            continue;
        barrier->is_waited_in_loop |= ht_cluster_site(cluster, event)->flags & HT_SITE_IN_LOOP;
        warp->consumes |= barrier->takes_bytes;
        barrier->guards_loads |= event == warp->stuck && !barrier->takes_bytes &&
                                 ht_site_leads_to_load(cluster->facts, event->site);
    }
}

static void place_in_ring(const ht_cluster *cluster, ht_cluster_barrier *barrier) {
    const ht_structure *structure = cluster->facts->structure;
    const ht_barrier *known = ht_structure_barrier(structure, barrier->offset);
    barrier->guards_loads |= known->kind == HT_BARRIER_EMPTY && !barrier->takes_bytes;
    for (ht_cluster_barrier *other = cluster->barriers + cluster->barrier_count;
         known->array && other-- > cluster->barriers;) {
        const ht_barrier *theirs = ht_structure_barrier(structure, other->offset);
        if (theirs->array == known->array)
            barrier->ring = other;
        if (known->full && theirs == &structure->barriers[known->full] && other->takes_bytes) {
            barrier->full = other;
            other->empty = barrier;
        }
    }
}

void ht_cluster_find_roles(ht_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        ht_cluster_warp *warp = &cluster->warps[i];
        for (const ht_event *event = warp->events; event < warp->end; event++)
            note_use(cluster, warp, event);
        ht_cluster_barrier *awaited = ht_cluster_barrier_of(cluster, warp->stuck);
        if (awaited)
            awaited->is_waited = true;
    }
    for (uint32_t i = 0; i < cluster->warp_count; i++)
        note_waits(cluster, &cluster->warps[i]);
    for (uint32_t i = 0; i < cluster->barrier_count; i++) {
        ht_cluster_barrier *barrier = &cluster->barriers[i];
        barrier->takes_hidden_bytes = cluster->facts->has_hidden_bytes && !barrier->is_loaded;
        place_in_ring(cluster, barrier);
    }
}
