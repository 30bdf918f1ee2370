#include "diagnose/less_traffic.h"

#include "diagnose/parts.h"

// Its steps are then longer and its tiles fewer, so it loses its other small troubles too.
double ht_speedup_on_a_large_tile(const ht_analysis *analysis) {
    static const ht_cause_set kept =
        HT_CAUSE_BIT(HT_CAUSE_EXPOSED_COMPUTE) | HT_CAUSE_BIT(HT_CAUSE_SERIALIZED_WGMMA) |
        HT_CAUSE_BIT(HT_CAUSE_REGISTER_SPILLS) | HT_CAUSE_BIT(HT_CAUSE_LAUNCH_WAIT) |
        HT_CAUSE_BIT(HT_CAUSE_UNEXPLAINED);
    double stores = fmax(analysis->bytes.stored, 0) / analysis->sm_count / HT_STORE_BYTES_PER_CYCLE;
    double ns = analysis->floor.ns + HT_FIRST_BYTES_NS + stores / analysis->cycles_per_ns;
    for (uint32_t i = 0; i < analysis->finding_count; i++)
        if (kept & HT_CAUSE_BIT(analysis->findings[i].cause))
            ns += analysis->roofline.ns * analysis->findings[i].share_pct / 100;
    return analysis->roofline.ns / ns;
}

bool ht_waits_for_l2(const ht_analysis *analysis, const ht_finding *finding) {
    return finding->cause == HT_CAUSE_MEMORY_BOUND && analysis->floor.limit == HT_LIMIT_BY_TENSOR &&
           (finding->share_pct > HT_MOSTLY * (100 - analysis->busy_share_pct) ||
            (!isnan(ht_excess_intake(analysis)) &&
             analysis->roofline.ns <= HT_NEAR_REACH * ht_reachable_ns(analysis, false)));
}

// A tile's bytes for its math go as one over the root of its area.
bool ht_needs_a_large_tile(const ht_analysis *analysis) {
    double growth = pow(ht_excess_intake(analysis) / HT_PORT_BYTES_PER_CYCLE, 2);
    return (double)analysis->tiles * 100 / analysis->coverage_pct >= growth * analysis->sm_count;
}

// Two CTAs that share an operand ask L2 for half of it each, and a loop that waits for L2 is that
// much shorter. As many bytes as before must enter each SM.
double ht_predict_multicast(const ht_analysis *analysis, const ht_tally *tally,
                            const ht_finding *memory) {
    double largest = 0;
    for (uint32_t i = 0; i < analysis->launch->launch.tensor_count; i++)
        if (analysis->launch->launch.tensors[i].is_map)
            largest = fmax(largest, (double)tally->tensors[i].loaded);
    if (!largest || analysis->traits & (HT_TRAIT(CLUSTER) | HT_TRAIT(TRITON) | HT_TRAIT(CLOSED) |
                                        HT_TRAIT(NO_REUSE)))
        return NAN;
    double loop = (analysis->busy_share_pct + memory->share_pct) / 100;
    double speedup = fmin(1 / (1 - loop * largest / tally->loaded / 2),
                          analysis->roofline.ns / ht_landing_ns(analysis, 1));
    return round(fmax(fmin(speedup, memory->predicted_speedup), 1) * 1e4) / 1e4;
}
