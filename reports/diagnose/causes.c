#include "diagnose/causes.h"

#include <stddef.h>

#define IS(trait) HT_TRAIT(trait)
#define BECAUSE(name) HT_TRAIT_OF_BECAUSE(HT_BECAUSE_##name)

// clang-format off
#define WAITS_FOR_DATA {0, "waits of {each} cycles for data"}
#define OTHER_CALL {IS(CLOSED), "Only the call can change: try another shape, alignment or type."}
#define TOO_MANY_BYTES "need {too_many_bytes} bytes a cycle, more than an SM can take in"
#define ADD_STAGES \
    {IS(TRITON), "Raise num_stages by {stages_to_add}."}, \
    {IS(CUTLASS), "Raise the stage count to {best_stages}."}, \
    {0, "Use {best_stages} stages."}

const ht_cause_row ht_causes[HT_USE_COUNT] = {
    [HT_CAUSE_NO_OVERLAP] = {
        "no_overlap", "no overlap", "Loads do not overlap the math",
        HT_EDIT_DEEP_RING | HT_EDIT_NO_COPY_WAIT | HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "each load takes {latency} cycles"}, WAITS_FOR_DATA},
        {OTHER_CALL,
         {IS(TRITON), "Make the pointers, sizes and strides multiples of 16: {narrow_load}-byte loads are not pipelined."},
         {IS(TRITON), "Raise num_stages by {stages_to_add}."},
         {IS(TRITON) | IS(SHARES_SM), "Raise num_stages, with blocks so small that as many CTAs fit."},
         {IS(TRITON), "Use num_stages=3 or more, with a smaller BLOCK_K if they do not fit."},
         {IS(PRODUCER), "Load ahead into a ring of more stages."},
         {0, "Load ahead into a ring of stages, best from a producer warp."}}},
    [HT_CAUSE_SHALLOW_RING] = {
        "shallow_ring", "shallow ring", "The ring is too shallow to hide the load latency",
        HT_EDIT_DEEP_RING | HT_EDIT_NO_COPY_WAIT,
        {{0, "{stages} cannot hide loads of {latency} cycles"}, WAITS_FOR_DATA},
        {OTHER_CALL, ADD_STAGES,
         {IS(TRITON), "Halve BLOCK_K, so that num_stages can be larger."},
         {IS(CUTLASS), "Halve the tile's K, so that more stages fit."},
         {0, "Use more stages, of a smaller size."}}},
    [HT_CAUSE_MEMORY_BOUND] = {
        "memory_bound", "memory bound", "Memory cannot keep up",
        HT_EDIT_UNQUEUED_LOADS | HT_EDIT_NO_COPY_WAIT | HT_EDIT_LESS_TRAFFIC,
        {{0, "queued loads take {latency} cycles (p90 {latency_p90})"}, WAITS_FOR_DATA},
        {{0, "Pad the rows of {odd_row} bytes to a multiple of 128: loads straddle cache lines."},
         {IS(NO_REUSE), "It loads each byte about once, so only fewer bytes can help."},
         OTHER_CALL,
         {IS(TRITON), "Use a larger BLOCK_M or BLOCK_N: these " TOO_MANY_BYTES "."},
         {0, "Use a larger tile: these " TOO_MANY_BYTES ", even by multicast."},
         {IS(TRITON), "Load less: larger blocks (BLOCK_M, BLOCK_N){or_tile_order}."},
         {IS(CUTLASS), "Load less: a larger tile shape{or_tile_order}. A cluster of two gains {multicast}."},
         {IS(CUTLASS) | IS(CLUSTER), "Load less: a larger tile shape{or_tile_order}."},
         {IS(CUTLASS), "Load less: a cluster shape of 2x1, or a larger tile shape."},
         {0, "Load less: a larger tile{or_tile_order}. Multicast between two CTAs gains {multicast}."},
         {IS(CLUSTER), "Load less: a larger tile{or_tile_order}."},
         {0, "Load less: a larger tile{or_tile_order}, or multicast."}}},
    [HT_CAUSE_SLOW_PRODUCER] = {
        "slow_producer", "slow producer", "Loads are issued late",
        HT_EDIT_PROMPT_LOADS,
        {{BECAUSE(MANY_LOADS), "{loads_per_step} loads a step, issued one after another"},
         {0, "free stages wait {refill} cycles (p90 {refill_p90})"}, WAITS_FOR_DATA},
        {OTHER_CALL,
         {BECAUSE(MANY_LOADS) | IS(CUTLASS), "Use a shared-memory layout that TMA fills in one box."},
         {BECAUSE(MANY_LOADS), "Load each tile as one large box."},
         {IS(TRITON), "Hoist index work out of the loop, and make its sizes tl.constexpr."},
         {0, "Hoist index work out of the load loop, and prefetch descriptors."}}},
    [HT_CAUSE_LATE_RELEASE] = {
        "late_release", "late release", "Stages are released late",
        HT_EDIT_PROMPT_RELEASE,
        {{0, "stages are held {hold} cycles (p90 {hold_p90})"}, WAITS_FOR_DATA},
        {OTHER_CALL,
         {IS(TRITON), "Raise num_stages, with a smaller BLOCK_K if they do not fit."},
         {0, "Release a stage as soon as the WGMMAs that read it are done."}}},
    [HT_CAUSE_ISSUE_GAP] = {
        "issue_gap", "issue gap", "Nothing is in flight between batches of WGMMAs",
        HT_EDIT_KEEP_IN_FLIGHT,
        {{IS(MMA_SYNC), "each mma.sync waits for its operands, and for its turn to issue"},
         {0, "data is ready; gaps of {each} cycles"}},
        {OTHER_CALL,
         {IS(MMA_SYNC) | IS(TRITON), "Use BLOCK_M >= 64 and num_warps >= 4, so that tl.dot can use WGMMA."},
         {IS(MMA_SYNC) | IS(CUTLASS), "Use an Sm90 kernel, which has WGMMA and TMA."},
         {IS(MMA_SYNC), "Use WGMMA, which reads shared memory by itself and needs no ldmatrix."},
         {IS(TRITON), "Do more math in a step: a larger BLOCK_K or BLOCK_N."},
         {IS(ISSUES_AHEAD), "Do more math in a step, or less between its batches."},
         {IS(SEVERAL_CONSUMERS), "Keep a group in flight, or let the consumers drift apart."},
         {0, "Keep a group in flight (wait_group 1), or add a second consumer."}}},
    [HT_CAUSE_SERIALIZED_WGMMA] = {
        "serialized_wgmma", "serialized WGMMA", "The compiler has serialized the WGMMAs",
        HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "each is waited for, because of {serializer}"},
         {0, "each is waited for; gaps of {each} cycles"}},
        {OTHER_CALL,
         {IS(TRITON), "Remove the device_assert or device_print{call_at}."},
         {IS(TRITON) | BECAUSE(SPILLS), "Raise num_warps, or use smaller blocks."},
         {IS(TRITON), "Make the loop's bound a tl.constexpr, and leave the sum to tl.dot alone."},
         {IS(CUTLASS), "Build with -DNDEBUG: the call{call_at} is most likely an assert."},
         {0, "Remove the call{call_at}: for an assert, build with -DNDEBUG."},
         {BECAUSE(SPILLS), "Give the consumers more registers, or use a smaller tile."},
         {0, "Leave the accumulators alone{use_at} until their WGMMAs have been waited for."},
         {0, "See ptxas's warning: remove calls, or cut registers."}}},
    [HT_CAUSE_EXPOSED_COMPUTE] = {
        "exposed_compute", "exposed compute", "Other work in the main loop is not hidden",
        HT_EDIT_KEEP_IN_FLIGHT,
        {{0, "no consumer issues, {each} cycles at a time; mostly {because}"},
         {0, "no consumer issues, {each} cycles at a time"}},
        {OTHER_CALL,
         {IS(TRITON) | IS(SHARES_SM), "Do less between the dots: other CTAs cover what they can."},
         {IS(TRITON) | IS(SEVERAL_CONSUMERS),
          "Do less between the dots, or fit two CTAs on an SM (smaller blocks, num_warps=4)."},
         {IS(TRITON), "Do less between the dots, or fit two CTAs on an SM (smaller blocks)."},
         {IS(MMA_SYNC), "Shorten that work, or fit more warps on an SM to cover it."},
         {IS(TAKES_TURNS), "The consumers take turns already: shorten that work."},
         {IS(ISSUES_AHEAD), "Overlap it with another consumer's WGMMAs (ping-pong), or shorten it."},
         {0, "Overlap it with WGMMAs: ping-pong consumers, or issue ahead."}}},
    [HT_CAUSE_EXPOSED_EPILOGUE] = {
        "exposed_epilogue", "exposed epilogue", "The epilogue is not hidden",
        HT_EDIT_NO_EPILOGUE,
        {{0, "{each_tile} idle cycles a tile; mostly {because}"},
         {0, "{each_tile} idle cycles a tile"}},
        {OTHER_CALL,
         {IS(OUTLINE), "Shorten it, or hide it behind math; --detail pipeline shows how."},
         {IS(TMA_STORE) | IS(NO_MATH_TO_SPARE), "Shorten it: there is no more math to hide it behind."},
         {IS(TRITON) | IS(SHARES_SM) | IS(TMA_STORE), "Shorten it, or store the tile in halves."},
         {IS(TRITON) | IS(SHARES_SM), "Store through a tensor descriptor."},
         {IS(TRITON) | IS(TMA_STORE), "Hide it: fit two CTAs on an SM (smaller blocks), or store the tile in halves."},
         {IS(TRITON), "Store through a tensor descriptor, or fit two CTAs on an SM."},
         {IS(TAKES_TURNS) | IS(TMA_STORE), "Shorten it, or store during the next tile's math."},
         {IS(TAKES_TURNS), "Store through TMA."},
         {IS(MMA_SYNC), "Shorten it, or fit more CTAs on an SM to cover it."},
         {IS(CUTLASS) | IS(TMA_STORE), "Hide it: use the ping-pong schedule."},
         {IS(CUTLASS), "Use a TMA epilogue schedule."},
         {IS(TMA_STORE), "Hide it: ping-pong, or store during the next tile's math."},
         {IS(NO_MATH_TO_SPARE), "Store through TMA."},
         {0, "Store through TMA, or hide it behind another tile (ping-pong)."}}},
    [HT_CAUSE_PROLOGUE] = {
        "prologue", "prologue", "Start-up is not hidden",
        HT_EDIT_NO_START_UP,
        {{0, "{each_cta} cycles a CTA; mostly {because}"},
         {0, "{each_cta} cycles a CTA, {launch} to launch"},
         {0, "CTA start-up, and {launch} cycles to launch"},
         {0, "from each CTA's entry to its first math"}},
        {{IS(CLOSED), "Give each call more work: batch or fuse small ones."},
         {BECAUSE(SPILLS), "It goes with the spills: use fewer registers."},
         {IS(ONE_WAVE) | IS(CUTLASS) | IS(DEPENDENT), "Give a launch more work."},
         {IS(ONE_WAVE) | IS(TRITON) | IS(DEPENDENT), "Give a launch more work."},
         {IS(ONE_WAVE) | IS(CUTLASS), "Use dependent launch (launch_with_pdl), or give a launch more work."},
         {IS(ONE_WAVE) | IS(TRITON), "Use dependent launch (launch_pdl, gdc_wait), or give a launch more work."},
         {IS(ONE_WAVE) | IS(DEPENDENT), "Issue the first loads sooner, or give a launch more work."},
         {IS(ONE_WAVE), "Issue the first loads sooner, or use dependent launch."},
         {IS(TRITON), "Make it persistent: one program an SM, with a loop over the tiles."},
         {IS(CUTLASS), "Use a persistent schedule: cooperative or ping-pong."},
         {IS(DEPENDENT), "Use a persistent kernel."},
         {0, "Use a persistent kernel, or programmatic dependent launch."}}},
    [HT_CAUSE_HANDOFF] = {
        "handoff", "hand-off", "Consumers hand over their turn late",
        HT_EDIT_NO_HANDOFF,
        {{0, "a consumer waits its turn for {each} idle cycles"}},
        {OTHER_CALL, {0, "Hand over right after the last WGMMA is issued, or retile."}}},
    [HT_CAUSE_SLOW_PEER] = {
        "slow_peer", "slow peer", "A slower CTA holds back its cluster",
        HT_EDIT_NO_PEER_WAIT,
        {{0, "held up by a cluster peer, {each} cycles at a time"}},
        {OTHER_CALL, {0, "Balance the CTAs' work, or use a smaller cluster."}}},
    [HT_CAUSE_FIXUP_WAIT] = {
        "fixup_wait", "fix-up wait", "CTAs spin on other SMs' partial results",
        HT_EDIT_NO_SPIN,
        {{0, "spins on global memory, {each} cycles at a time"}},
        {OTHER_CALL, {0, "Use fewer splits, or reduce in a kernel of its own."}}},
    [HT_CAUSE_TAIL] = {
        "tail", "tail", "SMs finish at different times",
        HT_EDIT_EVEN_ENDS,
        {{IS(EVEN_WORK), "the SMs have equal work, but the first ends {end_spread} cycles early"},
         {BECAUSE(UNEVEN_TILES), "tiles differ in length, and some SMs get more work"},
         {0, "the last wave fills {last_wave} SMs"},
         {0, "the first SM ends {end_spread} cycles before the last"}},
        {{IS(EVEN_WORK) | IS(CLOSED), "Nothing in the call changes that."},
         {IS(EVEN_WORK), "Only smaller tiles, handed out as SMs come free, could even that out."},
         {IS(CLOSED) | BECAUSE(UNEVEN_TILES), "Batch more into the call: more tiles even out better."},
         {IS(CLOSED), "Choose a shape whose tiles fill whole waves of SMs, or batch the calls."},
         {BECAUSE(UNEVEN_TILES), "Start the longest tiles first, or pair long ones with short ones."},
         {IS(SPLIT_K), "Pick tiles or splits that divide evenly over the SMs."},
         {IS(TRITON), "Pick BLOCK_M and BLOCK_N so that the tiles fill whole waves of SMs."},
         {IS(CUTLASS), "Pick a tile shape that fills whole waves of SMs, or the stream-K scheduler."},
         {0, "Pick tiles that divide evenly over the SMs, or use stream-K."}}},
    [HT_CAUSE_IDLE_SMS] = {
        "idle_sms", "idle SMs", "Some SMs get no work",
        HT_EDIT_ALL_SMS,
        {{0, "{unused_sms_get} no CTA"}, {0, "some SMs start late, or run CTAs with no WGMMA"}},
        {{IS(CLOSED), "Use a larger shape, or batch the calls."},
         {IS(TRITON), "Launch more programs: a smaller BLOCK_M or BLOCK_N, or split K."},
         {IS(SPLIT_K), "Launch more CTAs: smaller tiles, or more splits."},
         {IS(CUTLASS), "Use a smaller tile shape, or the stream-K scheduler."},
         {0, "Launch more CTAs: smaller tiles, stream-K, or smaller clusters than {large_cluster}."},
         {0, "Launch more CTAs: smaller tiles, or stream-K."}}},
    [HT_CAUSE_LAUNCH_WAIT] = {
        "launch_wait", "launch wait", "CTAs wait for the kernel before them",
        HT_EDIT_NO_LAUNCH_WAIT,
        {{0, "parked for {each} cycles behind the kernel before"}},
        {{IS(CLOSED), "Speed up the kernel before it: this time overlaps that one's."},
         {0, "Trigger the launch earlier there, or do more before the wait."}}},
    [HT_CAUSE_REGISTER_SPILLS] = {
        "register_spills", "register spills", "Registers spill",
        HT_EDIT_NO_SPILLS | HT_EDIT_KEEP_IN_FLIGHT | HT_EDIT_DEEP_RING | HT_EDIT_LESS_TRAFFIC,
        {{0, "{spills_in_loop} spill instructions in the main loop"},
         {0, "{spills} spill instructions"}},
        {OTHER_CALL,
         {IS(TRITON), "Use num_warps={twice_the_warps}, or a smaller BLOCK_M or BLOCK_N."},
         {IS(TRITON), "Use a smaller BLOCK_M or BLOCK_N."},
         {IS(CUTLASS) | IS(TAKES_TURNS), "Use a smaller tile shape, or the cooperative schedule."},
         {IS(CUTLASS), "Use a smaller tile shape."},
         {IS(PRODUCER), "Give the consumers more registers (setmaxnreg), or use a smaller tile."},
         {0, "Use a smaller tile, or share it between more warpgroups."}}},
    [HT_CAUSE_OPERAND_BOUND] = {
        "operand_bound", "operand bound", "Shared memory cannot feed the WGMMAs",
        HT_EDIT_WIDE_WGMMAS,
        {{0, "{wgmma} reads for {read_cycles} cycles, and computes for {math_cycles}"},
         {0, "WGMMAs wait while others use shared memory"}},
        {OTHER_CALL,
         {IS(TRITON), "Use a larger BLOCK_N than {narrow_n}: 64 or more."},
         {IS(CUTLASS), "Widen the WGMMAs from n = {narrow_n}: for a tile of an unusual width, define "
                       "CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED."},
         {0, "Widen the WGMMAs from n = {narrow_n} to 64 or more (in CuTe, define "
             "CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED)."},
         {0, "Use the widest WGMMAs that fit, or keep A in registers."}}},
    [HT_CAUSE_MAIN_LOOP] = {
        "main_loop", "main loop", "The tensor cores idle inside the main loop",
        0,
        {{0, "an outline does not show why"}},
        {{0, "Record it with --detail pipeline."}}},
    [HT_CAUSE_UNEXPLAINED] = {
        "unexplained", "unexplained", "Idle time fits no known cause",
        0,
        {{IS(AT_WGMMA), "WGMMAs run slower than their math and their reads account for"},
         {0, "no known cause, {each} cycles at a time"}},
        {{0, "Look at the worst instance on the timeline."}}},
    [HT_USE_BUSY] = {.name = "tensor_busy", .label = "tensor cores busy"},
    [HT_USE_MISSING] = {.name = "missing", .label = "not recorded"},
};

const ht_phrase ht_waste_advice[HT_MOST_PHRASES] = {
    {BECAUSE(BANK_CONFLICTS) | IS(TRITON),
     "Remove the {conflicts} bank conflicts{because_at}: avoid the gather, transpose or change of layout."},
    {BECAUSE(BANK_CONFLICTS) | IS(CUTLASS),
     "Remove the {conflicts} bank conflicts{because_at}: use a swizzled shared-memory layout."},
    {BECAUSE(BANK_CONFLICTS),
     "Remove the {conflicts} bank conflicts{because_at}: pad or swizzle the rows in shared memory."},
};

const ht_phrase ht_bandwidth_advice[HT_MOST_PHRASES] = {
    {0, "Move fewer bytes (a narrower type, fusion), or use a larger batch: {padding} of the math "
        "is padding."},
    {0, "Store fewer bytes (a narrower type, fusion with the next kernel): the result is {result} of them."},
    {IS(HAS_MATH), "Move fewer bytes (a narrower type, fusion), or do more with them (a larger batch)."},
    {0, "Move fewer bytes: use a narrower type, or fuse it with a neighbour."},
};
// clang-format on

static const struct {
    const char *name, *label;
} BECAUSES[HT_BECAUSE_COUNT] = {
    [HT_BECAUSE_SPILLS] = {"spills", "spills"},
    [HT_BECAUSE_BANK_CONFLICTS] = {"bank_conflicts", "bank conflicts"},
    [HT_BECAUSE_SPECIAL_FUNCTION] = {"special_function", "special functions"},
    [HT_BECAUSE_FP32_MATH] = {"fp32_math", "FP32 math"},
    [HT_BECAUSE_CONVERSIONS] = {"conversions", "conversions"},
    [HT_BECAUSE_GLOBAL_ACCESS] = {"global_access", "global loads and stores"},
    [HT_BECAUSE_INDEX_MATH] = {"index_math", "index math"},
    [HT_BECAUSE_MANY_LOADS] = {"many_loads", "many loads"},
    [HT_BECAUSE_UNEVEN_TILES] = {"uneven_tiles", "uneven tiles"},
    [HT_BECAUSE_PARTIAL_WAVE] = {"partial_wave", "a partial wave"},
};

const char *ht_because_name(ht_because because) {
    return BECAUSES[because].name;
}

const char *ht_because_label(ht_because because) {
    return BECAUSES[because].label;
}

uint32_t ht_edits_without(ht_cause_set causes) {
    uint32_t edits = 0;
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        edits |= causes & HT_CAUSE_BIT(cause) ? ht_causes[cause].edits : 0;
    return edits;
}
