// Plays a cluster's events in an order that its barriers allow. See ledger.h.
#include "faults/barrier_replay.h"

#include <string.h>

enum {
    // Cycles. More than two SMs' clocks disagree by, and less than a load takes.
    SKEW = 256,
    MOST_RESTARTS = 16,
    LEAST_HANG = 20000000, // cycles
};

static ht_account *own_account(const ht_barrier_replay *replay, const ht_turn *turn) {
    const ht_cluster_barrier *barrier = ht_cluster_barrier_of(replay->ledger.cluster, turn->next);
    return barrier ? ht_ledger_account(&replay->ledger, turn->warp->rank, barrier) : NULL;
}

// Where the order is in doubt, it errs towards finding nothing.
static uint64_t time_of(const ht_barrier_replay *replay, const ht_turn *turn) {
    const ht_cluster *cluster = replay->ledger.cluster;
    uint64_t time = turn->next->end + turn->warp->clock_shift;
    ht_site_kind kind = ht_cluster_kind(cluster, turn->next);
    if (kind == HT_SITE_WGMMA_WAIT)
        return time - SKEW / 2;
    if (kind != HT_SITE_MBARRIER_WAIT || cluster->size == 1)
        return time;
    const ht_account *account = own_account(replay, turn);
    return account && account->is_exact ? time : time + SKEW;
}

static void push(ht_barrier_replay *replay, ht_turn *turn) {
    if (turn->next == turn->warp->end)
        return;
    turn->time = time_of(replay, turn);
    uint32_t at = replay->heap_count++;
    for (; at && turn->time < replay->heap[(at - 1) / 2]->time; at = (at - 1) / 2)
        replay->heap[at] = replay->heap[(at - 1) / 2];
    replay->heap[at] = turn;
}

static ht_turn *pop(ht_barrier_replay *replay) {
    ht_turn **heap = replay->heap, *first = heap[0], *last = heap[--replay->heap_count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < replay->heap_count; at = child) {
        child += child + 1 < replay->heap_count && heap[child + 1]->time < heap[child]->time;
        if (last->time <= heap[child]->time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void hold(ht_barrier_replay *replay, ht_turn *turn, ht_account *account) {
    turn->held_by = account;
    account->held++;
    replay->held_count++;
}

static void let_go(ht_barrier_replay *replay, ht_account *account) {
    for (ht_turn *turn = replay->turns; account->held; turn++) {
        if (turn->held_by != account)
            continue;
        turn->held_by = NULL;
        account->held--;
        replay->held_count--;
        push(replay, turn);
    }
}

// A bit for each CTA that the event reaches. Pipeline detail has no masks, so there it is all.
static uint32_t targets(const ht_cluster *cluster, const ht_turn *turn) {
    const ht_event *event = turn->next;
    uint32_t all = (1U << cluster->size) - 1, flags = ht_cluster_site(cluster, event)->flags;
    bool may_leave = ht_cluster_kind(cluster, event) == HT_SITE_TMA_LOAD || flags & HT_SITE_REMOTE;
    if (cluster->size == 1 || !may_leave)
        return 1U << turn->warp->rank;
    if (event->ranks)
        return event->ranks & all;
    if (!(event->flags & HT_EVENT_HAS_VALUE) && (flags & (HT_SITE_REMOTE | HT_SITE_MULTICAST)))
        return all;
    return 1U << HT_BARRIER_RANK(event->operand) % HT_MOST_RANKS & all;
}

static void contribute(ht_barrier_replay *replay, ht_turn *turn,
                       const ht_cluster_barrier *barrier) {
    uint32_t ranks = targets(replay->ledger.cluster, turn);
    uint32_t lanes = ranks ? turn->next->lanes / (uint32_t)__builtin_popcount(ranks) : 0;
    for (; ranks; ranks &= ranks - 1) {
        ht_account *account = ht_ledger_account(&replay->ledger, __builtin_ctz(ranks), barrier);
        ht_phases_contribute(replay, turn, account, lanes);
        if (account->held && (!account->is_exact || ht_phases_can_end(account)))
            let_go(replay, account);
    }
}

static void play(ht_barrier_replay *replay, ht_turn *turn) {
    ht_account *account = own_account(replay, turn);
    ht_site_kind kind = ht_cluster_kind(replay->ledger.cluster, turn->next);
    replay->now = turn->time;
    ht_check_event(replay, turn);
    if (account && kind == HT_SITE_MBARRIER_WAIT) {
        if (!ht_phases_wait(replay, turn, account)) {
            hold(replay, turn, account);
            return;
        }
    } else if (account && kind == HT_SITE_MBARRIER_INIT) {
        ht_phases_init(replay, turn, account);
    } else if (account) {
        contribute(replay, turn, account->barrier);
    }
    turn->next++;
    push(replay, turn);
}

static ht_turn *earliest_held(const ht_barrier_replay *replay) {
    ht_turn *earliest = NULL;
    for (uint32_t i = 0; i < replay->ledger.cluster->warp_count; i++)
        if (replay->turns[i].held_by && (!earliest || replay->turns[i].time < earliest->time))
            earliest = &replay->turns[i];
    return earliest;
}

static void start(ht_barrier_replay *replay) {
    ht_ledger *ledger = &replay->ledger;
    const ht_cluster *cluster = ledger->cluster;
    *ledger = (ht_ledger){ledger->cluster, ledger->accounts, ledger->usages,
                          .account_count = ledger->account_count};
    replay->heap_count = replay->held_count = 0;
    for (uint32_t i = 0; i < ledger->account_count; i++)
        ledger->accounts[i] =
            (ht_account){&cluster->barriers[i % cluster->barrier_count], i / cluster->barrier_count,
                         .phase = 1, .first_phase = 1};
    memset(ledger->usages, 0,
           sizeof(ht_warp_barrier) * cluster->warp_count * ledger->account_count);
    for (uint32_t i = 0; i < cluster->warp_count; i++) {
        replay->turns[i] = (ht_turn){&cluster->warps[i], .next = cluster->warps[i].events};
        push(replay, &replay->turns[i]);
    }
}

static bool has_given_up(const ht_cluster *cluster, const ht_event *wait) {
    return wait->end - wait->begin >= LEAST_HANG && cluster->is_ordered &&
           ht_cluster_hides_nothing(cluster);
}

// Whether a mistake explains why this wait can never pass.
static bool is_explained(ht_ledger *ledger, const ht_turn *held) {
    if (ledger->mistake.reason && ledger->mistake.time <= held->time)
        return true;
    ht_warp_event wait = {held->warp, held->next};
    if (!ledger->refill.reason)
        ledger->refill = ht_ledger_find_lapping(ledger, wait, held->held_by);
    // A long wait is a hang, which is told as it stood.
    return ledger->refill.reason && ledger->refill.time <= held->time &&
           ht_cluster_hides_nothing(ledger->cluster) && !has_given_up(ledger->cluster, held->next);
}

// Returns a wait that can never pass, unless that is explained.
static const ht_turn *play_all(ht_barrier_replay *replay) {
    for (;;) {
        while (replay->heap_count)
            play(replay, pop(replay));
        ht_turn *held = earliest_held(replay);
        if (!held)
            return NULL;
        ht_account *account = held->held_by;
        if (!is_explained(&replay->ledger, held))
            return held;
        account->is_exact = account->is_from_init = false;
        account->count = 0;
        let_go(replay, account);
    }
}

ht_ledger ht_ledger_replay(ht_cluster *cluster) {
    ht_arena *arena = &cluster->arena;
    uint32_t accounts = cluster->size * cluster->barrier_count;
    ht_barrier_replay replay = {
        .ledger = {cluster, HT_NEW(arena, ht_account, accounts + 1),
                   HT_NEW(arena, ht_warp_barrier, (size_t)cluster->warp_count * accounts + 1),
                   .account_count = accounts},
        .turns = HT_NEW(arena, ht_turn, cluster->warp_count),
        .heap = HT_NEW(arena, ht_turn *, cluster->warp_count),
    };
    bool is_rewound = false;
    ht_cluster_find_roles(cluster);
    for (int restarts = 0;; restarts++) {
        start(&replay);
        const ht_turn *held = play_all(&replay);
        if (!held)
            break;
        if (!is_rewound && has_given_up(cluster, held->next)) {
            ht_cluster_rewind(cluster, held->time - (held->next->end - held->next->begin) / 2);
            ht_cluster_find_roles(cluster);
            is_rewound = true;
            continue;
        }
        for (ht_cluster_barrier *barrier = cluster->barriers;
             barrier < cluster->barriers + cluster->barrier_count; barrier++)
            barrier->is_opaque |=
                barrier->ring == held->held_by->barrier->ring || restarts >= MOST_RESTARTS;
    }
    replay.ledger.is_rewound = is_rewound;
    for (uint32_t i = 0; i < accounts; i++)
        ht_phases_settle(&replay, &replay.ledger.accounts[i]);
    return replay.ledger;
}
