// Learns what each barrier is for from the order of each warp's own events, with no use of time.
#include "faults/cluster.h"

// The waits that came just before a gate's fills.
typedef struct pairing {
    ht_cluster_barrier *guard;
    const ht_event *last_wait;
    uint64_t guarded_fills;
    uint64_t loader_waits; // on this gate, by warps that load
    bool is_mixed;
} pairing;

typedef struct survey {
    ht_cluster *cluster;
    pairing *pairings;              // by gate
    ht_cluster_barrier **last_gate; // by site
} survey;

static bool is_countable(const ht_site *site, const ht_event *event) {
    bool has_lanes = site->kind == HT_SITE_MBARRIER_ARRIVE || site->kind == HT_SITE_MBARRIER_EXPECT;
    return (event->flags & (HT_EVENT_HAS_VALUE | HT_EVENT_SCATTERED)) == HT_EVENT_HAS_VALUE &&
           (event->lanes || !has_lanes) && (event->ranks || !(site->flags & HT_SITE_MULTICAST));
}

static void note_use(ht_cluster *cluster, ht_player *player, const ht_event *event) {
    const ht_site *site = ht_cluster_site(cluster, event);
    ht_cluster_barrier *gate = ht_cluster_gate(cluster, event);
    player->consumes |= site->mma_count > 0;
    cluster->has_strays |= ht_kind_contributes(site->kind) &&
                           (!gate || (event->lanes && (event->flags & HT_EVENT_SCATTERED)));
    if (!gate)
        return;
    player->loads |= site->kind == HT_SITE_TMA_LOAD;
    gate->takes_bytes |= site->kind == HT_SITE_TMA_LOAD || (site->flags & HT_SITE_EXPECTS_TX);
    gate->is_multicast |= site->flags & HT_SITE_MULTICAST;
    gate->is_waited |= site->kind == HT_SITE_MBARRIER_WAIT;
    gate->is_opaque |= !is_countable(site, event) || cluster->script->is_exotic[event->site];
}

static ht_cluster_barrier *ring_of(ht_cluster_barrier *gate) {
    while (gate->ring != gate)
        gate = gate->ring;
    return gate;
}

// Barriers that one line of code uses for one purpose are stages of one array.
static void join_rings(survey *work, const ht_event *event, ht_cluster_barrier *gate) {
    ht_cluster_barrier **last = &work->last_gate[work->cluster->script->first_alike[event->site]];
    if (*last && (*last)->takes_bytes == gate->takes_bytes)
        ring_of(gate)->ring = ring_of(*last);
    *last = gate;
}

static void note_fill(survey *work, const ht_cluster_barrier *gate, const ht_event *wait) {
    pairing *pair = &work->pairings[gate - work->cluster->gates];
    ht_cluster_barrier *guard = ht_cluster_gate(work->cluster, wait);
    if (!guard || guard->takes_bytes || wait == pair->last_wait)
        return;
    guard->guards_loads = true;
    pair->is_mixed |= pair->guard && pair->guard != guard;
    pair->guard = guard;
    pair->last_wait = wait;
    pair->guarded_fills++;
}

static void follow(survey *work, ht_player *player) {
    const ht_cluster *cluster = work->cluster;
    const ht_event *wait = NULL;
    for (ptrdiff_t i = 0; i < player->end - player->events + !!player->stuck; i++) {
        const ht_event *event = &player->events[i];
        ht_cluster_barrier *gate = ht_cluster_gate(cluster, event);
        ht_site_kind kind = ht_cluster_kind(cluster, event);
        if (!gate || kind == HT_SITE_MBARRIER_INIT)
            continue;
        join_rings(work, event, gate);
        if (kind == HT_SITE_TMA_LOAD)
            note_fill(work, gate, wait);
        if (kind != HT_SITE_MBARRIER_WAIT)
            continue;
        wait = event;
        player->consumes |= gate->takes_bytes;
        work->pairings[gate - cluster->gates].loader_waits += player->loads;
        gate->guards_loads |= event == player->stuck && !gate->takes_bytes &&
                              ht_script_leads_to_load(cluster->script, event->site);
    }
}

// A producer may wait once more than it fills: at its end, or where it is stuck.
static void pair_up(survey *work, ht_cluster_barrier *gate) {
    const ht_cluster *cluster = work->cluster;
    const pairing *pair = &work->pairings[gate - cluster->gates];
    if (!pair->guard || pair->is_mixed)
        return;
    uint64_t waits = work->pairings[pair->guard - cluster->gates].loader_waits;
    if (waits > pair->guarded_fills + cluster->size || pair->guard->full)
        return;
    gate->empty = pair->guard;
    pair->guard->full = gate;
}

void ht_cluster_survey(ht_cluster *cluster) {
    uint32_t site_count = cluster->script->launch->kernel->site_count;
    survey work = {cluster, HT_NEW(&cluster->arena, pairing, cluster->gate_count + 1),
                   HT_NEW(&cluster->arena, ht_cluster_barrier *, site_count + 1)};
    for (uint32_t i = 0; i < cluster->player_count; i++) {
        ht_player *player = &cluster->players[i];
        for (const ht_event *event = player->events; event < player->end; event++)
            note_use(cluster, player, event);
        ht_cluster_barrier *awaited = ht_cluster_gate(cluster, player->stuck);
        if (awaited)
            awaited->is_waited = true;
    }
    for (uint32_t i = 0; i < cluster->player_count; i++)
        follow(&work, &cluster->players[i]);
    for (uint32_t i = 0; i < cluster->gate_count; i++) {
        pair_up(&work, &cluster->gates[i]);
        cluster->gates[i].ring = ring_of(&cluster->gates[i]);
    }
}
