// Keeps the trace of a whole model small. Once a program has many shapes, a large launch keeps its
// events from some SMs only, as with --sms.
#ifndef HT_INJECT_COLLECT_THINNING_H
#define HT_INJECT_COLLECT_THINNING_H

#include "inject/collect/snapshot.h"

// A zeroed one keeps every SM.
typedef struct ht_thinning {
    bool is_thin;
    bool kept[HT_MAX_SMS];
} ht_thinning;

// For a launch that is over.
ht_thinning ht_thinning_choose(const ht_snapshot *snapshot, uint64_t written_events);

static inline bool ht_thinning_keeps(const ht_thinning *thinning, uint32_t sm) {
    return !thinning->is_thin || (sm < HT_MAX_SMS && thinning->kept[sm]);
}

#endif
