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
