#include "faults/ledger.h"

ht_fault_kind ht_verdict_kind(const ht_verdict *verdict) {
    switch (verdict->reason) {
    case HT_TOO_MANY_BYTES: return HT_FAULT_EXCESS_BYTES;
    case HT_ARRIVAL_OVERFLOWS:
    case HT_ROUND_OVERFLOWS: return HT_FAULT_EXCESS_ARRIVAL;
    case HT_STALE_WAIT:
    case HT_EARLY_WAIT:
    case HT_PHASE_MISSED:
    case HT_NEVER_PRIMED: return HT_FAULT_WRONG_PARITY;
    case HT_RELEASE_UNDER_WGMMA:
    case HT_REFILL_UNDER_WGMMA:
    case HT_REFILL_UNRELEASED:
    case HT_REFILL_UNSEEN:
    case HT_REFILL_LAPS_READER: return HT_FAULT_EARLY_REFILL;
    case HT_LAPPED:
        return verdict->account.barrier->takes_bytes ? HT_FAULT_EARLY_REFILL
                                                     : HT_FAULT_EXCESS_ARRIVAL;
    case HT_STORE_NOT_AWAITED:
    case HT_STORE_WAIT_TOO_LAX: return HT_FAULT_STORE_REUSE;
    case HT_REGISTERS: return HT_FAULT_REGISTER_BUDGET;
    case HT_LOAD_SKIPPED:
    case HT_SHORT_OF_BYTES: return HT_FAULT_MISSING_BYTES;
    case HT_SHORT_OF_ARRIVALS: return HT_FAULT_MISSING_ARRIVAL;
    case HT_PARTNER_GONE: return HT_FAULT_PARTNER_EXITED;
    case HT_NAMED_BARRIER: return HT_FAULT_NAMED_BARRIER;
    default: return HT_FAULT_UNKNOWN;
    }
}

// Whether a loader could have learnt from this warp that it was done with a stage.
static bool has_signalled(const ht_cluster *cluster, const ht_cluster_warp *warp) {
    bool has_taken = cluster->has_lost;
    for (const ht_event *event = warp->events; event < warp->end; event++) {
        const ht_site *site = ht_cluster_site(cluster, event);
        const ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, event);
        has_taken |= site->kind == HT_SITE_MBARRIER_WAIT;
        bool is_meeting = site->kind == HT_SITE_BARRIER_SYNC ||
                          site->kind == HT_SITE_BARRIER_ARRIVE ||
                          site->kind == HT_SITE_CLUSTER_ARRIVE;
        if (site->kind == HT_SITE_MBARRIER_ARRIVE
                ? !barrier || (barrier->is_waited && !barrier->takes_bytes)
                : is_meeting && has_taken && site->flags & HT_SITE_IN_LOOP)
            return true;
    }
    return false;
}

// Warps that take turns also wait for fewer fills than there are, but they hold the loader back.
ht_verdict ht_ledger_find_lapping(const ht_ledger *ledger, ht_warp_event wait,
                                  const ht_account *account) {
    const ht_cluster *cluster = ledger->cluster;
    const ht_warp_barrier *usage = ht_ledger_usage(ledger, wait.warp, account);
    uint64_t fills = account->phase - account->first_phase;
    // With the parity that its own count gives, it cannot pass only if it is an even way behind.
    bool is_behind = (wait.event->value & 1) == usage->waits % 2 && usage->waits + 2 <= fills;
    if (!account->is_from_init || !account->newest_load.event || wait.warp->loads || !is_behind ||
        !ht_cluster_hides_nothing(cluster) || cluster->facts->has_hidden_waits)
        return (ht_verdict){0};
    HT_EACH_WARP (warp, cluster)
        if (ht_warps_share_group(warp, wait.warp) && has_signalled(cluster, warp))
            return (ht_verdict){0};
    return (ht_verdict){HT_REFILL_LAPS_READER, account->newest_load, wait, *account,
                        .amount = usage->waits};
}
