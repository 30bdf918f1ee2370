// How many CTAs an SM held, what kept it from holding more, and how many more stages would fit.
#include "diagnose/parts.h"

enum {
    RESERVED_SHARED_BYTES = 1024,
    REGISTERS_PER_GRANT = 256,
    WARP_LANES = 32
};

static uint32_t warps_per_cta(const ht_launch *launch) {
    uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
    return HT_MIN(HT_MAX((threads + WARP_LANES - 1) / WARP_LANES, 1UL), (uint64_t)HT_MOST_WARPS);
}

static void find_limit(ht_occupancy *occupancy, const ht_traced_launch *traced) {
    const ht_device *device = traced->device;
    uint64_t warps = warps_per_cta(&traced->launch);
    uint64_t grants = (uint64_t)traced->kernel->registers * WARP_LANES / REGISTERS_PER_GRANT +
                      (traced->kernel->registers * WARP_LANES % REGISTERS_PER_GRANT != 0);
    const struct {
        const char *name;
        uint64_t available, needed;
    } limits[] = {
        {"shared memory", device->shared_bytes_per_sm,
         (uint64_t)occupancy->shared_bytes + RESERVED_SHARED_BYTES},
        {"registers", device->registers_per_sm, grants * REGISTERS_PER_GRANT * warps},
        {"warps", device->warps_per_sm, warps},
        {"CTA slots", device->ctas_per_sm, 1},
    };
    occupancy->limited_by = "CTA slots";
    for (size_t i = 0; i < HT_COUNT(limits); i++) {
        uint32_t fit = limits[i].needed ? limits[i].available / limits[i].needed : 0;
        if (fit && (!occupancy->cta_limit || fit < occupancy->cta_limit)) {
            occupancy->cta_limit = fit;
            occupancy->limited_by = limits[i].name;
        }
    }
    if (traced->launch.ctas_per_sm)
        occupancy->cta_limit = traced->launch.ctas_per_sm;
}

// A stage's size is not recorded. It is at most the CTA's shared memory over the number of stages.
static void list_stage_counts(ht_analysis *analysis) {
    const ht_device *device = analysis->launch->device;
    const ht_occupancy *occupancy = &analysis->occupancy;
    if (!analysis->ring_count || !occupancy->shared_bytes)
        return;
    uint32_t stages = analysis->rings[0].stages;
    int64_t room = device->shared_bytes_per_sm / HT_MAX(occupancy->resident_ctas, 1U);
    room = HT_MIN(room - RESERVED_SHARED_BYTES, (int64_t)device->shared_bytes_per_cta);
    for (uint32_t extra = 1; extra <= HT_MOST_EXTRA_STAGES; extra++)
        if ((int64_t)occupancy->shared_bytes / stages * (stages + extra) <= room)
            HT_PUSH(&analysis->arena, analysis->stage_predictions, analysis->stage_prediction_count)
                ->stages = stages + extra;
}

void ht_occupancy_measure(ht_analysis *analysis) {
    const ht_traced_launch *traced = analysis->launch;
    ht_occupancy *occupancy = &analysis->occupancy;
    occupancy->shared_bytes =
        traced->kernel->static_shared_bytes + traced->launch.dynamic_shared_bytes;
    for (uint32_t i = 0; i < analysis->sm_count; i++) {
        occupancy->sms_used += analysis->sms[i].cta_count > 0;
        occupancy->resident_ctas = HT_MAX(occupancy->resident_ctas, analysis->sms[i].slot_count);
    }
    occupancy->resident_warps = occupancy->resident_ctas * warps_per_cta(&traced->launch);
    find_limit(occupancy, traced);
    if (occupancy->resident_ctas < occupancy->cta_limit)
        occupancy->limited_by = "grid size";
    list_stage_counts(analysis);
}
