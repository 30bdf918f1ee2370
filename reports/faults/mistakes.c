// The rules that a correct kernel never breaks. Each asks for proof: an unusual protocol is not a
// mistake, so a wait repeated on one phase counts only when something is then done twice on it.
#include "faults/barrier_replay.h"

#include <string.h>

static ht_warp_event current(const ht_turn *turn) {
    return (ht_warp_event){turn->warp, turn->next};
}

static ht_verdict verdict(const ht_barrier_replay *replay, ht_reason reason, ht_warp_event at,
                          ht_warp_event other, const ht_account *account) {
    return (ht_verdict){reason, at, other, *account, .time = replay->now};
}

static void report(ht_barrier_replay *replay, ht_verdict found) {
    bool is_refill = ht_verdict_kind(&found) == HT_FAULT_EARLY_REFILL;
    ht_verdict *first = is_refill ? &replay->ledger.refill : &replay->ledger.mistake;
    if (!first->reason)
        *first = found;
}

// For rules that rest on which of two warps came first.
static bool is_in_order(const ht_barrier_replay *replay) {
    return replay->ledger.cluster->is_ordered && !replay->held_count;
}

void ht_check_phase_end(ht_barrier_replay *replay, const ht_account *account) {
    uint64_t expected = account->open.expected + account->spill.expected;
    uint64_t delivered = account->open.delivered + account->spill.delivered;
    if (delivered <= expected)
        return;
    ht_warp_event load = account->spill.load.event ? account->spill.load : account->open.load;
    ht_warp_event at = account->open.expectation.event ? account->open.expectation : load;
    ht_verdict found = verdict(replay, HT_TOO_MANY_BYTES, at, load, account);
    found.account.open.expected = expected;
    found.account.open.delivered = delivered;
    report(replay, found);
}

// All the releases of one fill must fit in one phase of the stage's empty barrier.
static void check_release(ht_barrier_replay *replay, ht_turn *turn, ht_account *empty,
                          uint64_t count) {
    const ht_ledger *ledger = &replay->ledger;
    const ht_account *full = ht_ledger_account(ledger, turn->warp->rank, empty->barrier->full);
    ht_warp_barrier *use = ht_ledger_usage(ledger, turn->warp, full);
    bool is_comparable = full->is_from_init || (full->is_exact && ledger->cluster->size == 1);
    if (!is_comparable || use->passed_in <= full->first_phase)
        return;
    // A warp may release a stage that it skips without waiting for it.
    bool is_second = use->release;
    use->release = turn->next;
    use->retired_at_release = turn->retired;
    bool is_refilled = use->passed_in != full->phase || ht_phase_is_touched(&full->open);
    if (is_second && !use->is_stale && is_refilled)
        return;
    uint64_t fill = use->passed_in - full->first_phase;
    ht_round *round = &empty->rounds[fill % 2];
    if (round->fill != fill)
        *round = (ht_round){.fill = fill};
    if (is_second && use->is_stale && !round->stale_wait.event)
        round->stale_wait = (ht_warp_event){turn->warp, use->wait};
    round->arrivals += count;
    if (round->arrivals <= empty->count)
        return;
    ht_verdict found = verdict(replay, HT_ROUND_OVERFLOWS, current(turn), empty->init, empty);
    found.amount = round->arrivals;
    if (round->stale_wait.event)
        found = verdict(replay, HT_STALE_WAIT, round->stale_wait, (ht_warp_event){0}, full);
    report(replay, found);
}

static bool is_same_step(const ht_barrier_replay *replay, ht_warp_event earlier,
                         const ht_turn *turn) {
    if (earlier.warp != turn->warp)
        return false;
    const ht_cluster *cluster = replay->ledger.cluster;
    for (const ht_event *event = earlier.event; event < turn->next; event++)
        if (!ht_kind_contributes(ht_cluster_kind(cluster, event)) ||
            event->operand != turn->next->operand || event->site == turn->next->site)
            return false;
    return true;
}

void ht_check_arrival(ht_barrier_replay *replay, ht_turn *turn, ht_account *account,
                      uint64_t count) {
    const ht_phase *open = &account->open;
    const ht_site_facts *facts = replay->ledger.cluster->facts;
    if (account->barrier->full)
        check_release(replay, turn, account, count);
    bool is_full = open->arrivals >= account->count;
    bool is_armed_twice = is_full && open->expected && is_same_step(replay, open->arrival, turn);
    uint64_t total = count + (is_full && !is_armed_twice ? 0 : open->arrivals);
    if (total > account->count) {
        ht_verdict found =
            verdict(replay, HT_ARRIVAL_OVERFLOWS, current(turn), account->init, account);
        found.amount = total;
        report(replay, found);
    } else if (is_full && open->delivered > open->expected) {
        ht_check_phase_end(replay, account);
    } else if (is_full && open->expected && account->barrier->is_waited && is_in_order(replay) &&
               !facts->has_hidden_waits && !replay->ledger.cluster->has_stray_waits &&
               turn->warp->rank == account->rank) {
        report(replay, verdict(replay, HT_REFILL_UNSEEN, current(turn), open->load, account));
    }
}

void ht_check_wait(ht_barrier_replay *replay, ht_turn *turn, ht_account *account) {
    ht_warp_barrier *usage = ht_ledger_usage(&replay->ledger, turn->warp, account);
    bool is_first = account->is_from_init && account->phase == account->first_phase;
    bool is_loading = account->open.expected && account->open.arrivals >= account->count;
    if (is_loading && (is_first || usage->is_stale) && is_in_order(replay))
        report(replay, verdict(replay, is_first ? HT_EARLY_WAIT : HT_STALE_WAIT, current(turn),
                               account->open.expectation, account));
    if (is_first && !turn->warp->loads && !account->early_wait.event && is_in_order(replay))
        account->early_wait = current(turn);
    if (is_first || usage->is_stale || !account->barrier->takes_bytes)
        return;
    if (usage->release && usage->reading_group > usage->retired_at_release &&
        !replay->ledger.cluster->facts->has_hidden_math)
        report(replay,
               verdict(replay, HT_RELEASE_UNDER_WGMMA, (ht_warp_event){turn->warp, usage->release},
                       (ht_warp_event){turn->warp, usage->wait}, account));
    usage->reading_group = 0;
    usage->release = NULL;
    turn->holding = turn->fresh = account;
    turn->fresh_count++;
}

void ht_check_arming(ht_barrier_replay *replay, ht_turn *turn, const ht_account *account) {
    const ht_ledger *ledger = &replay->ledger;
    if (account->early_wait.event && account->phase == account->first_phase)
        report(replay, verdict(replay, HT_EARLY_WAIT, account->early_wait, current(turn), account));
    const ht_account *guard = turn->last_waited;
    bool had_news = turn->has_news;
    turn->has_news = false;
    if (had_news || !guard || guard->barrier != account->barrier->empty ||
        !ledger->cluster->is_ordered)
        return;
    const ht_warp_barrier *waited = ht_ledger_usage(ledger, turn->warp, guard);
    const ht_warp_barrier *filled = ht_ledger_usage(ledger, turn->warp, account);
    // A barrier that has only ever ended once may be a one-time signal that is asked again.
    bool is_cycling = guard->phase != guard->first_phase + 1 || ht_phase_is_touched(&guard->open);
    if (waited->is_stale && is_cycling && filled->arrival && filled->arrival < waited->wait &&
        filled->arrived_in >= account->first_phase && filled->arrived_in < account->phase)
        report(replay, verdict(replay, HT_STALE_WAIT, (ht_warp_event){turn->warp, waited->wait},
                               current(turn), guard));
}

// With A in registers, the stage that was waited for may be one that the WGMMA does not read.
static bool reads_fresh_stage(const ht_turn *turn, const ht_site *batch) {
    return batch->mma_count && turn->fresh_count == 1 && batch->flags & HT_SITE_A_IN_SHARED;
}

// Its WGMMAs on the stage are in flight, or it has taken the stage and they come next.
static bool is_reading(const ht_barrier_replay *replay, const ht_turn *turn,
                       const ht_account *account) {
    const ht_warp_barrier *usage = ht_ledger_usage(&replay->ledger, turn->warp, account);
    bool is_about_to = turn->holding == account && turn->next < turn->warp->end &&
                       reads_fresh_stage(turn, ht_cluster_site(replay->ledger.cluster, turn->next));
    return usage->passed_in == account->phase &&
           (is_about_to || usage->reading_group > turn->retired);
}

void ht_check_load(ht_barrier_replay *replay, ht_turn *turn, const ht_account *account) {
    const ht_cluster *cluster = replay->ledger.cluster;
    if (account->open.load.event || turn->warp->rank != account->rank || !is_in_order(replay))
        return;
    bool only_loads = !ht_ledger_usage(&replay->ledger, turn->warp, account)->waits;
    uint32_t reading = 0;
    ht_warp_event release = {0};
    for (uint32_t i = 0; i < cluster->warps_per_cta; i++) {
        ht_turn *other = &replay->turns[account->rank * cluster->warps_per_cta + i];
        const ht_warp_barrier *usage = ht_ledger_usage(&replay->ledger, other->warp, account);
        ht_warp_event wait = {other->warp, usage->wait};
        // One warp may release for its whole warpgroup.
        reading = (i % HT_WARPGROUP_WARPS ? reading : 0) + is_reading(replay, other, account);
        if (i % HT_WARPGROUP_WARPS == 0 || !release.event)
            release = (ht_warp_event){other->warp, usage->release};
        if (reading == HT_WARPGROUP_WARPS && !cluster->facts->has_hidden_math)
            report(replay,
                   release.event
                       ? verdict(replay, HT_RELEASE_UNDER_WGMMA, release, current(turn), account)
                       : verdict(replay, HT_REFILL_UNDER_WGMMA, current(turn), wait, account));
        if (other->holding == account && only_loads)
            other->overrun = verdict(replay, HT_REFILL_UNRELEASED, current(turn), wait, account);
    }
}

static void note_batch(ht_barrier_replay *replay, ht_turn *turn, const ht_site *site) {
    if (reads_fresh_stage(turn, site))
        ht_ledger_usage(&replay->ledger, turn->warp, turn->fresh)->reading_group =
            turn->committed + 1;
    turn->fresh_count = site->mma_count ? 0 : turn->fresh_count;
    turn->committed += site->kind == HT_SITE_WGMMA_COMMIT;
}

// An overrun is proved by a release that nobody waits for: the loader had no other way to know.
static void note_signal(ht_barrier_replay *replay, ht_turn *turn) {
    const ht_cluster_barrier *barrier = ht_cluster_barrier_of(replay->ledger.cluster, turn->next);
    if (turn->overrun.reason && barrier && !barrier->is_waited)
        report(replay, turn->overrun);
    turn->overrun.reason = HT_NO_REASON;
    turn->holding = NULL;
}

void ht_check_event(ht_barrier_replay *replay, ht_turn *turn) {
    const ht_site *site = ht_cluster_site(replay->ledger.cluster, turn->next);
    switch (site->kind) {
    case HT_SITE_WGMMA_ISSUE:
    case HT_SITE_WGMMA_COMMIT: note_batch(replay, turn, site); break;
    case HT_SITE_WGMMA_WAIT:
        // Waiting for every group also covers WGMMAs that the compiler committed elsewhere.
        turn->committed += !site->argument;
        turn->retired =
            HT_MAX(turn->retired, turn->committed - HT_MIN(turn->committed, site->argument));
        break;
    case HT_SITE_MBARRIER_ARRIVE:
    case HT_SITE_BARRIER_SYNC:
    case HT_SITE_BARRIER_ARRIVE:
    case HT_SITE_CLUSTER_ARRIVE: note_signal(replay, turn); break;
    default: break;
    }
}
