// The words that every report shares: time, roles, states and causes.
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

// Why an SM's tensor cores had no work.
typedef enum ht_cause {
    HT_CAUSE_NO_OVERLAP,
    HT_CAUSE_SHALLOW_RING,
    HT_CAUSE_MEMORY_BOUND,
    HT_CAUSE_SLOW_PRODUCER,
    HT_CAUSE_LATE_RELEASE,
    HT_CAUSE_ISSUE_GAP,
    HT_CAUSE_SERIALIZED_WGMMA,
    HT_CAUSE_EXPOSED_COMPUTE,
    HT_CAUSE_EXPOSED_EPILOGUE,
    HT_CAUSE_PROLOGUE,
    HT_CAUSE_HANDOFF,
    HT_CAUSE_SLOW_PEER,
    HT_CAUSE_FIXUP_WAIT,
    HT_CAUSE_TAIL,
    HT_CAUSE_IDLE_SMS,
    HT_CAUSE_LAUNCH_WAIT,
    HT_CAUSE_UNEXPLAINED,
    HT_CAUSE_COUNT,
} ht_cause;

// A use of an SM's time is a cause or one of these.
enum {
    HT_USE_BUSY = HT_CAUSE_COUNT,
    HT_USE_MISSING, // a CTA ran, but what its tensor cores did is not known
    HT_USE_COUNT,
};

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

// A name is for JSON ("exposed_epilogue"), a label for people ("exposed epilogue").
const char *ht_role_name(ht_role_kind kind);
const char *ht_state_name(ht_state state);
const char *ht_state_label(ht_state state);
const char *ht_stage_state_name(ht_stage_state state);
const char *ht_use_name(unsigned use); // takes a cause too
const char *ht_use_label(unsigned use);

#endif
