// How many CTAs an SM held, what kept it from holding more, and what other depths of ring would
// fit.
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

// For a CTA with this much shared memory, and registers a thread; 0 if the trace does not tell.
static uint32_t cta_limit(const ht_traced_launch *traced, uint64_t shared_bytes, uint64_t registers,
                          const char **by) {
    const ht_device *device = traced->device;
    uint64_t warps = warps_per_cta(&traced->launch);
    uint64_t grants = (registers * WARP_LANES + REGISTERS_PER_GRANT - 1) / REGISTERS_PER_GRANT;
    const struct {
        const char *name;
        uint64_t available, needed;
    } limits[] = {
        {"shared memory", device->shared_bytes_per_sm, shared_bytes + RESERVED_SHARED_BYTES},
        {"registers", device->registers_per_sm, grants * REGISTERS_PER_GRANT * warps},
        {"warps", device->warps_per_sm, warps},
        {"CTA slots", device->ctas_per_sm, 1},
    };
    uint32_t limit = 0;
    *by = "CTA slots";
    for (size_t i = 0; i < HT_COUNT(limits); i++) {
        uint32_t fit = limits[i].needed ? limits[i].available / limits[i].needed : 0;
        if (fit && (!limit || fit < limit)) {
            limit = fit;
            *by = limits[i].name;
        }
    }
    return limit;
}

// Where its size is not recorded, a stage is at most the CTA's shared memory over their number.
// What a compiler takes beyond one stage is the epilogue's, which shares the ring's memory.
static int64_t shared_bytes_with(const ht_analysis *analysis, int64_t extra) {
    const ht_structure *structure = &analysis->model->structure;
    int64_t now = analysis->occupancy.shared_bytes, stage = 0, buffers = 0;
    for (uint32_t i = 0; i < structure->ring_count; i++) {
        stage += structure->rings[i].per_step || !i ? structure->rings[i].stage_bytes : 0;
        buffers += (int64_t)structure->rings[i].stage_bytes * structure->rings[i].stages;
    }
    if (stage && extra > 0 && ht_rings_are_compiled(analysis) && analysis->stages == 1)
        return HT_MAX(now, buffers + extra * stage + now % RESERVED_SHARED_BYTES);
    return HT_MAX(now + extra * (stage ? stage : now / analysis->stages), (int64_t)0);
}

// Triton makes a ring of a loop's plain loads if each is wide enough for cp.async.
static bool could_have_a_ring(const ht_analysis *analysis) {
    return ht_rings_are_compiled(analysis) && !ht_model_is_outline(analysis->model) &&
           !analysis->model->structure.loads_asynchronously &&
           !ht_narrow_load_bytes(analysis->launch->kernel);
}

static void list_depths(ht_analysis *analysis) {
    const ht_occupancy *occupancy = &analysis->occupancy;
    ht_language language = ht_language_of(analysis->launch->kernel, &analysis->launch->launch);
    if (!analysis->stages || !occupancy->shared_bytes || !occupancy->sms_used ||
        language == HT_LANGUAGE_CLOSED_LIBRARY)
        return;
    // CUTLASS compiles no ring of one stage. Two overlap a load with only part of the math, and
    // plain loads leave no events to tell how much.
    int64_t fewest = !analysis->ring_count ? 3 : language == HT_LANGUAGE_CUTLASS ? 2 : 1;
    const char *by;
    uint32_t registers = analysis->launch->kernel->registers;
    uint32_t now = cta_limit(analysis->launch, occupancy->shared_bytes, registers, &by);
    uint32_t offered = (analysis->cta_count + occupancy->sms_used - 1) / occupancy->sms_used;
    for (int64_t extra = -HT_MOST_FEWER_STAGES; extra <= HT_MOST_EXTRA_STAGES; extra++) {
        int64_t stages = analysis->stages + extra;
        int64_t shared = shared_bytes_with(analysis, extra);
        if (!extra || stages < fewest || shared > analysis->launch->device->shared_bytes_per_cta)
            continue;
        double growth = !ht_rings_are_compiled(analysis) ? 1
                        : analysis->stages == 1          ? HT_PIPELINE_REGISTERS
                        : stages == 1                    ? 1 / HT_PIPELINE_REGISTERS
                                                         : 1;
        uint32_t fit = cta_limit(analysis->launch, shared, (uint64_t)(registers * growth), &by),
                 ctas = occupancy->resident_ctas;
        if (fit != now)
            ctas = fit < now ? HT_MIN(ctas, fit) : HT_MAX(ctas, HT_MIN(fit, offered));
        *HT_PUSH(&analysis->arena, analysis->stage_predictions, analysis->stage_prediction_count) =
            (ht_stage_prediction){.stages = stages, .resident_ctas = HT_MAX(ctas, 1U)};
    }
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
    occupancy->cta_limit = cta_limit(traced, occupancy->shared_bytes, traced->kernel->registers,
                                     &occupancy->limited_by);
    if (traced->launch.ctas_per_sm)
        occupancy->cta_limit = traced->launch.ctas_per_sm;
    if (occupancy->resident_ctas < occupancy->cta_limit)
        occupancy->limited_by = "grid size";
    analysis->stages = analysis->ring_count ? analysis->rings->stages : could_have_a_ring(analysis);
    list_depths(analysis);
}
