#include "diagnose/causes.h"

#define WAITS_FOR_DATA "waits of {each} cycles for data"

// clang-format off
const ht_cause_row ht_causes[HT_USE_COUNT] = {
    [HT_CAUSE_NO_OVERLAP] = {
        "no_overlap", "no overlap", "Loads do not overlap the math",
        HT_EDIT_DEEP_RING | HT_EDIT_NO_COPY_WAIT | HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "each load takes {latency} cycles"}, {0, WAITS_FOR_DATA}},
        {{0, "Load ahead into a ring of stages, best from a producer warp."}}},
    [HT_CAUSE_SHALLOW_RING] = {
        "shallow_ring", "shallow ring", "The ring is too shallow to hide the load latency",
        HT_EDIT_DEEP_RING | HT_EDIT_NO_COPY_WAIT,
        {{0, "{stages} cannot hide loads of {latency} cycles"}, {0, WAITS_FOR_DATA}},
        {{0, "Use more stages, or smaller ones."}}},
    [HT_CAUSE_MEMORY_BOUND] = {
        "memory_bound", "memory bound", "Memory cannot keep up",
        HT_EDIT_UNQUEUED_LOADS | HT_EDIT_NO_COPY_WAIT,
        {{0, "queued loads take {latency} cycles (p90 {latency_p90})"}, {0, WAITS_FOR_DATA}},
        {{HT_TRAIT_CLUSTER, "Load less: a larger tile, or an L2-friendly tile order."},
         {0, "Load less: a larger tile, an L2-friendly tile order, or multicast."}}},
    [HT_CAUSE_SLOW_PRODUCER] = {
        "slow_producer", "slow producer", "Loads are issued late",
        HT_EDIT_PROMPT_LOADS,
        {{0, "free stages wait {refill} cycles (p90 {refill_p90})"}, {0, WAITS_FOR_DATA}},
        {{0, "Hoist index work out of the load loop, and prefetch descriptors."}}},
    [HT_CAUSE_LATE_RELEASE] = {
        "late_release", "late release", "Stages are released late",
        HT_EDIT_PROMPT_RELEASE,
        {{0, "stages are held {hold} cycles (p90 {hold_p90})"}, {0, WAITS_FOR_DATA}},
        {{0, "Release a stage as soon as the WGMMAs that read it are done."}}},
    [HT_CAUSE_ISSUE_GAP] = {
        "issue_gap", "issue gap", "Nothing is in flight between batches of WGMMAs",
        HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "data is ready; gaps of {each} cycles"}},
        {{HT_TRAIT_SEVERAL_CONSUMERS, "Keep a group in flight, or let the consumers drift apart."},
         {0, "Keep a group in flight (wait_group 1), or add a second consumer."}}},
    [HT_CAUSE_SERIALIZED_WGMMA] = {
        "serialized_wgmma", "serialized WGMMA", "The compiler has serialized the WGMMAs",
        HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "each is waited for; gaps of {each} cycles"}},
        {{0, "See ptxas's warning: remove calls, or cut registers."}}},
    [HT_CAUSE_EXPOSED_COMPUTE] = {
        "exposed_compute", "exposed compute", "Other work in the main loop is not hidden",
        HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "no consumer issues, {each} cycles at a time"}},
        {{0, "Overlap it with WGMMAs: ping-pong consumers, or issue ahead."}}},
    [HT_CAUSE_EXPOSED_EPILOGUE] = {
        "exposed_epilogue", "exposed epilogue", "The epilogue is not hidden",
        HT_EDIT_NO_EPILOGUE,
        {{0, "{each_tile} idle cycles a tile"}},
        {{HT_TRAIT_TMA_STORE | HT_TRAIT_NO_MATH_TO_SPARE,
          "Shorten it: there is no more math to hide it behind."},
         {HT_TRAIT_TMA_STORE, "Hide it: ping-pong, or store during the next tile's math."},
         {0, "Store through TMA, or hide it behind another tile (ping-pong)."}}},
    [HT_CAUSE_PROLOGUE] = {
        "prologue", "prologue", "Start-up is not hidden",
        HT_EDIT_NO_START_UP,
        {{0, "{each_cta} cycles a CTA, {launch} to launch"},
         {0, "CTA start-up, and {launch} cycles to launch"},
         {0, "from each CTA's entry to its first WGMMA"}},
        {{HT_TRAIT_ONE_WAVE, "Issue the first loads sooner, or use dependent launch."},
         {0, "Use a persistent kernel, or programmatic dependent launch."}}},
    [HT_CAUSE_HANDOFF] = {
        "handoff", "hand-off", "Consumers hand over their turn late",
        HT_EDIT_NO_HANDOFF,
        {{0, "a consumer waits its turn for {each} idle cycles"}},
        {{0, "Hand over right after the last WGMMA is issued, or retile."}}},
    [HT_CAUSE_SLOW_PEER] = {
        "slow_peer", "slow peer", "A slower CTA holds back its cluster",
        HT_EDIT_NO_PEER_WAIT,
        {{0, "held up by a cluster peer, {each} cycles at a time"}},
        {{0, "Balance the CTAs' work, or use a smaller cluster."}}},
    [HT_CAUSE_FIXUP_WAIT] = {
        "fixup_wait", "fix-up wait", "CTAs spin on other SMs' partial results",
        HT_EDIT_NO_SPIN,
        {{0, "spins on global memory, {each} cycles at a time"}},
        {{0, "Use fewer splits, or reduce in a kernel of its own."}}},
    [HT_CAUSE_TAIL] = {
        "tail", "tail", "SMs finish at different times",
        HT_EDIT_EVEN_ENDS,
        {{0, "the last wave fills {last_wave} SMs"},
         {0, "the first SM ends {end_spread} cycles before the last"}},
        {{0, "Pick tiles that divide evenly over the SMs, or use stream-K."}}},
    [HT_CAUSE_IDLE_SMS] = {
        "idle_sms", "idle SMs", "Some SMs get no work",
        HT_EDIT_ALL_SMS,
        {{0, "{unused_sms_get} no CTA"}, {0, "some SMs start late, or run CTAs with no WGMMA"}},
        {{0, "Launch more CTAs: smaller tiles, stream-K, or smaller clusters."}}},
    [HT_CAUSE_LAUNCH_WAIT] = {
        "launch_wait", "launch wait", "CTAs wait for the kernel before them",
        HT_EDIT_NO_LAUNCH_WAIT,
        {{0, "parked for {each} cycles behind the kernel before"}},
        {{0, "Trigger the launch earlier there, or do more before the wait."}}},
    [HT_CAUSE_UNEXPLAINED] = {
        "unexplained", "unexplained", "Idle time fits no known cause",
        0,
        {{HT_TRAIT_AT_WGMMA,
          "WGMMAs run slower than their peak rate, as when shared memory cannot feed them"},
         {0, "no known cause, {each} cycles at a time"}},
        {{0, "Look at the worst instance on the timeline."}}},
    [HT_USE_BUSY] = {.name = "tensor_busy", .label = "tensor cores busy"},
    [HT_USE_MISSING] = {.name = "missing", .label = "not recorded"},
};
// clang-format on

uint32_t ht_edits_without(ht_cause_set causes) {
    uint32_t edits = 0;
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        edits |= causes & HT_CAUSE_BIT(cause) ? ht_causes[cause].edits : 0;
    return edits;
}
