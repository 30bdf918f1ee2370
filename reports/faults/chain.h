// Who waits for whom in a stuck cluster, and which wait the others follow from.
#ifndef HT_FAULTS_CHAIN_H
#define HT_FAULTS_CHAIN_H

#include "faults/ledger.h"

typedef struct ht_chain {
    const ht_ledger *ledger;
    bool *debts;     // by waiter, then by player
    ht_verdict root; // HT_NO_REASON if no warp is alive
} ht_chain;

// The result lives in the cluster's arena.
ht_chain ht_chain_follow(const ht_ledger *ledger);

// Whether `waiter` may be waiting for something that `debtor` has yet to do.
static inline bool ht_chain_owes(const ht_chain *chain, const ht_player *debtor,
                                 const ht_player *waiter) {
    const ht_cluster *cluster = chain->ledger->cluster;
    return chain
        ->debts[(waiter - cluster->players) * cluster->player_count + (debtor - cluster->players)];
}

// Since it last fed this barrier, it has come round to another stage twice.
bool ht_chain_has_skipped(const ht_ledger *ledger, const ht_player *player,
                          const ht_account *account);
// The barrier that it is stuck on, or NULL.
const ht_account *ht_chain_awaited(const ht_ledger *ledger, const ht_player *player);

// debts.c: fills in one waiter's row.
void ht_debts_find(const ht_ledger *ledger, const ht_player *waiter, bool *row);
// Whether it is stuck at the named barrier that `waiter` is.
bool ht_named_is_shared(const ht_cluster *cluster, const ht_player *player,
                        const ht_player *waiter);

#endif
