// The two ways of asking less of L2. Each builds another kernel, which no replay can show.
#ifndef HT_DIAGNOSE_LESS_TRAFFIC_H
#define HT_DIAGNOSE_LESS_TRAFFIC_H

#include "diagnose/tally.h"

// The finding is `memory_bound`, and what holds the launch up is its bytes' way from L2.
bool ht_waits_for_l2(const ht_analysis *analysis, const ht_finding *finding);
// Only a larger tile can help it, and every SM would still get one.
bool ht_needs_a_large_tile(const ht_analysis *analysis);
// On a tile so large that nothing waits for L2, at the same clock.
double ht_speedup_on_a_large_tile(const ht_analysis *analysis);
// NAN if it has a cluster already, or could not be given one.
double ht_predict_multicast(const ht_analysis *analysis, const ht_tally *tally,
                            const ht_finding *memory);

#endif
