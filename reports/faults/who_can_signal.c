// For each kind of wait, the warps that could still end it.
#include "faults/chain.h"

#include <stdlib.h>
#include <string.h>

const ht_account *ht_chain_awaited(const ht_ledger *ledger, const ht_cluster_warp *warp) {
    const ht_cluster_barrier *barrier = ht_cluster_barrier_of(ledger->cluster, warp->stuck);
    return barrier ? ht_ledger_account(ledger, warp->rank, barrier) : NULL;
}

bool ht_named_is_shared(const ht_cluster *cluster, const ht_cluster_warp *warp,
                        const ht_cluster_warp *waiter) {
    if (warp->rank != waiter->rank || ht_cluster_kind(cluster, warp->stuck) != HT_SITE_BARRIER_SYNC)
        return false;
    uint32_t id = ht_cluster_site(cluster, waiter->stuck)->argument;
    if (id == HT_NO_ARGUMENT)
        return warp->stuck->site == waiter->stuck->site && ht_warps_share_group(warp, waiter);
    return ht_cluster_site(cluster, warp->stuck)->argument == id;
}

static bool has_used_named(const ht_cluster *cluster, const ht_cluster_warp *warp, uint32_t id) {
    for (const ht_event *event = warp->events; event < warp->end; event++) {
        const ht_site *site = ht_cluster_site(cluster, event);
        if ((site->kind == HT_SITE_BARRIER_SYNC || site->kind == HT_SITE_BARRIER_ARRIVE) &&
            site->argument == id && site->threads)
            return true;
    }
    return false;
}

static bool can_signal_named(const ht_cluster *cluster, const ht_cluster_warp *warp,
                             const ht_cluster_warp *waiter) {
    const ht_site *site = ht_cluster_site(cluster, waiter->stuck);
    if (warp->rank != waiter->rank || ht_named_is_shared(cluster, warp, waiter))
        return false;
    if (!site->threads)
        return warp->is_alive;
    return ht_warps_share_group(warp, waiter) || has_used_named(cluster, warp, site->argument);
}

// On this CTA's copy of any of the array's barriers, or with `anywhere` on any CTA's.
static bool feeds_ring(const ht_ledger *ledger, const ht_cluster_warp *warp,
                       const ht_account *account, bool anywhere, bool by_arriving,
                       bool by_loading) {
    for (const ht_account *other = ledger->accounts;
         other < ledger->accounts + ledger->account_count; other++) {
        const ht_warp_barrier *usage = ht_ledger_usage(ledger, warp, other);
        if (other->barrier->ring == account->barrier->ring &&
            (anywhere || other->rank == account->rank) &&
            ((by_arriving && usage->arrival) || (by_loading && usage->load)))
            return true;
    }
    return false;
}

static bool group_has_its_part(const ht_ledger *ledger, const ht_cluster_warp *warp,
                               const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_cluster_warp *first = warp - warp->traced->warp % HT_WARPGROUP_WARPS;
    for (const ht_cluster_warp *member = first;
         member < cluster->warps + cluster->warp_count && ht_warps_share_group(member, warp);
         member++)
        if ((member->loads && !member->consumes) ||
            feeds_ring(ledger, member, account, true, true, true))
            return true;
    return false;
}

// In the first phase there is no history, so a warp that has yet to start its part may be due to
// signal.
static bool may_start_feeding(const ht_ledger *ledger, const ht_cluster_warp *warp,
                              const ht_cluster_warp *waiter, const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    ht_site_kind kind = ht_cluster_kind(cluster, warp->stuck);
    if (account->phase != account->first_phase || !warp->is_alive)
        return false;
    if (!waiter->loads && !account->barrier->guards_loads)
        return warp->stuck && !warp->loads && warp->stuck->site != waiter->stuck->site &&
               (warp->rank == waiter->rank || account->barrier->is_multicast) &&
               ht_site_leads_to_load(cluster->facts, warp->stuck->site);
    bool is_detained =
        kind == HT_SITE_SET_REGISTERS ||
        (kind == HT_SITE_BARRIER_SYNC && ht_cluster_site(cluster, warp->stuck)->threads);
    return (warp->consumes || is_detained) && !ht_warps_share_group(warp, waiter) &&
           !group_has_its_part(ledger, warp, account);
}

// It has begun this phase's loads, and something other than a barrier holds it before the rest.
static bool is_midway(const ht_ledger *ledger, const ht_cluster_warp *warp,
                      const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    ht_site_kind kind = ht_cluster_kind(cluster, warp->stuck);
    return warp->is_alive && warp->end > warp->events &&
           ht_kind_contributes(ht_cluster_kind(cluster, warp->end - 1)) &&
           ht_cluster_barrier_of(cluster, warp->end - 1) == account->barrier &&
           (kind == HT_SITE_GRID_WAIT || kind == HT_SITE_SPIN_WAIT);
}

// The peer's counterpart of a warp that has multicast to this barrier, before its own first load.
static bool will_multicast(const ht_cluster_warp *warp, const ht_account *account) {
    const ht_cluster_warp *loader = account->open.load.warp;
    return account->barrier->is_multicast && loader && !warp->loads &&
           warp->traced->warp == loader->traced->warp && warp->is_alive;
}

bool ht_left_without_signal(const ht_ledger *ledger, const ht_cluster_warp *warp,
                            const ht_account *account) {
    return !warp->is_alive && warp->rank == account->rank && !ledger->cluster->has_lost &&
           account->phase == account->first_phase && !ht_phase_is_touched(&account->open) &&
           account->barrier->arrivers.warps >> warp->traced->warp % 32 & 1;
}

static bool can_signal_mbarrier(const ht_ledger *ledger, const ht_cluster_warp *warp,
                                const ht_cluster_warp *waiter, const ht_account *account) {
    const ht_warp_barrier *usage = ht_ledger_usage(ledger, warp, account);
    bool arrivals = !account->is_exact || account->open.arrivals < account->count;
    bool bytes = !account->is_exact || account->open.delivered < account->open.expected;
    if (bytes && is_midway(ledger, warp, account))
        return true;
    if (usage->arrival || usage->load)
        return (arrivals && usage->arrival && usage->arrived_in != account->phase) ||
               (bytes && usage->load && usage->loaded_in != account->phase);
    return feeds_ring(ledger, warp, account, false, arrivals, bytes) ||
           ht_left_without_signal(ledger, warp, account) ||
           (bytes && will_multicast(warp, account)) ||
           may_start_feeding(ledger, warp, waiter, account);
}

// It exited before it took any part, and is not just a spare warp of the producer's warpgroup.
static bool is_deserter(const ht_ledger *ledger, const ht_cluster_warp *warp,
                        const ht_account *account) {
    if (warp->is_alive || warp->loads || warp->rank != account->rank ||
        feeds_ring(ledger, warp, account, true, true, true))
        return false;
    bool beside_loader = false, beside_feeder = false;
    HT_EACH_WARP (other, ledger->cluster)
        if (ht_warps_share_group(other, warp)) {
            beside_loader |= other->loads;
            beside_feeder |= ht_ledger_usage(ledger, other, account)->arrival != NULL;
        }
    return beside_feeder ? !warp->consumes : !beside_loader;
}

// They are missed in a first phase only if, arriving as the others did, they would just make up its
// count.
static void add_deserters(const ht_ledger *ledger, const ht_account *account, bool *row) {
    const ht_cluster *cluster = ledger->cluster;
    uint64_t deserters = 0, feeders = 0;
    HT_EACH_WARP (warp, cluster) {
        deserters += is_deserter(ledger, warp, account);
        feeders += ht_ledger_usage(ledger, warp, account)->arrival != NULL;
    }
    if (feeders && account->open.arrivals * (feeders + deserters) == account->count * feeders)
        HT_EACH_WARP (warp, cluster)
            row[warp - cluster->warps] |= is_deserter(ledger, warp, account);
}

void ht_signallers_find(const ht_ledger *ledger, const ht_cluster_warp *waiter, bool *row) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_account *account = ht_chain_awaited(ledger, waiter);
    ht_site_kind kind = ht_cluster_kind(cluster, waiter->stuck);
    HT_EACH_WARP (warp, cluster) {
        bool *can_signal = &row[warp - cluster->warps];
        if (warp->traced->flags & HT_WARP_MUTED)
            continue;
        if (account)
            *can_signal = can_signal_mbarrier(ledger, warp, waiter, account);
        else if (kind == HT_SITE_BARRIER_SYNC)
            *can_signal = can_signal_named(cluster, warp, waiter);
        else if (kind == HT_SITE_CLUSTER_WAIT)
            *can_signal = warp->is_alive && ht_cluster_kind(cluster, warp->stuck) != kind;
    }
    if (account && account->is_from_init && account->phase == account->first_phase &&
        !account->barrier->takes_bytes)
        add_deserters(ledger, account, row);
}

bool ht_chain_has_skipped(const ht_ledger *ledger, const ht_cluster_warp *warp,
                          const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_warp_barrier *usage = ht_ledger_usage(ledger, warp, account);
    bool by_loading = usage->load && (!usage->arrival || usage->arrived_in == account->phase);
    const ht_event *last = by_loading ? usage->load : usage->arrival;
    uint64_t step = 1, fed_in[HT_MOST_BARRIERS] = {0};
    for (const ht_event *event = last ? last + 1 : warp->events; event < warp->end; event++) {
        ht_site_kind kind = ht_cluster_kind(cluster, event);
        const ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, event);
        step += kind == HT_SITE_MBARRIER_WAIT;
        if (!barrier || barrier->ring != account->barrier->ring || !ht_kind_contributes(kind))
            continue;
        uint64_t *fed = &fed_in[barrier - cluster->barriers];
        if (*fed && *fed != step)
            return true;
        *fed = step;
    }
    return false;
}

typedef struct fill_loads {
    const ht_event *first, *end; // from its expect_tx up to the next wait
    uint32_t count;
} fill_loads;

static bool is_load_on(const ht_cluster *cluster, const ht_event *event, const ht_event *expect) {
    return ht_cluster_kind(cluster, event) == HT_SITE_TMA_LOAD &&
           ht_cluster_barrier_of(cluster, event) == ht_cluster_barrier_of(cluster, expect);
}

static fill_loads loads_after(const ht_cluster *cluster, const ht_cluster_warp *warp,
                              const ht_event *expect) {
    fill_loads fill = {expect, expect, 0};
    for (; fill.end < warp->end && ht_cluster_kind(cluster, fill.end) != HT_SITE_MBARRIER_WAIT;
         fill.end++)
        fill.count += is_load_on(cluster, fill.end, expect);
    return fill;
}

static uint32_t count_at(const ht_cluster *cluster, fill_loads fill, uint16_t site) {
    uint32_t count = 0;
    for (const ht_event *event = fill.first; event < fill.end; event++)
        count += event->site == site && is_load_on(cluster, event, fill.first);
    return count;
}

const ht_event *ht_chain_skipped_load(const ht_cluster *cluster, const ht_account *account) {
    const ht_cluster_warp *warp = account->open.expectation.warp;
    const ht_event *expect = account->open.expectation.event;
    if (!expect || cluster->facts->has_hidden_bytes)
        return NULL;
    fill_loads fills[3] = {loads_after(cluster, warp, expect)};
    size_t found = 1;
    for (const ht_event *event = expect; found < HT_COUNT(fills) && event-- > warp->events;)
        if (event->site == expect->site && event->operand == expect->operand)
            fills[found++] = loads_after(cluster, warp, event);
    bool has_gone_on = fills[0].end < warp->end || !warp->is_alive ||
                       ht_cluster_kind(cluster, warp->stuck) == HT_SITE_MBARRIER_WAIT;
    if (!has_gone_on || found < HT_COUNT(fills) || fills[1].count != fills[2].count ||
        fills[0].count >= fills[1].count)
        return NULL;
    for (const ht_event *load = fills[1].first; load < fills[1].end; load++)
        if (is_load_on(cluster, load, expect) &&
            count_at(cluster, fills[0], load->site) < count_at(cluster, fills[1], load->site))
            return load;
    return NULL;
}
