// Waits that timed out, in a launch of the default detail. It has no counts to show that a wait
// could not pass, so this goes by the diagnosis's rule: the CTA stood still.
#ifndef HT_FAULTS_GAVE_UP_H
#define HT_FAULTS_GAVE_UP_H

#include "faults/cluster.h"
#include "model/scene.h"

// By its length alone. It reads the warps of a launch that was not timed.
bool ht_may_have_given_up(ht_trace *trace, const ht_traced_launch *launch);
// Sets `moment` to a time on the cluster's axis at which it hung, or to 0.
bool ht_gave_up_find(const ht_cluster *cluster, const ht_model *model, uint64_t *moment,
                     ht_error *error);

#endif
