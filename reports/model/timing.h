// What things take on Hopper when nothing is wrong, in cycles. docs/causes.md explains their use.
#ifndef HT_MODEL_TIMING_H
#define HT_MODEL_TIMING_H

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

#endif
