// The thresholds of the model and the diagnosis. docs/causes.md explains their use.
#ifndef HT_MODEL_TIMING_H
#define HT_MODEL_TIMING_H

// What things take on Hopper when nothing is wrong, in cycles.
enum {
    HT_MBARRIER_PASS = 60,     // a wait whose phase is already complete
    HT_MBARRIER_BLOCKED = 240, // the same at most, when it competes with WGMMAs for shared memory
    HT_WAIT_PASS = 24,         // these two for every other kind of wait
    HT_WAIT_BLOCKED = 80,
    HT_WAKE = 60,             // from a signal to the end of the wait for it
    HT_STAMP_SKEW = 32,       // how much later than its effect a signal may be stamped
    HT_WGMMA_DRAIN = 160,     // from the tensor cores' last cycle to the end of the wait, at most
    HT_SHORT_RUN = 160,       // between two sites: loop overhead, however many instructions it has
    HT_LONG_RUN = 320,        // and other work, however few
    HT_PROMPT_RELEASE = 160,  // from the end of the math to the stage's release
    HT_PROMPT_REFILL = 260,   // from a stage's release to the issue of its load
    HT_LOAD_ISSUE = 80,       // to set up and issue one TMA load
    HT_PEER_SKEW = 250,       // between the CTAs of a cluster that keep pace
    HT_FASTEST_LOAD = 450,    // from a load's issue to the end of the wait for it
    HT_UNQUEUED_LOAD = 1050,  // the same from DRAM, for the first bytes, with nothing in the way
    HT_SLOWEST_LOAD = 3000,   // and for a whole stage, while the memory system keeps up
    HT_INTERRUPTION = 100000, // no load or short step takes this long unless the GPU was taken away
};

enum {
    HT_WGMMA_ISSUE = 8,                        // cycles to issue one WGMMA into a queue with room
    HT_LONGEST_PASS = 2 * HT_MBARRIER_BLOCKED, // through a barrier that has had its signal
    HT_LONGEST_DISPATCH = 10000, // an SM whose first CTA comes later was busy with something else
    // The driver's time for a launch is longer than its warps' by a few microseconds. A launch that
    // overlaps another may be much longer, and then the difference is not accounted for.
    HT_LONGEST_LAUNCH_OVERHEAD_NS = 20000,
    HT_TRACED_LAUNCH = 1000, // what tracing adds to a launch, however few probes it passes
    HT_CLOCK_DISAGREEMENT_NS = 2000,
    HT_FEW_LOADS = 8, // in a step: a producer is not to blame for the time that these take
    HT_SHARED_BYTES_PER_CYCLE = 128,
    HT_NARROWEST_COPY = 4,     // the bytes of one cp.async
    HT_MANY_INSTRUCTIONS = 64, // between two sites: other work, from HT_SHORT_RUN
    HT_QUEUED_LOADS_PCT = 25,  // of a CTA's late loads: if more queued, all did
    HT_STRAGGLER_TIMES = 3,    // a peer's other work, and then
    HT_STRAGGLER_PCT = 5,      // this much of the CTA's time on top
    HT_STEPS_AROUND_A_TILES_END = 4,
    HT_DRAINING_STEPS_PCT = 75, // these two find tiles in a trace with no flow graph
    HT_COMPARABLE_EPILOGUE_PCT = 40,
    HT_DEEP_RING = 8, // the extra stages that hide any latency
};

// The issue of a batch with this much tensor time, held up by nothing but the batches before it.
#define HT_SLOWEST_ISSUE(cycles) ((cycles)*3 / 2 + HT_SHORT_RUN / 2)

#define HT_ALARM_SPEEDUP 1.03     // a finding that is worth this much is an alarm
#define HT_TENSOR_BOUND_PCT 75    // with less tensor time, the tensor cores are not the limit
#define HT_NEGLIGIBLE_SHARE 0.002 // of the span: a cause this small gets no what-if
#define HT_FEW_IDLE_SMS 0.05      // a share of the SMs that is not worth a new tiling
#define HT_SAME_WORK 0.03         // SMs whose tensor time differs by less had the same work
#define HT_ROOM_FOR_WORK 0.9      // an unrecorded SM may be this busy and still be taken as typical
#define HT_MOST_INFLATION 0.98    // of a cause's cycles, the most that is put down to tracing
#define HT_USUAL_NOISE_PCT 1      // between launches, where only one was timed
#define HT_MUCH_INFLATION 0.04    // of the launch: worth a mention
#define HT_PROBES_OWN 0.5         // a cause that is more tracing's than this is no finding,
#define HT_SURE_REMAINDER_PCT 5   // unless this much of the untraced launch is left to it
#define HT_MOSTLY 0.4             // the largest part of something explains it from this share
#define HT_WARPS_PER_UNIT 2       // that run the same code on one scheduler, as a rule
#define HT_SOME_ACCESSES 0.2      // of some code's cost: enough to wait for memory
#define HT_BUSY_READS 0.75     // of a batch's math: with reads this long, other accesses delay it
#define HT_DENSE_CODE 0.7      // instructions a cycle: a warp that issues so many holds others up
#define HT_UNEVEN_TILES 1.5    // long tiles over short ones, in tensor time
#define HT_UNEXPLAINED_PCT 3   // from here it is the verdict, unless an alarm is larger
#define HT_COUNTER_AGREES 0.05 // how far the trace's tensor time may be from the counter's
#define HT_MUCH_PADDING_PCT 10 // of the math: worth a mention
#define HT_MUCH_REASSIGNED_PCT 10 // the same for tail that goes to the last SM's causes

// Floors.
#define HT_LITTLE_REUSE 1.3        // bytes moved over bytes needed
#define HT_PORT_BYTES_PER_CYCLE 64 // that can enter one SM
#define HT_DRAM_REACH 0.92         // of the nominal peak, what a long stream gets
#define HT_L2_REACH 0.8            // of all the ports together, what L2 can feed
#define HT_PORT_REACH 0.86         // and what they take in when multicast relieves it
#define HT_L2_HOLDS 0.8        // of its size, at most: both of its halves keep what their SMs read
#define HT_FIRST_BYTES_NS 3000 // from a launch until its stream is flowing, and to wind it down
#define HT_NEAR_REACH 1.15     // within this of what its bytes can reach, a launch is at bandwidth
#define HT_FAR_FROM_FLOOR 2    // unless it is so short that starting takes as long as they do
#define HT_AT_THE_LIMIT 1.45 // further from its floor, it is bound by bytes but not at their limit
#define HT_WITHIN_SIGHT 1.6  // of its floor: near enough too, if it queues and no fix is worth much
#define HT_QUEUED_SHARE 0.1  // of a launch: with this much `memory_bound`, memory holds it up
#define HT_L2_AT_EASE 0.5    // of the ports' rate: below this, L2 makes no load queue

// What a change costs.
#define HT_CLOCK_SAG 0.12 // of the clock, times the square of the tensor cores' busy share
#define HT_LOAD_LATENCY(bytes) (750 + (bytes) / 75) // of a stage from L2, with no queue
#define HT_TMA_OVERHEAD 250 // of that, the TMA unit's and the mbarrier's: cp.async has neither
#define HT_STORE_BYTES_PER_CYCLE 32 // of an epilogue that stores through TMA
#define HT_SPLIT_BYTES_PER_CYCLE 4  // of a tile's result, to pass partial sums between SMs
#define HT_HALF_TILE_BYTES 1.5      // what a tile loads for its math once it is halved
#define HT_KIN_TIMES 2            // a cause up to this many times as large goes with `memory_bound`
#define HT_ALONE_SHARE 0.7        // of its other work's time, what a CTA takes with no neighbour
#define HT_RESIDENCY_DOUBT 1.2    // either way, for a change in the CTAs that an SM holds
#define HT_REBUILD_DOUBT 1.3      // the same for a loop that is compiled to quite other code
#define HT_WIDE_RANGE 1.1         // a narrower range of speed-ups is given as one figure
#define HT_PIPELINE_REGISTERS 1.1 // how Triton's registers grow when it first pipelines a loop

#endif
