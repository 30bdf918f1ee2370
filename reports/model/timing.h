// What things take on Hopper when nothing is wrong, in cycles. docs/causes.md explains their use.
#ifndef HT_MODEL_TIMING_H
#define HT_MODEL_TIMING_H

enum {
    HT_MBARRIER_PASS = 60,          // a wait whose phase is already complete
    HT_MBARRIER_BLOCKED = 160,      // a longer wait had to wait
    HT_MBARRIER_SLOWEST_PASS = 240, // but for one that competes with WGMMAs for shared memory
    HT_WAIT_PASS = 24,              // the first two for every other kind of wait
    HT_WAIT_BLOCKED = 80,
    HT_WAKE = 60,            // from a signal to the end of the wait for it
    HT_STAMP_SKEW = 32,      // how much later than its effect a signal may be stamped
    HT_WGMMA_DRAIN = 120,    // from the tensor cores' last cycle to the end of the wait for them
    HT_LOOP_OVERHEAD = 160,  // a consumer that runs longer between two sites is computing
    HT_PROMPT_RELEASE = 160, // from the end of the math to the stage's release
    HT_PROMPT_REFILL = 260,  // from a stage's release to the issue of its load
    HT_LOAD_ISSUE = 80,      // to set up and issue one TMA load
    HT_PEER_SKEW = 250,      // between the CTAs of a cluster that keep pace
    HT_FASTEST_LOAD = 450,   // from a load's issue to the end of the wait for it
    HT_USUAL_LOAD = 1200,    // the same, typically
    HT_NORMAL_LOAD = 1800,   // the same, at most, while the memory system keeps up
};

#endif
