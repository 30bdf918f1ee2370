// For each kind of wait, the warps that could still end it.
#include "faults/chain.h"

#include <stdlib.h>
#include <string.h>

const ht_account *ht_chain_awaited(const ht_ledger *ledger, const ht_player *player) {
    const ht_cluster_barrier *gate = ht_cluster_gate(ledger->cluster, player->stuck);
    return gate ? ht_ledger_account(ledger, player->rank, gate) : NULL;
}

bool ht_named_is_shared(const ht_cluster *cluster, const ht_player *player,
                        const ht_player *waiter) {
    if (player->rank != waiter->rank ||
        ht_cluster_kind(cluster, player->stuck) != HT_SITE_BARRIER_SYNC)
        return false;
    uint32_t id = ht_cluster_site(cluster, waiter->stuck)->argument;
    if (id == HT_NO_ARGUMENT)
        return player->stuck->site == waiter->stuck->site && ht_players_share_group(player, waiter);
    return ht_cluster_site(cluster, player->stuck)->argument == id;
}

static bool has_used_named(const ht_cluster *cluster, const ht_player *player, uint32_t id) {
    for (const ht_event *event = player->events; event < player->end; event++) {
        const ht_site *site = ht_cluster_site(cluster, event);
        if ((site->kind == HT_SITE_BARRIER_SYNC || site->kind == HT_SITE_BARRIER_ARRIVE) &&
            site->argument == id && site->threads)
            return true;
    }
    return false;
}

static bool owes_named(const ht_cluster *cluster, const ht_player *player,
                       const ht_player *waiter) {
    const ht_site *site = ht_cluster_site(cluster, waiter->stuck);
    if (player->rank != waiter->rank || ht_named_is_shared(cluster, player, waiter))
        return false;
    if (!site->threads)
        return player->is_alive;
    return ht_players_share_group(player, waiter) ||
           has_used_named(cluster, player, site->argument);
}

// On this CTA's copy of any of the array's barriers, or with `anywhere` on any CTA's.
static bool feeds_ring(const ht_ledger *ledger, const ht_player *player, const ht_account *account,
                       bool anywhere, bool by_arriving, bool by_loading) {
    for (const ht_account *other = ledger->accounts;
         other < ledger->accounts + ledger->account_count; other++) {
        const ht_tie *tie = ht_ledger_tie(ledger, player, other);
        if (other->gate->ring == account->gate->ring &&
            (anywhere || other->rank == account->rank) &&
            ((by_arriving && tie->arrival) || (by_loading && tie->load)))
            return true;
    }
    return false;
}

static bool group_has_its_part(const ht_ledger *ledger, const ht_player *player,
                               const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_player *first = player - player->warp->warp % HT_GROUP_WARPS;
    for (const ht_player *member = first; member < cluster->players + cluster->player_count &&
                                          ht_players_share_group(member, player);
         member++)
        if ((member->loads && !member->consumes) ||
            feeds_ring(ledger, member, account, true, true, true))
            return true;
    return false;
}

// In the first phase there is no history, so a warp that has yet to start its part may be owing.
static bool may_start_feeding(const ht_ledger *ledger, const ht_player *player,
                              const ht_player *waiter, const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    ht_site_kind kind = ht_cluster_kind(cluster, player->stuck);
    if (account->phase != account->first_phase || !player->is_alive)
        return false;
    if (!waiter->loads && !account->gate->guards_loads)
        return player->stuck && !player->loads && player->stuck->site != waiter->stuck->site &&
               (player->rank == waiter->rank || account->gate->is_multicast) &&
               ht_script_leads_to_load(cluster->script, player->stuck->site);
    bool is_detained =
        kind == HT_SITE_SET_REGISTERS ||
        (kind == HT_SITE_BARRIER_SYNC && ht_cluster_site(cluster, player->stuck)->threads);
    return (player->consumes || is_detained) && !ht_players_share_group(player, waiter) &&
           !group_has_its_part(ledger, player, account);
}

// It has begun this phase's loads, and something other than a barrier holds it before the rest.
static bool is_midway(const ht_ledger *ledger, const ht_player *player, const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    ht_site_kind kind = ht_cluster_kind(cluster, player->stuck);
    return player->is_alive && player->end > player->events &&
           ht_kind_contributes(ht_cluster_kind(cluster, player->end - 1)) &&
           ht_cluster_gate(cluster, player->end - 1) == account->gate &&
           (kind == HT_SITE_GRID_WAIT || kind == HT_SITE_SPIN_WAIT);
}

// The peer's counterpart of a warp that has multicast to this barrier, before its own first load.
static bool will_multicast(const ht_player *player, const ht_account *account) {
    const ht_player *loader = account->open.load.player;
    return account->gate->is_multicast && loader && !player->loads &&
           player->warp->warp == loader->warp->warp && player->is_alive;
}

static bool owes_mbarrier(const ht_ledger *ledger, const ht_player *player, const ht_player *waiter,
                          const ht_account *account) {
    const ht_tie *tie = ht_ledger_tie(ledger, player, account);
    bool arrivals = !account->is_exact || account->open.arrivals < account->count;
    bool bytes = !account->is_exact || account->open.delivered < account->open.expected;
    if (bytes && is_midway(ledger, player, account))
        return true;
    if (tie->arrival || tie->load)
        return (arrivals && tie->arrival && tie->arrived_in != account->phase) ||
               (bytes && tie->load && tie->loaded_in != account->phase);
    return feeds_ring(ledger, player, account, false, arrivals, bytes) ||
           (bytes && will_multicast(player, account)) ||
           may_start_feeding(ledger, player, waiter, account);
}

// It exited before it took any part, and is not just a spare warp of the producer's warpgroup.
static bool is_deserter(const ht_ledger *ledger, const ht_player *player,
                        const ht_account *account) {
    if (player->is_alive || player->loads || player->rank != account->rank ||
        feeds_ring(ledger, player, account, true, true, true))
        return false;
    bool beside_loader = false, beside_feeder = false;
    HT_EACH_PLAYER (other, ledger->cluster)
        if (ht_players_share_group(other, player)) {
            beside_loader |= other->loads;
            beside_feeder |= ht_ledger_tie(ledger, other, account)->arrival != NULL;
        }
    return beside_feeder ? !player->consumes : !beside_loader;
}

// They owe a first phase only if, arriving as the others did, they would just make up its count.
static void add_deserters(const ht_ledger *ledger, const ht_account *account, bool *row) {
    const ht_cluster *cluster = ledger->cluster;
    uint64_t deserters = 0, feeders = 0;
    HT_EACH_PLAYER (player, cluster) {
        deserters += is_deserter(ledger, player, account);
        feeders += ht_ledger_tie(ledger, player, account)->arrival != NULL;
    }
    if (feeders && account->open.arrivals * (feeders + deserters) == account->count * feeders)
        HT_EACH_PLAYER (player, cluster)
            row[player - cluster->players] |= is_deserter(ledger, player, account);
}

void ht_debts_find(const ht_ledger *ledger, const ht_player *waiter, bool *row) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_account *account = ht_chain_awaited(ledger, waiter);
    ht_site_kind kind = ht_cluster_kind(cluster, waiter->stuck);
    HT_EACH_PLAYER (player, cluster) {
        bool *owes = &row[player - cluster->players];
        if (player->warp->flags & HT_WARP_MUTED)
            continue;
        if (account)
            *owes = owes_mbarrier(ledger, player, waiter, account);
        else if (kind == HT_SITE_BARRIER_SYNC)
            *owes = owes_named(cluster, player, waiter);
        else if (kind == HT_SITE_CLUSTER_WAIT)
            *owes = player->is_alive && ht_cluster_kind(cluster, player->stuck) != kind;
    }
    if (account && account->is_from_init && account->phase == account->first_phase &&
        !account->gate->takes_bytes)
        add_deserters(ledger, account, row);
}

bool ht_chain_has_skipped(const ht_ledger *ledger, const ht_player *player,
                          const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_tie *tie = ht_ledger_tie(ledger, player, account);
    bool by_loading = tie->load && (!tie->arrival || tie->arrived_in == account->phase);
    const ht_event *last = by_loading ? tie->load : tie->arrival;
    uint64_t step = 1, fed_in[HT_MOST_GATES] = {0};
    for (const ht_event *event = last ? last + 1 : player->events; event < player->end; event++) {
        ht_site_kind kind = ht_cluster_kind(cluster, event);
        const ht_cluster_barrier *gate = ht_cluster_gate(cluster, event);
        step += kind == HT_SITE_MBARRIER_WAIT;
        if (!gate || gate->ring != account->gate->ring || !ht_kind_contributes(kind))
            continue;
        uint64_t *fed = &fed_in[gate - cluster->gates];
        if (*fed && *fed != step)
            return true;
        *fed = step;
    }
    return false;
}
