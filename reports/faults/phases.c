// How each event changes its barrier's account. See ledger.h.
#include "faults/barrier_replay.h"

enum {
    PHASES_TO_TRUST = 2,
};

static bool may_be_exact(const ht_barrier_replay *replay, const ht_account *account) {
    const ht_cluster *cluster = replay->ledger.cluster;
    return account->count && !account->barrier->is_opaque && cluster->is_whole &&
           replay->now >= cluster->known_from;
}

static bool has_bytes(const ht_account *account) {
    return account->open.delivered >= account->open.expected;
}

bool ht_phases_can_end(const ht_account *account) {
    return account->open.arrivals >= account->count &&
           (has_bytes(account) || account->barrier->takes_hidden_bytes);
}

static void end_phase(ht_barrier_replay *replay, ht_account *account) {
    *(account->is_exact ? &replay->ledger.exact_phases : &replay->ledger.other_phases) += 1;
    replay->ledger.phases_of_hidden_bytes += account->is_exact && !has_bytes(account);
    account->phase++;
    account->parity ^= 1;
    account->open = account->spill;
    account->spill = (ht_phase){0};
}

static void distrust(ht_account *account) {
    account->is_exact = account->is_from_init = false;
    account->sound_phases = 0;
}

void ht_phases_init(ht_barrier_replay *replay, ht_turn *turn, ht_account *account) {
    const ht_event *event = turn->next;
    // What came first can only be a peer's, sent while the init was on its way or not yet replayed.
    bool is_disturbed = !account->init.event && ht_phase_is_touched(&account->open);
    uint64_t phase = account->phase + (account->init.event != NULL);
    *account = (ht_account){account->barrier,
                            account->rank,
                            .count = event->flags & HT_EVENT_HAS_VALUE ? event->value : 0,
                            .init = {turn->warp, event},
                            .parity = (event->flags & HT_EVENT_STARTS_ODD) != 0,
                            .phase = phase,
                            .first_phase = phase,
                            .seen = phase,
                            .held = account->held};
    account->is_exact = account->is_from_init = account->knows_parity =
        may_be_exact(replay, account) && !is_disturbed && !(event->flags & HT_EVENT_SALVAGED);
}

// With no exact account, a wait that passes is what ends a phase.
static void infer_phase_end(ht_barrier_replay *replay, ht_account *account, const ht_event *wait) {
    bool has_parity = wait->flags & HT_EVENT_HAS_VALUE;
    bool is_new = has_parity && account->knows_parity ? (wait->value & 1) == account->parity
                                                      : ht_phase_is_touched(&account->open);
    if (is_new) {
        bool adds_up = has_parity && account->knows_parity && may_be_exact(replay, account) &&
                       account->open.arrivals == account->count && ht_phases_can_end(account);
        account->sound_phases = adds_up ? account->sound_phases + 1 : 0;
        end_phase(replay, account);
        account->is_exact = account->sound_phases >= PHASES_TO_TRUST;
    }
    account->knows_parity = has_parity;
    account->parity = !(wait->value & 1);
}

bool ht_phases_wait(ht_barrier_replay *replay, ht_turn *turn, ht_account *account) {
    const ht_event *event = turn->next;
    bool was_exact = account->is_exact;
    if (!was_exact) {
        infer_phase_end(replay, account, event);
    } else if ((event->value & 1) == account->parity) {
        if (!ht_phases_can_end(account))
            return false;
        ht_check_phase_end(replay, account);
        end_phase(replay, account);
    }
    ht_warp_barrier *usage = ht_ledger_usage(&replay->ledger, turn->warp, account);
    usage->is_stale = was_exact && usage->passed_in == account->phase;
    if (!was_exact)
        usage->release = NULL;
    turn->has_news |= !usage->is_stale;
    usage->passed_in = account->seen = account->phase;
    usage->waits++;
    if (was_exact)
        ht_check_wait(replay, turn, account);
    usage->wait = event;
    turn->last_waited = account;
    return true;
}

// Bytes that come once a phase has all that it needs may be that phase's excess or the next one's
// start. What comes next tells: a wait, or an arrival.
static ht_phase *phase_for_bytes(ht_account *account) {
    return account->is_exact && ht_phases_can_end(account) ? &account->spill : &account->open;
}

static void arrive(ht_barrier_replay *replay, ht_turn *turn, ht_account *account, uint64_t count) {
    if (account->is_exact)
        ht_check_arrival(replay, turn, account, count);
    if (account->is_exact && account->open.arrivals >= account->count) {
        if (account->open.delivered != account->open.expected &&
            !account->barrier->takes_hidden_bytes)
            distrust(account);
        end_phase(replay, account);
    }
    account->open.arrivals += count;
    account->open.remote_arrivals += turn->warp->rank == account->rank ? 0 : count;
    account->open.arrival = (ht_warp_event){turn->warp, turn->next};
}

void ht_phases_contribute(ht_barrier_replay *replay, ht_turn *turn, ht_account *account,
                          uint32_t lanes) {
    const ht_event *event = turn->next;
    const ht_site *site = ht_cluster_site(replay->ledger.cluster, event);
    ht_warp_event done = {turn->warp, event};
    ht_warp_barrier *usage = ht_ledger_usage(&replay->ledger, turn->warp, account);
    uint64_t amount = (uint64_t)lanes * event->value;
    if (site->kind == HT_SITE_TMA_LOAD) {
        if (account->is_exact)
            ht_check_load(replay, turn, account);
        ht_phase *phase = phase_for_bytes(account);
        phase->delivered += event->value;
        phase->load = account->newest_load = done;
        usage->loaded_in = account->phase + (phase == &account->spill);
        usage->load = event;
    } else if (site->kind == HT_SITE_MBARRIER_EXPECT) {
        ht_phase *phase = phase_for_bytes(account);
        phase->expected += amount;
        phase->expectation = done;
    } else {
        bool expects = site->flags & HT_SITE_EXPECTS_TX;
        arrive(replay, turn, account, expects ? lanes : amount);
        account->open.expected += expects ? amount : 0;
        account->open.expectation = expects ? done : account->open.expectation;
        if (expects && account->is_exact)
            ht_check_arming(replay, turn, account);
        usage->arrived_in = account->phase;
        usage->arrival = event;
        usage->arrivals++;
    }
}

void ht_phases_settle(ht_barrier_replay *replay, ht_account *account) {
    if (!account->is_exact || !ht_phases_can_end(account) || !has_bytes(account))
        return;
    ht_check_phase_end(replay, account);
    end_phase(replay, account);
}
