#include "inject/collect/thinning.h"

#include "inject/host/options.h"
#include "inject/shapes/budget.h"

enum {
    WHOLE_EVENTS = 4000000, // of a process, before any launch is thinned
    KEPT_BYTES = 768 << 10, // of a launch's records
    LEAST_SMS = 4,
    LEAST_CLUSTERS = 2,
};

static bool may_thin(const ht_flight *flight, uint64_t written_events) {
    const ht_inject_options *options = ht_options();
    bool has_every_sm = true;
    for (size_t i = 0; i < HT_COUNT(options->sms); i++)
        has_every_sm &= options->sms[i] == UINT32_MAX;
    return has_every_sm && !options->exact && flight->launch.detail == HT_DETAIL_PIPELINE &&
           written_events >= WHOLE_EVENTS && ht_budget_has_many_shapes();
}

static uint64_t cluster_of(const ht_launch *launch, uint64_t cta) {
    uint64_t index = 0, step = 1;
    for (int axis = 0; axis < 3; axis++) {
        index += cta % launch->grid[axis] / launch->cluster[axis] * step;
        step *= (launch->grid[axis] + launch->cluster[axis] - 1) / launch->cluster[axis];
        cta /= launch->grid[axis];
    }
    return index;
}

// The SMs of whole clusters, spread evenly over the first that started.
ht_thinning ht_thinning_choose(const ht_snapshot *snapshot, uint64_t written_events) {
    const ht_flight *flight = snapshot->flight;
    const ht_launch *launch = &flight->launch;
    ht_thinning thinning = {0};
    if (!may_thin(flight, written_events))
        return thinning;
    uint64_t bytes = 0, ctas = ht_volume(launch->grid), cluster_ctas = ht_volume(launch->cluster);
    for (size_t slot = 0; slot < flight->warp_count; slot++)
        bytes += ht_snapshot_used_bytes(snapshot, slot);
    uint64_t clusters = HT_MIN(ctas, launch->available_sms) / cluster_ctas;
    uint64_t stride = clusters / HT_MAX(LEAST_SMS / cluster_ctas, LEAST_CLUSTERS);
    stride = HT_MIN(stride, bytes / KEPT_BYTES + 1);
    for (uint64_t cta = 0; stride > 1 && cta < ctas; cta++) {
        uint64_t cluster = cluster_of(launch, cta);
        uint32_t sm = snapshot->headers[cta * flight->args.warps_per_cta].sm_plus_one - 1;
        if (cluster < clusters && cluster % stride == stride / 2 && sm < HT_MAX_SMS)
            thinning.is_thin = thinning.kept[sm] = true;
    }
    return thinning;
}
