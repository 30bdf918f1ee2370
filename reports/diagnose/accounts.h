// The SMs' accounts closed over the whole launch: what was not recorded is estimated, and what
// follows from one SM's trouble on another is put down to it.
#ifndef HT_DIAGNOSE_ACCOUNTS_H
#define HT_DIAGNOSE_ACCOUNTS_H

#include "diagnose/tally.h"

// An SM's time while CTAs are resident.
typedef struct ht_sm_estimate {
    double inside[HT_USE_COUNT]; // none of it missing
    double resident;
    bool recorded;
    bool work_known; // its tensor time is recorded, or surely like the others'
} ht_sm_estimate;

typedef struct ht_accounts {
    const ht_analysis *analysis;
    const ht_sm_account *by_sm;
    ht_sm_estimate *sms;
    double recorded_resident; // summed over the recorded SMs; with 0 the rest is not to be used
    double borrowed[HT_CAUSE_COUNT]; // from the tail, summed over SMs
    double added, at_launch; // the cycles that tracing put into the launch; those outside its CTAs
    double inflation[HT_CAUSE_COUNT]; // the others' share of each cause's
} ht_accounts;

ht_accounts ht_accounts_close(const ht_analysis *analysis, const ht_tally *tally,
                              const ht_sm_account *by_sm, ht_arena *arena);
// The cycles of the average available SM.
double ht_accounts_mean(const ht_accounts *accounts, unsigned use);
// How many of a cause's are tracing's.
double ht_accounts_tracing(const ht_accounts *accounts, ht_cause cause);

// These fill in the speed-ups. The second takes an index into the stage predictions.
void ht_predict_finding(const ht_accounts *accounts, ht_finding *finding);
void ht_predict_depth(const ht_accounts *accounts, uint32_t index);

// The launch's cycles without the probes.
static inline double ht_accounts_untraced(const ht_accounts *accounts) {
    return (double)accounts->analysis->duration - accounts->added;
}

static inline double ht_estimate_idle(const ht_sm_estimate *sm) {
    return sm->resident - sm->inside[HT_USE_BUSY];
}

#endif
