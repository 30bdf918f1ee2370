// Writes synthetic traces of a warp-specialized GEMM, for tests and benchmarks only. The device is
// named "synthetic", and so is the command.
#ifndef HT_TESTS_SIMULATOR_H
#define HT_TESTS_SIMULATOR_H

#include "format/write/writer.h"

// Times are in cycles. Start from sim_healthy().
typedef struct sim_kernel {
    const char *name;
    const char *text; // if not NULL, also the file name, source text, region and NVTX range
    uint32_t sms, ctas, cluster;
    uint32_t tiles, steps; // of a CTA; of a tile
    uint32_t stages, consumers;
    uint32_t in_flight; // the argument of the main loop's WGMMA wait
    bool ping_pong;     // two consumers take whole tiles in turn
    bool tma_store;
    bool lead_only; // only one warp of a warpgroup records its WGMMAs and waits
    bool muted;     // warps that repeat a lower one of their warpgroup record nothing
    bool serialized;
    bool outline;            // only each tile's math is recorded
    uint32_t shape;          // kernels with the same, if it is not 0, are one kernel at one shape
    bool unrolled;           // each stage has a load and waits of its own
    uint32_t spare_barriers; // more full barriers than stages, used in turn
    uint32_t rows, box_rows; // if not 0, a step loads one box of a matrix, 128 bytes wide
    uint32_t batch_cycles, latency, jitter;
    uint32_t epilogue, compute, producer_delay, release_delay, handoff_delay, peer_delay;
    uint32_t spin, launch_wait, stray_wait;
    uint32_t slow_sm;        // if not 0, only this SM has the epilogue and the compute
    uint32_t recorded_sms;   // as with --sms; 0 is all
    uint32_t thinned;        // the tracer chose those
    uint32_t kept_events;    // of each warp, as in a buffer that wraps; 0 is all
    uint32_t counted_cycles; // if not 0, the tensor cycles that an SM's counter reads
    uint32_t launches;       // traced; as many run untraced
} sim_kernel;

sim_kernel sim_healthy(void);

// Writes a whole part, with each kernel's launches one after another.
bool sim_write(const char *path, const sim_kernel *kernels, size_t count, uint32_t pid,
               ht_error *error);

#endif
