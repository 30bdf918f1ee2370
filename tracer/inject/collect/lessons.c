#include "inject/collect/lessons.h"

#include "inject/collect/muting.h"
#include "inject/host/options.h"
#include "inject/kernels/marked_twin.h"
#include "inject/shapes/budget.h"
#include "twin/decode.h"

void ht_lessons_ring_size(const ht_snapshot *snapshot) {
    const ht_flight *flight = snapshot->flight;
    ht_target *target = flight->target;
    uint32_t most = HT_MAX(ht_flight_lessons(flight)->warp_bytes, 1);
    for (size_t slot = 0; slot < flight->warp_count; slot++)
        most = HT_MAX(most, ht_ring_demand(&target->twin, snapshot->headers[slot].record_bytes));
    ht_flight_lessons(flight)->warp_bytes = most;
}

// A muted warp still counts its records. Clearly more than those that it repeats means that it no
// longer does; a few more come from a wait that took its slow path.
bool ht_lessons_still_repeats(const ht_snapshot *snapshot, size_t slot) {
    uint64_t heard = 0;
    size_t first = slot - slot % snapshot->flight->args.warps_per_cta % HT_WARPGROUP_WARPS;
    for (size_t lower = first; lower < slot; lower++)
        heard += ht_snapshot_is_muted(snapshot, lower) ? 0 : snapshot->headers[lower].record_bytes;
    return snapshot->headers[slot].record_bytes <= heard + heard / 4;
}

void ht_lessons_muting(const ht_flight *flight, uint32_t mutable, bool is_whole, bool was_wrong) {
    if (was_wrong || (is_whole && !flight->args.muted_warps))
        ht_flight_lessons(flight)->muted_warps = was_wrong ? 0 : mutable;
}

bool ht_lessons_seek_marks(const ht_flight *flight) {
    const ht_launch *launch = &flight->launch;
    return ht_options()->adds_outlines && launch->detail == HT_DETAIL_PIPELINE &&
           !(launch->flags & (HT_LAUNCH_COLD | HT_LAUNCH_MARKED)) && !launch->graph_replay &&
           flight->target->twin.kernel.file_count && !flight->shape->progress.wants_marks &&
           !ht_budget_has_many_shapes();
}

void ht_lessons_marks(const ht_flight *flight, const ht_stretch_times *times) {
    ht_marks marks = ht_marks_choose(&flight->target->twin.kernel, times);
    if (!marks.count)
        return;
    ht_known_shape *shape = flight->shape;
    const ht_shape_lessons *plain = ht_flight_lessons(flight);
    shape->marked_lessons.warp_bytes = 2 * HT_MIN(plain->warp_bytes, UINT32_MAX / 2);
    shape->marked_lessons.muted_warps = plain->muted_warps;
    shape->progress.wants_marks = true;
    ht_marked_twin_order(flight->target, &marks);
}
