#include "diagnose/blame/code_mix.h"

#include <math.h>

#include "format/code.h"
#include "model/timing.h"

// About how many cycles a warp's instruction keeps its unit, and what that is put down to. Shared
// accesses are slow only if their banks conflict, which the counters tell.
static const struct {
    double cycles;
    ht_because because;
} COSTS[HT_WORK_KIND_COUNT] = {
    [HT_WORK_OTHER] = {1, HT_BECAUSE_UNKNOWN},
    [HT_WORK_INTEGER] = {2, HT_BECAUSE_INDEX_MATH},
    [HT_WORK_MOVE] = {1, HT_BECAUSE_UNKNOWN},
    [HT_WORK_FP32] = {1, HT_BECAUSE_FP32_MATH},
    [HT_WORK_SPECIAL] = {8, HT_BECAUSE_SPECIAL_FUNCTION},
    [HT_WORK_CONVERSION] = {2, HT_BECAUSE_CONVERSIONS},
    [HT_WORK_SHARED_LOAD] = {8, HT_BECAUSE_BANK_CONFLICTS},
    [HT_WORK_SHARED_STORE] = {8, HT_BECAUSE_BANK_CONFLICTS},
    [HT_WORK_GLOBAL_LOAD] = {24, HT_BECAUSE_GLOBAL_ACCESS},
    [HT_WORK_GLOBAL_STORE] = {24, HT_BECAUSE_GLOBAL_ACCESS},
    [HT_WORK_ASYNC_COPY] = {16, HT_BECAUSE_GLOBAL_ACCESS},
    [HT_WORK_SPILL] = {16, HT_BECAUSE_SPILLS},
    [HT_WORK_CALL] = {1, HT_BECAUSE_UNKNOWN},
};

// Time that the instructions' rates leave over was spent waiting for memory: behind a main loop's
// spills, or else for the code's own accesses, if it has any.
static bool divide_lead_in(const ht_scene *scene, const ht_actor *actor, const ht_op *op,
                           double cycles[HT_BECAUSE_COUNT]) {
    uint32_t from = op == ht_actor_ops(scene, actor) ? HT_NONE : op[-1].site;
    const ht_route *route = ht_route_between(&scene->model->code, from, ht_op_site(op));
    if (!route)
        return false;
    double took = (double)(op->begin - ht_lead_in_begin(scene, actor, op)), total = 0;
    for (ht_because because = 0; because < HT_BECAUSE_COUNT; because++)
        cycles[because] = 0;
    for (ht_work_kind kind = 0; kind < HT_WORK_KIND_COUNT; kind++) {
        double cost = route->work[kind] * COSTS[kind].cycles * HT_WARPS_PER_UNIT;
        cycles[COSTS[kind].because] += cost;
        total += cost;
    }
    for (ht_because because = 0; total > took && because < HT_BECAUSE_COUNT; because++)
        cycles[because] *= took / total;
    ht_because slow = cycles[HT_BECAUSE_SPILLS] > cycles[HT_BECAUSE_GLOBAL_ACCESS]
                          ? HT_BECAUSE_SPILLS
                          : HT_BECAUSE_GLOBAL_ACCESS;
    slow = cycles[slow] > HT_SOME_ACCESSES * total ? slow : HT_BECAUSE_UNKNOWN;
    bool any_loop_spills = scene->model->spilling[scene->kernel->site_count];
    cycles[any_loop_spills ? HT_BECAUSE_SPILLS : slow] += fmax(took - total, 0);
    return true;
}

ht_time ht_spill_cycles(const ht_scene *scene, const ht_actor *actor, const ht_op *op) {
    double cycles[HT_BECAUSE_COUNT];
    if (!scene->kernel->spill_instructions || !divide_lead_in(scene, actor, op, cycles))
        return 0;
    // Where spills are most of it, so are the moves and the addresses that go with them.
    double spills = cycles[HT_BECAUSE_SPILLS];
    bool mostly = 2 * spills > (double)(op->begin - ht_lead_in_begin(scene, actor, op));
    return (ht_time)(spills +
                     (mostly ? cycles[HT_BECAUSE_UNKNOWN] + cycles[HT_BECAUSE_INDEX_MATH] : 0));
}

static bool loop_spills(const ht_kernel *kernel, const ht_site *batch) {
    double spills = ht_loop_work(kernel, batch->loop, HT_WORK_SPILL).count, total = 0;
    if (!spills)
        return false;
    if (batch->flags & HT_SITE_SERIALIZED &&
        ht_serializer_of(kernel, batch).kind == HT_SERIALIZER_SPILLS)
        return true;
    for (ht_work_kind kind = 0; kind < HT_WORK_KIND_COUNT; kind++)
        total += ht_loop_work(kernel, batch->loop, kind).count * COSTS[kind].cycles;
    return spills * COSTS[HT_WORK_SPILL].cycles >= HT_MOSTLY * total;
}

bool *ht_spilling_sites(const ht_kernel *kernel, ht_arena *arena) {
    bool *spilling = HT_NEW(arena, bool, kernel->site_count + 1);
    bool *judged = HT_NEW(arena, bool, kernel->loop_count + 1);
    for (const ht_site *at = kernel->sites; at < kernel->sites + kernel->site_count; at++) {
        if (!ht_site_is_batch(at) || judged[at->loop])
            continue;
        judged[at->loop] = true;
        bool spills = loop_spills(kernel, at);
        spilling[kernel->site_count] |= spills;
        for (uint32_t i = 0; spills && i < kernel->site_count; i++)
            spilling[i] |= kernel->sites[i].loop == at->loop;
    }
    return spilling;
}
