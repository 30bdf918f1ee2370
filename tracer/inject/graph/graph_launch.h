// Traces chosen replays of a graph. Its nodes get their twins just before the launch call and their
// originals back just after, which does not affect a replay that is queued already.
#ifndef HT_INJECT_GRAPH_GRAPH_LAUNCH_H
#define HT_INJECT_GRAPH_GRAPH_LAUNCH_H

#include "inject/host/cuda_api.h"

void ht_replay_enter(const CUpti_CallbackData *data, bool per_thread);
void ht_replay_exit(const CUpti_CallbackData *data);

#endif
