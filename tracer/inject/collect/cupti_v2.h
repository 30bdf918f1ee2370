// From CUDA 13.2 on, CUPTI's activity functions have second versions that take a subscriber, and a
// process may not mix the two kinds. We use the first, so the program's calls become those.
#ifndef HT_INJECT_COLLECT_CUPTI_V2_H
#define HT_INJECT_COLLECT_CUPTI_V2_H

// After the first versions have been hooked.
void ht_cupti_v2_adapt(void);

#endif
