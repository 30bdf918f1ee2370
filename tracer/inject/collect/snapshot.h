// Copies a flight's piece to the host, and zeroes it. For the worker, in the flight's context.
//
// Everything goes through the copy engines on a stream of our own, so it needs no SM, does not
// wait for the program's work, and reaches a kernel that is stuck.
#ifndef HT_INJECT_COLLECT_SNAPSHOT_H
#define HT_INJECT_COLLECT_SNAPSHOT_H

#include "inject/collect/flight.h"

typedef enum ht_launch_progress {
    HT_NOT_STARTED,
    HT_RUNNING,
    HT_OVER,
    HT_UNREADABLE, // see ht_cuda_api_failure
} ht_launch_progress;

typedef struct ht_snapshot {
    const ht_flight *flight;
    ht_warp_header *headers; // of every warp; NULL without memory
    uint8_t *kept_rings;     // if set, the record rings are read from here and not from the GPU
} ht_snapshot;

// The used parts of some consecutive record rings, side by side. Good until the next copy.
typedef struct ht_ring_run {
    const uint8_t *bytes;
    size_t width, count;
} ht_ring_run;

// A cheap look at one warp. HT_OVER means only that reading all the headers is worth it.
ht_launch_progress ht_snapshot_peek(const ht_flight *flight, size_t slot);

// Reads every header into a zeroed snapshot, or into an earlier one again.
ht_launch_progress ht_snapshot_take(ht_snapshot *snapshot, const ht_flight *flight);
void ht_snapshot_free(ht_snapshot *snapshot);

bool ht_snapshot_has_exited(const ht_snapshot *snapshot, size_t slot);
// Whether the warp ran on an SM that --sms names.
bool ht_snapshot_is_selected(const ht_snapshot *snapshot, size_t slot);
bool ht_snapshot_is_muted(const ht_snapshot *snapshot, size_t slot);
// How much of its record ring the warp may have written.
size_t ht_snapshot_used_bytes(const ht_snapshot *snapshot, size_t slot);

// As many record rings from `first` on as can be staged.
bool ht_snapshot_rings(const ht_snapshot *snapshot, size_t first, ht_ring_run *run);
// Copies all the record rings, so that the snapshot outlives an error on the GPU.
bool ht_snapshot_keep(ht_snapshot *snapshot);
// For a launch that is over.
bool ht_snapshot_zero_piece(const ht_snapshot *snapshot);

#endif
