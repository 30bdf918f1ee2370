// Most stuck warps wait for a warp that is itself stuck. Each gets a verdict, weighed by how little
// it depends on another's, and the heaviest is the root.
#include "faults/chain.h"

enum {
    SITES_AHEAD = 3,
};

typedef enum weight {
    FOLLOWS_ITS_GROUP = 1,
    AT_CLUSTER_BARRIER,
    FOLLOWS_AT_NAMED_BARRIER,
    IN_CYCLE_FOR_DATA,
    ASTRAY_BUT_NOT_MISSED,
    IN_CYCLE_FOR_ROOM, // a producer cannot load for want of a release that was due
    AT_NAMED_BARRIER,
    MISSED_AT_NAMED_BARRIER,
    ONE_SIGNALLER_SKIPPED,
    NEVER_PRIMED,
    ASTRAY_AND_MISSED,
    SIGNALLERS_GONE,
    NOBODY_CAN_SIGNAL,
    SIGNALLERS_SKIPPED,
    PHASE_PASSED_BY,
    OUT_OF_REGISTERS,
} weight;

typedef struct finding {
    ht_reason reason;
    weight weight;
} finding;

typedef struct signallers {
    uint32_t count, gone, skipped;
    uint32_t silent;     // have left without their first signal
    bool all_fell_short; // each has fed the barrier fewer times than the waiter has asked
} signallers;

// It has exited, or has done its part and waits for the others at the kernel's end.
static bool has_left(const ht_cluster *cluster, const ht_cluster_warp *warp) {
    if (!warp->is_alive)
        return true;
    const ht_site *site = warp->stuck ? ht_cluster_site(cluster, warp->stuck) : NULL;
    if (!site || (site->flags & HT_SITE_IN_LOOP) || !(warp->loads || warp->consumes))
        return false;
    return site->kind == HT_SITE_CLUSTER_WAIT ||
           (site->kind == HT_SITE_BARRIER_SYNC && !site->threads);
}

static signallers count_signallers(const ht_chain *chain, const ht_cluster_warp *waiter,
                                   const ht_account *account) {
    const ht_ledger *ledger = chain->ledger;
    signallers found = {.all_fell_short =
                            !ledger->cluster->has_lost && account->barrier->takes_bytes};
    HT_EACH_WARP (warp, ledger->cluster) {
        if (!ht_chain_can_signal(chain, warp, waiter))
            continue;
        bool skipped = ht_chain_has_skipped(ledger, warp, account);
        found.count++;
        found.silent += ht_left_without_signal(ledger, warp, account);
        found.skipped += skipped;
        found.gone += !skipped && has_left(ledger->cluster, warp);
        const ht_cluster_warp *local =
            warp + (waiter->rank - (int64_t)warp->rank) * ledger->cluster->warps_per_cta;
        const ht_warp_barrier *usage =
            ht_ledger_usage(ledger, warp, ht_ledger_account(ledger, warp->rank, account->barrier));
        uint64_t asked = warp == local ? ht_ledger_usage(ledger, waiter, account)->waits + 1
                                       : ht_ledger_usage(ledger, local, account)->arrivals;
        found.all_fell_short &= usage->arrivals < asked;
    }
    return found;
}

static bool is_all_seen(const ht_cluster *cluster) {
    return !cluster->has_strays && !cluster->facts->has_hidden_arrivals;
}

static ht_reason shortfall(const ht_cluster *cluster, const ht_account *account) {
    const ht_site_facts *facts = cluster->facts;
    if (!account->is_exact || cluster->has_strays)
        return HT_UNSETTLED;
    if (account->open.arrivals < account->count)
        return facts->has_hidden_arrivals ? HT_UNSETTLED : HT_SHORT_OF_ARRIVALS;
    return facts->has_hidden_bytes ? HT_UNSETTLED : HT_SHORT_OF_BYTES;
}

// The barrier has ended a phase that this wait was meant for, and it waits for a later one.
static ht_reason passed_by(const ht_ledger *ledger, const ht_cluster_warp *waiter,
                           const ht_account *account) {
    const ht_warp_barrier *usage = ht_ledger_usage(ledger, waiter, account);
    if (!account->is_from_init && !usage->passed_in)
        return HT_NO_REASON;
    uint64_t missed = account->phase - HT_MAX(usage->passed_in, account->first_phase);
    // Warps that take turns skip each other's phases, but somebody sees each.
    if (account->seen < account->phase && missed)
        return missed % 2 ? HT_PHASE_MISSED : HT_LAPPED;
    bool saw_each = usage->waits >= 2 && usage->waits >= usage->passed_in - account->first_phase;
    return missed == 1 && saw_each ? HT_PHASE_MISSED : HT_NO_REASON;
}

// Some warps have exited, and all the rest are at this wait.
static bool is_left_alone(const ht_cluster *cluster, const ht_cluster_warp *waiter) {
    bool any_exited = false;
    HT_EACH_WARP (warp, cluster) {
        if (warp->is_alive && (!warp->stuck || warp->stuck->site != waiter->stuck->site))
            return false;
        any_exited |= !warp->is_alive;
    }
    return any_exited;
}

// A producer's first wait, for a release that is not due until it has loaded. The same wait is a
// sound one for a go-ahead, if nobody is left to give it.
static bool is_never_primed(const ht_chain *chain, const ht_cluster_warp *waiter,
                            const ht_account *account) {
    signallers due = count_signallers(chain, waiter, account);
    return account->is_from_init && account->phase == account->first_phase && !waiter->loads &&
           !ht_phase_is_touched(&account->open) && account->barrier->guards_loads &&
           !(due.count && due.gone == due.count) && !is_left_alone(chain->ledger->cluster, waiter);
}

static finding judge_by_signallers(const ht_chain *chain, const ht_cluster_warp *waiter,
                                   const ht_account *account) {
    const ht_cluster *cluster = chain->ledger->cluster;
    ht_reason reason = shortfall(cluster, account);
    signallers due = count_signallers(chain, waiter, account);
    bool is_touched = ht_phase_is_touched(&account->open);
    if (!due.count && is_touched)
        return (finding){reason, NOBODY_CAN_SIGNAL};
    if (due.skipped)
        return (finding){reason, due.skipped + due.gone == due.count ? SIGNALLERS_SKIPPED
                                                                     : ONE_SIGNALLER_SKIPPED};
    if (due.count && due.gone == due.count)
        return (finding){reason != HT_UNSETTLED || due.all_fell_short ||
                                 (due.silent == due.count && is_all_seen(cluster))
                             ? HT_PARTNER_GONE
                             : reason,
                         SIGNALLERS_GONE};
    if (!due.count && reason != HT_UNSETTLED && is_left_alone(cluster, waiter))
        return (finding){HT_PARTNER_GONE, IN_CYCLE_FOR_ROOM};
    return (finding){reason,
                     account->barrier->guards_loads ? IN_CYCLE_FOR_ROOM : IN_CYCLE_FOR_DATA};
}

static finding judge_mbarrier(const ht_chain *chain, const ht_cluster_warp *waiter,
                              const ht_account *account) {
    const ht_ledger *ledger = chain->ledger;
    if (account->is_exact && (waiter->stuck->flags & HT_EVENT_HAS_VALUE)) {
        // By the replay it should have passed.
        if ((waiter->stuck->value & 1) != account->parity)
            return (finding){HT_UNSETTLED, IN_CYCLE_FOR_DATA};
        ht_reason reason = passed_by(ledger, waiter, account);
        if (reason)
            return (finding){reason, PHASE_PASSED_BY};
        if (is_never_primed(chain, waiter, account))
            return (finding){HT_NEVER_PRIMED, NEVER_PRIMED};
    }
    if (!account->is_exact && ht_chain_skipped_load(ledger->cluster, account))
        return (finding){HT_LOAD_SKIPPED, SIGNALLERS_SKIPPED};
    return judge_by_signallers(chain, waiter, account);
}

static bool is_missed(const ht_chain *chain, const ht_cluster_warp *warp, bool at_mbarrier) {
    HT_EACH_WARP (waiter, chain->ledger->cluster)
        if (ht_chain_can_signal(chain, warp, waiter) &&
            (!at_mbarrier || ht_chain_awaited(chain->ledger, waiter)))
            return true;
    return false;
}

static finding judge_named(const ht_chain *chain, const ht_cluster_warp *waiter) {
    if (is_missed(chain, waiter, true))
        return (finding){HT_NAMED_BARRIER, MISSED_AT_NAMED_BARRIER};
    HT_EACH_WARP (warp, chain->ledger->cluster)
        if (ht_chain_can_signal(chain, warp, waiter) && warp->is_alive)
            return (finding){HT_NAMED_BARRIER, FOLLOWS_AT_NAMED_BARRIER};
    return (finding){HT_NAMED_BARRIER, AT_NAMED_BARRIER};
}

// A WGMMA waits for all four warps, and leaves no record while it does.
static bool follows_its_group(const ht_cluster *cluster, const ht_cluster_warp *warp) {
    HT_EACH_WARP (other, cluster) {
        ht_site_kind kind = ht_cluster_kind(cluster, other->stuck);
        if (ht_warps_share_group(other, warp) && !warp->loads &&
            ((kind == HT_SITE_MBARRIER_WAIT && other->consumes) || kind == HT_SITE_SET_REGISTERS))
            return true;
    }
    return false;
}

static bool is_near_barrier(const ht_cluster *cluster, const ht_cluster_warp *warp) {
    const ht_traced_launch *launch = cluster->facts->launch;
    uint32_t site = warp->end > warp->events ? warp->end[-1].site + 1U : 0;
    for (int ahead = 0; ahead < SITES_AHEAD && site < launch->kernel->site_count; site++) {
        const ht_site *next = &launch->kernel->sites[site];
        if (next->kind == HT_SITE_BARRIER_SYNC || next->kind == HT_SITE_CLUSTER_WAIT)
            return launch->launch.detail != HT_DETAIL_FULL;
        ahead += (next->flags & HT_SITE_PROBED) != 0;
    }
    return false;
}

static finding judge(const ht_chain *chain, const ht_cluster_warp *warp) {
    const ht_cluster *cluster = chain->ledger->cluster;
    const ht_account *account = ht_chain_awaited(chain->ledger, warp);
    if (warp->stuck && account)
        return judge_mbarrier(chain, warp, account);
    if (!warp->stuck && follows_its_group(cluster, warp))
        return (finding){HT_NOT_WAITING, FOLLOWS_ITS_GROUP};
    switch (ht_cluster_kind(cluster, warp->stuck)) {
    case HT_SITE_SET_REGISTERS: return (finding){HT_REGISTERS, OUT_OF_REGISTERS};
    case HT_SITE_BARRIER_SYNC: return judge_named(chain, warp);
    case HT_SITE_CLUSTER_WAIT: return (finding){HT_OTHER_WAIT, AT_CLUSTER_BARRIER};
    default:
        return (finding){warp->stuck                      ? HT_OTHER_WAIT
                         : is_near_barrier(cluster, warp) ? HT_NEAR_BARRIER
                                                          : HT_NOT_WAITING,
                         is_missed(chain, warp, false) ? ASTRAY_AND_MISSED : ASTRAY_BUT_NOT_MISSED};
    }
}

// A second release on one phase's authority, after which the ring stopped before it could overflow.
static ht_verdict find_stale_release(const ht_ledger *ledger) {
    for (const ht_account *empty = ledger->accounts;
         empty < ledger->accounts + ledger->account_count; empty++)
        for (size_t i = 0; i < HT_COUNT(empty->rounds); i++) {
            ht_warp_event wait = empty->rounds[i].stale_wait;
            if (wait.event)
                return (ht_verdict){
                    HT_STALE_WAIT, wait,
                    .account = *ht_ledger_account(ledger, wait.warp->rank, empty->barrier->full)};
        }
    return (ht_verdict){0};
}

// A lapped warp waits in the end for a fill that has been and gone, whatever else it seems to lack.
static ht_verdict find_lapping(const ht_ledger *ledger) {
    ht_verdict found = {0};
    HT_EACH_WARP (warp, ledger->cluster) {
        const ht_account *account = ht_chain_awaited(ledger, warp);
        if (!found.reason && warp->stuck && account &&
            (warp->stuck->value & 1) == account->parity && warp->stuck->flags & HT_EVENT_HAS_VALUE)
            found = ht_ledger_find_lapping(ledger, (ht_warp_event){warp, warp->stuck}, account);
    }
    return found;
}

static bool has_events(const ht_cluster *cluster, uint32_t rank) {
    for (uint32_t i = 0; i < cluster->warps_per_cta; i++)
        if (cluster->warps[rank * cluster->warps_per_cta + i].traced->event_count)
            return true;
    return false;
}

static ht_verdict find_root(const ht_chain *chain) {
    const ht_cluster *cluster = chain->ledger->cluster;
    ht_verdict root = {0};
    weight heaviest = 0;
    HT_EACH_WARP (warp, cluster) {
        if (!warp->is_alive)
            continue;
        if (!has_events(cluster, warp->rank))
            return (ht_verdict){HT_NO_RECORDS, .at = {warp, NULL}};
        finding found = judge(chain, warp);
        uint64_t since = warp->stuck ? warp->stuck->begin + warp->clock_shift : UINT64_MAX;
        if (found.weight < heaviest || (found.weight == heaviest && since >= root.time))
            continue;
        const ht_account *account = ht_chain_awaited(chain->ledger, warp);
        heaviest = found.weight;
        root = (ht_verdict){found.reason, {warp, warp->stuck}, .time = since};
        if (account)
            root.account = *account;
    }
    return root;
}

ht_chain ht_chain_follow(const ht_ledger *ledger) {
    ht_cluster *cluster = ledger->cluster;
    size_t count = cluster->warp_count;
    ht_chain chain = {ledger, .can_signal = HT_NEW(&cluster->arena, bool, count *count)};
    for (size_t i = 0; i < count; i++)
        if (cluster->warps[i].stuck)
            ht_signallers_find(ledger, &cluster->warps[i], chain.can_signal + i * count);
    chain.root = find_root(&chain);
    ht_verdict earlier = ledger->mistake.reason ? ledger->mistake : find_stale_release(ledger);
    ht_verdict lapping = find_lapping(ledger);
    if (chain.root.reason && earlier.reason)
        chain.root = earlier;
    else if ((lapping.reason || chain.root.reason == HT_LAPPED) && ledger->refill.reason)
        chain.root = ledger->refill;
    else if (lapping.reason)
        chain.root = lapping;
    return chain;
}
