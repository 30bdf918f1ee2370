// Which of the program's events keep a time. After it records one, it is probably measuring its own
// work, and a wait of ours would be in its figure.
#ifndef HT_INJECT_LAUNCH_TIMED_EVENTS_H
#define HT_INJECT_LAUNCH_TIMED_EVENTS_H

#include "inject/host/cuda_api.h"

void ht_timed_events_created(CUevent event, unsigned flags);
bool ht_timed_events_has(CUevent event);

#endif
