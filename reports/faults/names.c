#include "faults/names.h"

#include <inttypes.h>

enum {
    MOST_NAMED_RUNS = 4,
};

const char *ht_tell_number(const ht_teller *teller, uint64_t number) {
    const char *rest = "";
    for (; number >= 1000; number /= 1000)
        rest = HT_TELL(teller, ",%03u%s", (unsigned)(number % 1000), rest);
    return HT_TELL(teller, "%u%s", (unsigned)number, rest);
}

const char *ht_tell_ordinal(const ht_teller *teller, uint64_t number) {
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    bool is_regular = number % 10 > 3 || number % 100 / 10 == 1;
    return HT_TELL(teller, "%s%s", ht_tell_number(teller, number),
                   endings[is_regular ? 0 : number % 10]);
}

void ht_cta_index(const ht_launch *launch, uint32_t cta, uint32_t index[3]) {
    for (int axis = 0; axis < 3; axis++) {
        index[axis] = cta % HT_MAX(launch->grid[axis], 1);
        cta /= HT_MAX(launch->grid[axis], 1);
    }
}

const char *ht_tell_cta(const ht_teller *teller, const ht_player *player) {
    const ht_launch *launch = &teller->ledger->cluster->script->launch->launch;
    uint32_t at[3];
    ht_cta_index(launch, player->warp->cta, at);
    if (launch->grid[2] > 1)
        return HT_TELL(teller, "CTA (%u, %u, %u)", at[0], at[1], at[2]);
    return launch->grid[1] > 1 ? HT_TELL(teller, "CTA (%u, %u)", at[0], at[1])
                               : HT_TELL(teller, "CTA %u", at[0]);
}

static bool is_muted(const ht_player *player) {
    return player->warp->flags & HT_WARP_MUTED;
}

static bool is_producer(const ht_cluster *cluster, const ht_player *player) {
    const ht_cluster_barrier *gate = ht_cluster_gate(cluster, player->stuck);
    return player->loads || (gate && gate->guards_loads);
}

// Among the CTA's warpgroups that consume. Returns how many there are.
static uint32_t count_consumers(const ht_cluster *cluster, const ht_player *player,
                                uint32_t *before) {
    const ht_player *last = NULL;
    uint32_t count = 0;
    HT_EACH_PLAYER (other, cluster) {
        if (other->rank != player->rank || !other->consumes ||
            (last && ht_players_share_group(last, other)))
            continue;
        *before = ht_players_share_group(other, player) ? count : *before;
        last = other;
        count++;
    }
    return count;
}

const char *ht_tell_warps(const ht_teller *teller, const ht_player *first, uint32_t count) {
    const ht_cluster *cluster = teller->ledger->cluster;
    uint32_t warp = first->warp->warp, index = 0;
    const char *warps = count == 1 ? HT_TELL(teller, "warp %u", warp)
                                   : HT_TELL(teller, "warps %u-%u", warp, warp + count - 1);
    if (is_producer(cluster, first) == first->consumes)
        return warps;
    if (!first->consumes)
        return HT_TELL(teller, "producer (%s)", warps);
    if (!ht_players_share_group(first, first + count - 1))
        return HT_TELL(teller, "consumers (%s)", warps);
    return count_consumers(cluster, first, &index) > 1
               ? HT_TELL(teller, "consumer %u (%s)", index, warps)
               : HT_TELL(teller, "consumer (%s)", warps);
}

static const char *tell_run(const ht_teller *teller, const ht_player *first, uint32_t count,
                            const ht_player *reader) {
    const char *warps = ht_tell_warps(teller, first, count);
    return first->rank == reader->rank
               ? warps
               : HT_TELL(teller, "%s's %s", ht_tell_cta(teller, first), warps);
}

const char *ht_tell_player(const ht_teller *teller, const ht_player *player,
                           const ht_player *reader) {
    return tell_run(teller, player, 1, reader);
}

// The source's names are gone, so these come from what the barrier does.
const char *ht_tell_barrier(const ht_teller *teller, const ht_cluster_barrier *gate) {
    const ht_cluster *cluster = teller->ledger->cluster;
    uint32_t stage = 0;
    bool is_empty = false;
    for (const ht_cluster_barrier *other = cluster->gates;
         other < cluster->gates + cluster->gate_count; other++) {
        stage += other->ring == gate->ring && other->offset < gate->offset;
        is_empty |= other->ring == gate->ring && other->guards_loads;
    }
    if (gate->takes_bytes || is_empty)
        return HT_TELL(teller, "%s[%u]", gate->takes_bytes ? "full" : "empty", stage);
    return HT_TELL(teller, "mbarrier 0x%x", gate->offset);
}

const char *ht_tell_line(const ht_teller *teller, const ht_event *event) {
    const ht_cluster *cluster = teller->ledger->cluster;
    const ht_site *site = ht_cluster_site(cluster, event);
    const char *source = ht_site_source(cluster->script->launch->kernel, site, teller->arena);
    return source ? source : HT_TELL(teller, "SASS offset 0x%x", site->offset);
}

const char *ht_tell_phase(const ht_teller *teller, const ht_account *account) {
    return account->is_from_init
               ? HT_TELL(teller, ", phase %" PRIu64, account->phase - account->first_phase)
               : "";
}

const char *ht_tell_wait(const ht_teller *teller, ht_deed wait) {
    const ht_cluster *cluster = teller->ledger->cluster;
    const ht_cluster_barrier *awaited = ht_cluster_gate(cluster, wait.event);
    if (wait.player->warp->lost_records || !awaited)
        return "wait";
    uint64_t count = 0;
    for (const ht_event *event = wait.player->events; event <= wait.event; event++) {
        const ht_cluster_barrier *gate = ht_cluster_gate(cluster, event);
        count += gate && gate->ring == awaited->ring &&
                 ht_cluster_kind(cluster, event) == HT_SITE_MBARRIER_WAIT;
    }
    return HT_TELL(teller, "%s wait on this ring", ht_tell_ordinal(teller, count));
}

static const char *tell_object(const ht_teller *teller, const ht_event *wait) {
    const ht_cluster *cluster = teller->ledger->cluster;
    const ht_site *site = ht_cluster_site(cluster, wait);
    const ht_cluster_barrier *gate = ht_cluster_gate(cluster, wait);
    switch (site->kind) {
    case HT_SITE_BARRIER_SYNC:
        if (!site->threads && !site->argument)
            return "in __syncthreads";
        return site->argument == HT_NO_ARGUMENT
                   ? "on a named barrier"
                   : HT_TELL(teller, "on named barrier %u", site->argument);
    case HT_SITE_CLUSTER_WAIT: return "on the cluster's barrier";
    case HT_SITE_SPIN_WAIT: return "in a loop that polls global memory";
    case HT_SITE_GRID_WAIT: return "for the kernel before, in griddepcontrol.wait";
    case HT_SITE_COPY_WAIT: return "for its own copies";
    case HT_SITE_SET_REGISTERS: return HT_TELL(teller, "in setmaxnreg %u", site->argument);
    default: return gate ? HT_TELL(teller, "on %s", ht_tell_barrier(teller, gate)) : "on a barrier";
    }
}

const char *ht_tell_state(const ht_teller *teller, const ht_player *player, uint32_t count) {
    const ht_cluster *cluster = teller->ledger->cluster;
    bool is_one =
        count == 1 || (is_producer(cluster, player) != player->consumes &&
                       (!player->consumes || ht_players_share_group(player, player + count - 1)));
    if (!player->is_alive)
        return is_one ? "has exited" : "have exited";
    if (player->stuck)
        return HT_TELL(teller, "%s at %s %s", is_one ? "waits" : "wait",
                       ht_tell_line(teller, player->stuck), tell_object(teller, player->stuck));
    const char *verb = is_one ? "is" : "are";
    if (player->end == player->events)
        return HT_TELL(teller, "%s in no recorded wait", verb);
    return HT_TELL(teller, "%s in no recorded wait, somewhere after %s", verb,
                   ht_tell_line(teller, player->end - 1));
}

static bool is_alike(const ht_cluster *cluster, const ht_player *a, const ht_player *b) {
    if (a->rank != b->rank)
        return false;
    if (is_muted(b))
        return a->consumes;
    if (a->is_alive != b->is_alive || a->consumes != b->consumes ||
        (!a->consumes && is_producer(cluster, a) != is_producer(cluster, b)))
        return false;
    if (!a->stuck || !b->stuck)
        return a->stuck == b->stuck;
    return a->stuck->site == b->stuck->site &&
           ht_cluster_gate(cluster, a->stuck) == ht_cluster_gate(cluster, b->stuck);
}

uint32_t ht_run_length(const ht_cluster *cluster, const ht_player *first) {
    uint32_t count = 1;
    while (first + count < cluster->players + cluster->player_count &&
           is_alike(cluster, first, first + count))
        count++;
    return count;
}

const ht_player *ht_run_start(const ht_cluster *cluster, const ht_player *member) {
    const ht_player *first = cluster->players;
    for (uint32_t count; first + (count = ht_run_length(cluster, first)) <= member;)
        first += count;
    return first;
}

const char *ht_tell_debtors(const ht_teller *teller, const ht_player *waiter, bool with_state) {
    const ht_cluster *cluster = teller->ledger->cluster;
    const char *text = NULL;
    uint32_t runs = 0;
    HT_EACH_PLAYER (first, cluster) {
        if (!ht_chain_owes(teller->chain, first, waiter))
            continue;
        if (runs++ == MOST_NAMED_RUNS)
            return HT_TELL(teller, "%s, and more", text);
        uint32_t most = ht_run_length(cluster, first), count = 1;
        while (count < most &&
               (is_muted(first + count) || ht_chain_owes(teller->chain, first + count, waiter)))
            count++;
        const char *run = tell_run(teller, first, count, waiter);
        if (with_state)
            run = HT_TELL(teller, "%s, which %s", run, ht_tell_state(teller, first, count));
        text = text ? HT_TELL(teller, "%s%s and %s", text, with_state ? "," : "", run) : run;
        first += count - 1;
    }
    return text;
}
