// The words that every report shares: time, roles and states.
#ifndef HT_MODEL_TERMS_H
#define HT_MODEL_TERMS_H

#include <stdbool.h>
#include <stdint.h>

// Cycles since the launch's first warp started, on one axis for all SMs.
typedef int64_t ht_time;

#define HT_NONE UINT32_MAX // no such index

typedef enum ht_role_kind {
    HT_ROLE_PRODUCER,
    HT_ROLE_CONSUMER,
    HT_ROLE_BOTH,
    HT_ROLE_STORE,
    HT_ROLE_OTHER,
    HT_ROLE_KIND_COUNT,
} ht_role_kind;

// What a warp is doing. The first five lie between stamps, so their names are inferred.
typedef enum ht_state {
    HT_STATE_PROLOGUE,
    HT_STATE_RUNNING, // loop overhead, index work, issuing loads
    HT_STATE_COMPUTE, // a consumer's other work inside a tile, such as softmax
    HT_STATE_EPILOGUE,
    HT_STATE_MISSING, // its records were lost or left out; never idle time
    HT_STATE_WGMMA_ISSUE,
    HT_STATE_WGMMA_WAIT,
    HT_STATE_FULL_WAIT,  // for data
    HT_STATE_EMPTY_WAIT, // for a free stage
    HT_STATE_BARRIER,    // any other mbarrier, a named or cluster barrier, setmaxnreg
    HT_STATE_STORE_WAIT,
    HT_STATE_SPIN_WAIT,
    HT_STATE_LAUNCH_WAIT,
    HT_STATE_COUNT,
} ht_state;

typedef enum ht_stage_state {
    HT_STAGE_EMPTY,
    HT_STAGE_LOADING,
    HT_STAGE_FULL, // has its data, and no consumer has started on it
    HT_STAGE_IN_USE,
    HT_STAGE_STATE_COUNT,
} ht_stage_state;

static inline bool ht_role_does_math(ht_role_kind kind) {
    return kind == HT_ROLE_CONSUMER || kind == HT_ROLE_BOTH;
}

// A name is for JSON ("full_wait"), a label for people ("data wait").
const char *ht_role_name(ht_role_kind kind);
const char *ht_state_name(ht_state state);
const char *ht_state_label(ht_state state);
const char *ht_stage_state_name(ht_stage_state state);

#endif
