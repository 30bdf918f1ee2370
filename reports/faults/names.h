// What warps, barriers and lines are called in an explanation. Results live in the explainer's
// arena.
#ifndef HT_FAULTS_NAMES_H
#define HT_FAULTS_NAMES_H

#include "faults/chain.h"

typedef struct ht_explainer {
    const ht_ledger *ledger;
    const ht_chain *chain; // NULL unless the cluster is stuck
    ht_arena *arena;
} ht_explainer;

#define HT_TELL(explainer, ...)                                                                    \
    ((const char *)ht_must(ht_arena_printf((explainer)->arena, __VA_ARGS__)))

const char *ht_tell_number(const ht_explainer *explainer, uint64_t number);  // "32,768"
const char *ht_tell_ordinal(const ht_explainer *explainer, uint64_t number); // "137th"
const char *ht_tell_cta(const ht_explainer *explainer, const ht_cluster_warp *warp);
// "consumer 0 (warps 4-7)"
const char *ht_tell_warps(const ht_explainer *explainer, const ht_cluster_warp *first,
                          uint32_t count);
// One warp, with its CTA if that is not `reader`'s.
const char *ht_tell_warp(const ht_explainer *explainer, const ht_cluster_warp *warp,
                         const ht_cluster_warp *reader);
const char *ht_tell_barrier(const ht_explainer *explainer,
                            const ht_cluster_barrier *barrier);                 // "full[1]"
const char *ht_tell_line(const ht_explainer *explainer, const ht_event *event); // "gemm.cu:61"
const char *ht_tell_site(const ht_explainer *explainer, const ht_site *site);
// "waits at gemm.cu:61 on full[1]", "has exited", and so on, for so many warps like this one.
const char *ht_tell_state(const ht_explainer *explainer, const ht_cluster_warp *warp,
                          uint32_t count);
// The warps that `waiter` waits for, perhaps each with its state; or NULL.
const char *ht_tell_signallers(const ht_explainer *explainer, const ht_cluster_warp *waiter,
                               bool with_state);

// How many warps from `first` on are in the same state.
uint32_t ht_run_length(const ht_cluster *cluster, const ht_cluster_warp *first);
const ht_cluster_warp *ht_run_start(const ht_cluster *cluster, const ht_cluster_warp *member);
void ht_cta_index(const ht_launch *launch, uint32_t cta, uint32_t index[3]);

// explain.c: fills in the fault's sites and sentences, and for a stuck cluster its list of waits.
void ht_explain(const ht_explainer *explainer, const ht_verdict *verdict, ht_fault *fault);
// explain_waits.c: the same for the reasons that come from stuck warps.
void ht_explain_wait(const ht_explainer *explainer, const ht_verdict *verdict, ht_fault *fault);
// ", phase 3", or nothing where that is not known.
const char *ht_tell_phase(const ht_explainer *explainer, const ht_account *account);
// "8th wait on these barriers", or "wait".
const char *ht_tell_wait(const ht_explainer *explainer, ht_warp_event wait);

#endif
