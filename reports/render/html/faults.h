// The page's list of hangs and barrier mistakes.
#ifndef HT_RENDER_HTML_FAULTS_H
#define HT_RENDER_HTML_FAULTS_H

#include "base/json.h"
#include "faults/faults.h"

// As elements of an array that is open. `side` is as for ht_launch_key.
void ht_put_faults(ht_json *json, const ht_faults *faults, const char *side);

// The first that was found in that launch, or NULL.
const ht_fault *ht_fault_of_launch(const ht_faults *faults, const ht_traced_launch *launch);

#endif
