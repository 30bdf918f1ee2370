// Who waits for whom in a stuck cluster, and which wait the others follow from.
#ifndef HT_FAULTS_CHAIN_H
#define HT_FAULTS_CHAIN_H

#include "faults/ledger.h"

typedef struct ht_chain {
    const ht_ledger *ledger;
    bool *can_signal; // by waiter, then by warp
    ht_verdict root;  // HT_NO_REASON if no warp is alive
} ht_chain;

// The result lives in the cluster's arena.
ht_chain ht_chain_follow(const ht_ledger *ledger);

// Whether `waiter` may be waiting for something that `signaller` has yet to do.
static inline bool ht_chain_can_signal(const ht_chain *chain, const ht_cluster_warp *signaller,
                                       const ht_cluster_warp *waiter) {
    const ht_cluster *cluster = chain->ledger->cluster;
    return chain->can_signal[(waiter - cluster->warps) * cluster->warp_count +
                             (signaller - cluster->warps)];
}

// Since it last fed this barrier, it has come round to another stage twice.
bool ht_chain_has_skipped(const ht_ledger *ledger, const ht_cluster_warp *warp,
                          const ht_account *account);
// A load that followed the barrier's last two expect_tx and not its open one, if the warp has gone
// on; or NULL.
const ht_event *ht_chain_skipped_load(const ht_cluster *cluster, const ht_account *account);
// The barrier that it is stuck on, or NULL.
const ht_account *ht_chain_awaited(const ht_ledger *ledger, const ht_cluster_warp *warp);

// who_can_signal.c: fills in one waiter's row.
void ht_signallers_find(const ht_ledger *ledger, const ht_cluster_warp *waiter, bool *row);
// Nothing has touched the barrier, and this warp, which arrives on it in other CTAs, has exited.
bool ht_left_without_signal(const ht_ledger *ledger, const ht_cluster_warp *warp,
                            const ht_account *account);
// Whether it is stuck at the named barrier that `waiter` is.
bool ht_named_is_shared(const ht_cluster *cluster, const ht_cluster_warp *warp,
                        const ht_cluster_warp *waiter);

#endif
