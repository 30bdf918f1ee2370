#include "model/terms.h"

typedef struct term {
    const char *name, *label;
} term;

static const term STATES[HT_STATE_COUNT] = {
    [HT_STATE_PROLOGUE] = {"prologue", "prologue"},
    [HT_STATE_RUNNING] = {"running", "running"},
    [HT_STATE_COMPUTE] = {"compute", "compute"},
    [HT_STATE_EPILOGUE] = {"epilogue", "epilogue"},
    [HT_STATE_MISSING] = {"missing", "not recorded"},
    [HT_STATE_WGMMA_ISSUE] = {"wgmma_issue", "WGMMA issue"},
    [HT_STATE_WGMMA_WAIT] = {"wgmma_wait", "WGMMA wait"},
    [HT_STATE_FULL_WAIT] = {"full_wait", "data wait"},
    [HT_STATE_EMPTY_WAIT] = {"empty_wait", "stage wait"},
    [HT_STATE_BARRIER] = {"barrier", "barrier"},
    [HT_STATE_STORE_WAIT] = {"store_wait", "store wait"},
    [HT_STATE_SPIN_WAIT] = {"spin_wait", "spin wait"},
    [HT_STATE_LAUNCH_WAIT] = {"launch_wait", "launch wait"},
};

static const term USES[HT_USE_COUNT] = {
    [HT_CAUSE_NO_OVERLAP] = {"no_overlap", "no overlap"},
    [HT_CAUSE_SHALLOW_RING] = {"shallow_ring", "shallow ring"},
    [HT_CAUSE_MEMORY_BOUND] = {"memory_bound", "memory bound"},
    [HT_CAUSE_SLOW_PRODUCER] = {"slow_producer", "slow producer"},
    [HT_CAUSE_LATE_RELEASE] = {"late_release", "late release"},
    [HT_CAUSE_ISSUE_GAP] = {"issue_gap", "issue gap"},
    [HT_CAUSE_SERIALIZED_WGMMA] = {"serialized_wgmma", "serialized WGMMA"},
    [HT_CAUSE_EXPOSED_COMPUTE] = {"exposed_compute", "exposed compute"},
    [HT_CAUSE_EXPOSED_EPILOGUE] = {"exposed_epilogue", "exposed epilogue"},
    [HT_CAUSE_PROLOGUE] = {"prologue", "prologue"},
    [HT_CAUSE_HANDOFF] = {"handoff", "hand-off"},
    [HT_CAUSE_SLOW_PEER] = {"slow_peer", "slow peer"},
    [HT_CAUSE_FIXUP_WAIT] = {"fixup_wait", "fix-up wait"},
    [HT_CAUSE_TAIL] = {"tail", "tail"},
    [HT_CAUSE_IDLE_SMS] = {"idle_sms", "idle SMs"},
    [HT_CAUSE_LAUNCH_WAIT] = {"launch_wait", "launch wait"},
    [HT_CAUSE_UNEXPLAINED] = {"unexplained", "unexplained"},
    [HT_USE_BUSY] = {"tensor_busy", "tensor cores busy"},
    [HT_USE_MISSING] = {"missing", "not recorded"},
};

const char *ht_role_name(ht_role_kind kind) {
    static const char *const names[] = {"producer", "consumer", "both", "store", "other"};
    return names[kind];
}

const char *ht_state_name(ht_state state) {
    return STATES[state].name;
}

const char *ht_state_label(ht_state state) {
    return STATES[state].label;
}

const char *ht_stage_state_name(ht_stage_state state) {
    static const char *const names[] = {"empty", "loading", "full", "in_use"};
    return names[state];
}

const char *ht_use_name(unsigned use) {
    return USES[use].name;
}

const char *ht_use_label(unsigned use) {
    return USES[use].label;
}
