// The replay of a cluster's mbarriers, and the state in which it leaves them.
//
// Nothing records when a load lands or a phase ends, so the replay goes by cause and not by time:
// a phase ends when it has its arrivals and bytes and something shows that it has ended, a wait
// that passes or the next phase's arrival. A wait that passed is held until its phase can end, and
// the stamps only order what the barriers leave open. If a wait can never pass, something unseen
// fed its barrier, and the replay starts again, claiming nothing about that barrier. But one that
// follows a mistake, or took very long, has given up. For the latter the replay starts again with
// what came before.
//
// A barrier is *exact* from its init. Otherwise (at pipeline detail, or after a wrap) its phases
// are only told apart by the waits that pass, and it becomes exact once those add up twice running.
#ifndef HT_FAULTS_LEDGER_H
#define HT_FAULTS_LEDGER_H

#include "faults/cluster.h"
#include "faults/faults.h"

typedef struct ht_phase {
    uint64_t arrivals, remote_arrivals;
    uint64_t expected, delivered;             // bytes
    ht_warp_event arrival, expectation, load; // the newest of each
} ht_phase;

// The releases of one fill of a stage.
typedef struct ht_round {
    uint64_t fill, arrivals;
    ht_warp_event stale_wait; // that came before a second release
} ht_round;

// One CTA's barrier.
typedef struct ht_account {
    const ht_cluster_barrier *barrier;
    uint32_t rank, count; // the count is 0 if unknown
    ht_warp_event init;
    bool is_exact, is_from_init, knows_parity;
    uint32_t parity, sound_phases;
    uint64_t phase, first_phase; // the open one, and the one at the init; both count from 1
    uint64_t seen;               // the newest value of `phase` that a wait has passed at
    ht_phase open;
    ht_phase spill; // bytes that came after the open phase had all that it needed
    ht_round rounds[2];
    ht_warp_event newest_load;
    ht_warp_event early_wait; // passed before the first phase
    uint32_t held;            // waits
} ht_account;

// One warp's dealings with one barrier. The phases are values of ht_account.phase, or 0.
typedef struct ht_warp_barrier {
    uint64_t passed_in, arrived_in, loaded_in;
    uint64_t waits, arrivals;
    uint64_t reading_group; // the WGMMA group that reads what the last wait was for, or 0
    const ht_event *wait, *arrival, *load; // the newest of each
    const ht_event *release;     // of this full barrier's stage, since it last saw a new fill
    uint64_t retired_at_release; // WGMMA groups
    bool is_stale;               // `wait` passed on the same phase as the one before it
} ht_warp_barrier;

typedef enum ht_reason {
    HT_NO_REASON,
    // Found by the replay.
    HT_TOO_MANY_BYTES,
    HT_ARRIVAL_OVERFLOWS,
    HT_ROUND_OVERFLOWS,
    HT_STALE_WAIT,
    HT_EARLY_WAIT,
    HT_RELEASE_UNDER_WGMMA,
    HT_REFILL_UNDER_WGMMA,
    HT_REFILL_UNRELEASED,
    HT_REFILL_UNSEEN,
    HT_REFILL_LAPS_READER,
    // Found from one warp's TMA stores.
    HT_STORE_NOT_AWAITED,
    HT_STORE_WAIT_TOO_LAX,
    // Found from the stuck warps.
    HT_REGISTERS,
    HT_PHASE_MISSED,
    HT_LAPPED,
    HT_NEVER_PRIMED,
    HT_SHORT_OF_BYTES,
    HT_LOAD_SKIPPED, // with no bytes recorded: a fill has fewer loads than the one before
    HT_SHORT_OF_ARRIVALS,
    HT_PARTNER_GONE,
    HT_NAMED_BARRIER,
    HT_UNSETTLED, // an mbarrier whose counts are not known
    HT_OTHER_WAIT,
    HT_NEAR_BARRIER, // in no recorded wait, just before one that pipeline detail does not record
    HT_NOT_WAITING,
    HT_NO_RECORDS,
} ht_reason;

typedef struct ht_verdict {
    ht_reason reason;
    ht_warp_event at, other;
    ht_account account; // as it stood; `barrier` is NULL if there is none
    uint64_t amount;
    uint64_t time; // on the cluster's axis
} ht_verdict;

typedef struct ht_ledger {
    ht_cluster *cluster;
    ht_account *accounts;    // by rank, then by barrier
    ht_warp_barrier *usages; // by warp, then by account
    uint32_t account_count;
    ht_verdict mistake, refill; // the first of each; an early refill need not derail a barrier
    bool is_rewound;            // to a wait that hung until it gave up
    uint64_t exact_phases, other_phases;
    uint64_t phases_of_hidden_bytes; // among the exact
} ht_ledger;

// The result lives in the cluster's arena.
ht_ledger ht_ledger_replay(ht_cluster *cluster);

ht_fault_kind ht_verdict_kind(const ht_verdict *verdict);

// For a wait on `account` that can never pass: the refill that left it behind, or no reason.
ht_verdict ht_ledger_find_lapping(const ht_ledger *ledger, ht_warp_event wait,
                                  const ht_account *account);

static inline ht_account *ht_ledger_account(const ht_ledger *ledger, uint32_t rank,
                                            const ht_cluster_barrier *barrier) {
    return &ledger->accounts[rank * ledger->cluster->barrier_count +
                             (barrier - ledger->cluster->barriers)];
}

static inline ht_warp_barrier *ht_ledger_usage(const ht_ledger *ledger, const ht_cluster_warp *warp,
                                               const ht_account *account) {
    return &ledger->usages[(warp - ledger->cluster->warps) * ledger->account_count +
                           (account - ledger->accounts)];
}

static inline bool ht_phase_is_touched(const ht_phase *phase) {
    return phase->arrival.event || phase->expectation.event || phase->load.event;
}

#endif
