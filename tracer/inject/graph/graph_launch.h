// Traces chosen launches of a graph. Its nodes get their twins just before the launch call and
// their originals back just after, which does not affect a launch that is queued already.
#ifndef HT_INJECT_GRAPH_GRAPH_LAUNCH_H
#define HT_INJECT_GRAPH_GRAPH_LAUNCH_H

#include "inject/host/cuda_api.h"

void ht_graph_launch_enter(const CUpti_CallbackData *data, bool per_thread);
void ht_graph_launch_exit(const CUpti_CallbackData *data);

#endif
