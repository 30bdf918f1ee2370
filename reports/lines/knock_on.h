// Time that memory accesses cost outside the stretches in which they were seen.
#ifndef HT_LINES_KNOCK_ON_H
#define HT_LINES_KNOCK_ON_H

#include "lines/shares.h"

// Conflicting accesses stay queued after their warp has gone on, and hold up whatever next needs
// shared memory, in any warp. They get the unexplained time, and that of mbarrier waits and
// batches.
void ht_share_queueing(const ht_flow_graph *graph, ht_code_shares *shares);

// Arithmetic takes as long on every SM. So if much of the code waits for global or local memory,
// those accesses get the `slower_share` that comes from SMs which took longer.
void ht_share_slower_sms(const ht_flow_graph *graph, ht_code_shares *shares, double slower_share);

#endif
