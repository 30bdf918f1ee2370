#include "inject/collect/fingerprint.h"

#include "base/hash.h"
#include "inject/collect/heartbeat.h"
#include "twin/probe_table.h"

static bool hash_piece(const ht_snapshot *snapshot, uint64_t *hash) {
    size_t warps = snapshot->flight->warp_count;
    // A retry loop may write an operand and a parity by turns. With no record ring, both go here.
    for (size_t slot = 0; slot < warps; slot++)
        if (!(snapshot->headers[slot].sink & (1 | HT_LONG_STAMP_TAG)))
            snapshot->headers[slot].sink = 0;
    *hash = ht_hash(snapshot->headers, warps * sizeof *snapshot->headers);
    ht_ring_run run;
    for (size_t first = 0; first < warps; first += run.count) {
        if (!ht_snapshot_rings(snapshot, first, &run))
            return false;
        *hash = *hash * 3 + ht_hash(run.bytes, run.width * run.count);
        ht_heartbeat();
    }
    return true;
}

ht_launch_progress ht_fingerprint_take(const ht_flight *flight, uint64_t *fingerprint) {
    // Many launches may be queued behind a stuck one. The first CTA is the first to start.
    ht_launch_progress progress = ht_snapshot_peek(flight, 0);
    if (progress == HT_UNREADABLE || progress == HT_NOT_STARTED)
        return progress;
    ht_snapshot snapshot = {0};
    progress = ht_snapshot_take(&snapshot, flight);
    if (progress == HT_RUNNING && !(snapshot.headers && hash_piece(&snapshot, fingerprint)))
        progress = HT_UNREADABLE;
    ht_snapshot_free(&snapshot);
    return progress;
}
