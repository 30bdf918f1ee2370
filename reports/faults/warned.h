// The warnings that kernels carry from their code. One of a race is also a fault, once a warp is
// seen to run the code that lacks its fence, or the launch fails that may reach a peer too late.
#ifndef HT_FAULTS_WARNED_H
#define HT_FAULTS_WARNED_H

#include "faults/launch_check.h"

// Counts it, and lists it if its kernel has warnings and is not listed yet.
void ht_warned_add(ht_faults *faults, const ht_traced_launch *launch);

// Reads the launch's warps.
bool ht_warned_confirm(ht_trace *trace, const ht_traced_launch *launch, ht_launch_faults *found,
                       ht_arena *arena, ht_error *error);
void ht_warned_explain_failure(const ht_traced_launch *launch, ht_launch_faults *found,
                               ht_arena *arena);

#endif
