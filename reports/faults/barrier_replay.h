// What the parts of the replay share: barrier_replay.c orders the events, phases.c keeps the
// accounts, and mistakes.c watches both.
#ifndef HT_FAULTS_BARRIER_REPLAY_H
#define HT_FAULTS_BARRIER_REPLAY_H

#include "faults/ledger.h"

// Where one warp has got to.
typedef struct ht_turn {
    const ht_cluster_warp *warp;
    const ht_event *next;
    uint64_t time;
    ht_account *held_by;
    ht_account *last_waited;
    ht_account *holding; // a full barrier that it has passed, and signalled nobody since
    ht_account *fresh;   // the full barrier that it has passed since its last WGMMA batch
    uint32_t fresh_count;
    bool has_news;               // it has passed a new phase since it last announced bytes
    uint64_t committed, retired; // WGMMA groups
    ht_verdict overrun;          // `holding` was refilled
} ht_turn;

typedef struct ht_barrier_replay {
    ht_ledger ledger;
    ht_turn *turns; // by warp
    ht_turn **heap;
    uint32_t heap_count, held_count;
    uint64_t now;
} ht_barrier_replay;

// False if the wait has to be held.
bool ht_phases_wait(ht_barrier_replay *replay, ht_turn *turn, ht_account *account);
void ht_phases_init(ht_barrier_replay *replay, ht_turn *turn, ht_account *account);
// An arrival, an expect_tx or a load, of which `lanes` reach this barrier.
void ht_phases_contribute(ht_barrier_replay *replay, ht_turn *turn, ht_account *account,
                          uint32_t lanes);
// After the last event: ends the phase, if it has all that it needs.
void ht_phases_settle(ht_barrier_replay *replay, ht_account *account);
bool ht_phases_can_end(const ht_account *account);

// These are for exact barriers, and come before the account changes.
void ht_check_phase_end(ht_barrier_replay *replay, const ht_account *account);
void ht_check_arrival(ht_barrier_replay *replay, ht_turn *turn, ht_account *account,
                      uint64_t count);
void ht_check_load(ht_barrier_replay *replay, ht_turn *turn, const ht_account *account);
// These come after.
void ht_check_wait(ht_barrier_replay *replay, ht_turn *turn, ht_account *account);
void ht_check_arming(ht_barrier_replay *replay, ht_turn *turn, const ht_account *account);
// For every event, first.
void ht_check_event(ht_barrier_replay *replay, ht_turn *turn);

#endif
