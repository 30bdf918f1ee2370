// Shares a cause's idle cycles out among the kernel's instructions.
#ifndef HT_LINES_SHARES_H
#define HT_LINES_SHARES_H

#include "lines/exposure.h"
#include "lines/paths.h"

// Of the cause's cycles while a CTA was resident, from 0 to 1.
typedef struct ht_code_share {
    double all;
    double measured;    // between two stamps with nothing else in between
    double spinning;    // in a loop that does no work to speak of
    double conflicting; // in shared accesses that took far longer than their code says
} ht_code_share;

typedef struct ht_code_shares {
    ht_code_share *of_work; // in the numbering of ht_flow_graph
    double *of_span;        // by site; all of it is measured
    double unexplained;     // in code that took much longer than anything in it can
} ht_code_shares;

// What is known of a finding beside its stretches.
typedef struct ht_evidence {
    double resident_share; // of its cycles: those while a CTA is resident
    double slower_share;   // of those: beyond what the recorded SMs lost, on SMs that took longer
    bool banks_conflict;   // the counters show enough conflicts to explain much of it
} ht_evidence;

ht_code_shares ht_code_shares_of(const ht_flow_graph *graph, const ht_exposure *exposure,
                                 ht_cause cause, ht_evidence evidence, ht_arena *arena);

#endif
