#include "timeline/palette.h"

#include <math.h>

#define CAUSE(name) (HT_PAINT_FIRST_CAUSE + HT_CAUSE_##name)

// Busy is blue and bubbles are warm, since that contrast survives red-green colour blindness.
// Causes that often meet in one picture also differ in lightness.
const ht_paint_style ht_paint_styles[HT_PAINT_COUNT] = {
    [HT_PAINT_BUSY] = {"busy", "tensor cores busy", {0x6fa8d6, 0x3f7fb5}, HT_MEASURED},
    [HT_PAINT_WGMMA_ISSUE] = {"wgmma_issue", "issuing MMA", {0x2a69ac, 0x4f97e0}, HT_MEASURED},
    [HT_PAINT_WGMMA_WAIT] = {"wgmma_wait", "waiting for MMA", {0x91c5e9, 0x475b87}, HT_MEASURED},
    [HT_PAINT_RUNNING] = {"running", "running", {0x4d9f8a, 0x4db098}, HT_MEASURED},
    [HT_PAINT_COMPUTE] = {"compute", "other compute", {0x55307f, 0xc3b0f5}, HT_MEASURED},
    [HT_PAINT_SETUP] = {"setup", "prologue", {0xa8d4c2, 0x286458}, HT_MEASURED},
    [HT_PAINT_EPILOGUE] = {"epilogue", "epilogue", {0xaa90cf, 0x6356a6}, HT_MEASURED},
    [HT_PAINT_FULL_WAIT] = {"full_wait", "waiting for data", {0xecd9ae, 0x7d6c42}, HT_MEASURED},
    [HT_PAINT_EMPTY_WAIT] = {"empty_wait",
                             "waiting for a stage",
                             {0xe2e5e9, 0x30363f},
                             HT_MEASURED},
    [HT_PAINT_BARRIER] = {"barrier", "at a barrier", {0xabaeb7, 0x6f6f7b}, HT_MEASURED},
    [HT_PAINT_STORE_WAIT] = {"store_wait",
                             "waiting for a store",
                             {0xbfcbdd, 0x4d3c64},
                             HT_MEASURED},
    [HT_PAINT_SPIN_WAIT] = {"spin_wait", "spinning on memory", {0x9c8b6d, 0xa39376}, HT_MEASURED},
    [HT_PAINT_GRID_WAIT] = {"grid_wait",
                            "waiting for the previous kernel",
                            {0x778392, 0x8592a1},
                            HT_MEASURED},
    [HT_PAINT_LOAD] = {"load", "TMA load", {0x0b5d46, 0x7fe3c0}, HT_MEASURED},
    [HT_PAINT_STORE] = {"store", "TMA store", {0x45277f, 0xd5c6ff}, HT_MEASURED},
    [HT_PAINT_ARRIVE] = {"arrive", "arrival", {0x22272e, 0xe6e9ee}, HT_MEASURED},
    [HT_PAINT_RELEASE] = {"release", "release", {0x22272e, 0xe6e9ee}, HT_INFERRED},
    [HT_PAINT_IN_USE] = {"in_use", "in use", {0x3b7bbd, 0x3a78b8}, HT_MEASURED},
    [HT_PAINT_FULL] = {"full", "full", {0x2c7f6b, 0x62c4a9}, HT_MEASURED},
    [HT_PAINT_LOADING] = {"loading", "loading", {0x8fcdb9, 0x2f7362}, HT_MEASURED},
    [HT_PAINT_LOADING_BOUND] = {"loading_bound",
                                "loading or full",
                                {0xcbe9cf, 0x24473f},
                                HT_INFERRED},
    [HT_PAINT_EMPTY] = {"empty", "empty", {0xeef0f3, 0x22272e}, HT_MEASURED},
    [HT_PAINT_TRACED_KERNEL] = {"traced_kernel",
                                "traced kernel",
                                {0x2a69ac, 0x4f97e0},
                                HT_MEASURED},
    [HT_PAINT_KERNEL] = {"kernel", "kernel", {0x9fc5e8, 0x2f5680}, HT_MEASURED},
    [HT_PAINT_COPY] = {"copy", "copy or memset", {0x4c9f8b, 0x49ae96}, HT_MEASURED},
    [HT_PAINT_GRAPH] = {"graph", "graph", {0xad9ad9, 0x6b58a6}, HT_MEASURED},
    [HT_PAINT_RANGE] = {"range", "named range", {0xd9d2c3, 0x57513f}, HT_MEASURED},
    [HT_PAINT_CTA] = {"cta", "CTA", {0xd3dae3, 0x39424e}, HT_MEASURED},
    [CAUSE(NO_OVERLAP)] = {"no_overlap", "no overlap", {0xf34919, 0xff944a}, HT_MEASURED},
    [CAUSE(SHALLOW_RING)] = {"shallow_ring", "shallow ring", {0xf59f00, 0xffb020}, HT_MEASURED},
    [CAUSE(MEMORY_BOUND)] = {"memory_bound", "memory bound", {0xa92513, 0xe44241}, HT_MEASURED},
    [CAUSE(SLOW_PRODUCER)] = {"slow_producer", "slow producer", {0xc77d3f, 0xc28028}, HT_MEASURED},
    [CAUSE(LATE_RELEASE)] = {"late_release", "late release", {0xf37d67, 0xee7675}, HT_MEASURED},
    [CAUSE(ISSUE_GAP)] = {"issue_gap", "issue gap", {0xf5d119, 0xffeb55}, HT_MEASURED},
    [CAUSE(SERIALIZED_WGMMA)] = {"serialized_wgmma",
                                 "serialized WGMMA",
                                 {0x7a1446, 0xb8336f},
                                 HT_MEASURED},
    [CAUSE(EXPOSED_COMPUTE)] = {"exposed_compute",
                                "exposed compute",
                                {0xe87ea3, 0xfe9ecc},
                                HT_MEASURED},
    [CAUSE(EXPOSED_EPILOGUE)] = {"exposed_epilogue",
                                 "exposed epilogue",
                                 {0xcf2360, 0xf0508a},
                                 HT_MEASURED},
    [CAUSE(PROLOGUE)] = {"prologue", "prologue", {0x8f5d2e, 0x92642f}, HT_MEASURED},
    [CAUSE(HANDOFF)] = {"handoff", "hand-off", {0x9c2fae, 0xde7def}, HT_MEASURED},
    [CAUSE(SLOW_PEER)] = {"slow_peer", "slow peer", {0x858600, 0xada300}, HT_MEASURED},
    [CAUSE(FIXUP_WAIT)] = {"fixup_wait", "fix-up wait", {0x543011, 0xe2c69d}, HT_MEASURED},
    [CAUSE(TAIL)] = {"tail", "tail", {0xe1c8ad, 0x5f4a38}, HT_MEASURED},
    [CAUSE(IDLE_SMS)] = {"idle_sms", "idle SMs", {0xf4e8de, 0x352c26}, HT_MEASURED},
    [CAUSE(LAUNCH_WAIT)] = {"launch_wait", "launch wait", {0xd3ab88, 0x91865d}, HT_MEASURED},
    [CAUSE(REGISTER_SPILLS)] = {"register_spills",
                                "register spills",
                                {0x4b0000, 0xf0b4b4},
                                HT_MEASURED},
    [CAUSE(OPERAND_BOUND)] = {"operand_bound", "operand bound", {0x4b0f78, 0x783cb4}, HT_MEASURED},
    [CAUSE(MAIN_LOOP)] = {"main_loop", "main loop", {0xf0b26c, 0xf0eee4}, HT_MEASURED},
    [CAUSE(UNEXPLAINED)] = {"unexplained", "unexplained", {0x6b7281, 0x999faa}, HT_MEASURED},
    [HT_PAINT_STUCK] = {"stuck", "stuck", {0xe00016, 0xff3b47}, HT_MEASURED},
    [HT_PAINT_MISSING] = {"missing", "not recorded", {0xf6f7f8, 0x1b1f25}, HT_MISSING},
};

const ht_paint_style ht_ink_styles[HT_INK_COUNT] = {
    [HT_INK_BACKGROUND] = {"background", "", {0xffffff, 0x14171c}, HT_MEASURED},
    [HT_INK_PANEL] = {"panel", "", {0xf6f7f9, 0x1b1f26}, HT_MEASURED},
    [HT_INK_RULE] = {"rule", "", {0xdde1e6, 0x2f353e}, HT_MEASURED},
    [HT_INK_MUTED] = {"muted", "", {0x667080, 0x939caa}, HT_MEASURED},
    [HT_INK_TEXT] = {"text", "", {0x1b2028, 0xe6e9ee}, HT_MEASURED},
    [HT_INK_ACCENT] = {"accent", "", {0x1a62c5, 0x6cb0ff}, HT_MEASURED},
    [HT_INK_ACCENT_WASH] = {"accent_wash", "", {0xe4eefb, 0x1f3149}, HT_MEASURED},
    [HT_INK_ALARM] = {"alarm", "", {0xc2320a, 0xff8a5c}, HT_MEASURED},
};

const char *ht_certainty_name(ht_certainty certainty) {
    static const char *const names[] = {
        [HT_MEASURED] = "measured", [HT_INFERRED] = "inferred", [HT_MISSING] = "missing"};
    return names[certainty];
}

ht_paint ht_paint_of_use(unsigned use) {
    if (use < HT_CAUSE_COUNT)
        return (ht_paint)(HT_PAINT_FIRST_CAUSE + use);
    return use == HT_USE_BUSY ? HT_PAINT_BUSY : HT_PAINT_MISSING;
}

ht_paint ht_paint_of_state(ht_state state) {
    switch (state) {
    case HT_STATE_PROLOGUE: return HT_PAINT_SETUP;
    case HT_STATE_RUNNING: return HT_PAINT_RUNNING;
    case HT_STATE_COMPUTE: return HT_PAINT_COMPUTE;
    case HT_STATE_EPILOGUE: return HT_PAINT_EPILOGUE;
    case HT_STATE_WGMMA_ISSUE: return HT_PAINT_WGMMA_ISSUE;
    case HT_STATE_WGMMA_WAIT: return HT_PAINT_WGMMA_WAIT;
    case HT_STATE_FULL_WAIT: return HT_PAINT_FULL_WAIT;
    case HT_STATE_EMPTY_WAIT: return HT_PAINT_EMPTY_WAIT;
    case HT_STATE_BARRIER: return HT_PAINT_BARRIER;
    case HT_STATE_STORE_WAIT: return HT_PAINT_STORE_WAIT;
    case HT_STATE_SPIN_WAIT: return HT_PAINT_SPIN_WAIT;
    case HT_STATE_LAUNCH_WAIT: return HT_PAINT_GRID_WAIT;
    case HT_STATE_MISSING:
    case HT_STATE_COUNT: break;
    }
    return HT_PAINT_MISSING;
}

ht_paint ht_paint_of_instant(ht_site_kind kind) {
    switch (kind) {
    case HT_SITE_TMA_LOAD: return HT_PAINT_LOAD;
    case HT_SITE_TMA_STORE: return HT_PAINT_STORE;
    case HT_SITE_MBARRIER_ARRIVE:
    case HT_SITE_BARRIER_ARRIVE:
    case HT_SITE_CLUSTER_ARRIVE:
    case HT_SITE_GRID_TRIGGER: return HT_PAINT_ARRIVE;
    default: return HT_PAINT_COUNT;
    }
}

bool ht_paint_is_instant(ht_paint paint) {
    return paint >= HT_PAINT_LOAD && paint <= HT_PAINT_RELEASE;
}

bool ht_paint_is_named(ht_paint paint) {
    return paint >= HT_PAINT_TRACED_KERNEL && paint <= HT_PAINT_CTA;
}

bool ht_paint_is_cause(ht_paint paint) {
    return paint >= HT_PAINT_FIRST_CAUSE && paint <= HT_PAINT_LAST_CAUSE;
}

ht_color ht_color_mix(ht_color from, ht_color to, double amount) {
    ht_color mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double a = (from >> shift) & 0xff, b = (to >> shift) & 0xff;
        mixed |= (ht_color)lround(a + (b - a) * amount) << shift;
    }
    return mixed;
}

ht_color ht_color_for_text_on(ht_color fill) {
    double luminance = 0.2126 * pow((fill >> 16) / 255.0, 2.2) +
                       0.7152 * pow((fill >> 8 & 0xff) / 255.0, 2.2) +
                       0.0722 * pow((fill & 0xff) / 255.0, 2.2);
    return luminance > 0.21 ? 0x10141a : 0xffffff;
}
