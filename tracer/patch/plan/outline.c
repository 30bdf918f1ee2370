#include "patch/plan/outline.h"

#include "patch/plan/math.h"

typedef struct planner {
    const ht_program *program;
    const ht_places *places;
    ht_kernel *kernel;
    ht_math math;
    uint16_t counter;
    ht_arena *arena;
    ht_probes probes;
} planner;

static bool stays_inside(const void *context, uint32_t from, uint32_t to) {
    (void)from;
    return ((const ht_math *)context)->is_inside[to];
}

static bool is_heavier(const ht_site *site, const ht_site *other) {
    return site->loop != other->loop ? site->loop > other->loop
                                     : site->tensor_cycles > other->tensor_cycles;
}

// Names a span after the heaviest batch that can come before its end. False if none can.
static bool name_span(const planner *plan, ht_indexes last, ht_record_type *end) {
    ht_arena scratch = {0};
    const uint32_t *behind = ht_program_search(
        &plan->math.flow, last, (ht_search){true, stays_inside, &plan->math}, &scratch);
    const ht_site *sites = plan->kernel->sites, *heaviest = NULL;
    for (uint32_t i = 0; i < plan->places->count; i++)
        if (sites[i].mma_count && behind[plan->places->items[i].last] &&
            (!heaviest || is_heavier(&sites[i], heaviest)))
            heaviest = &sites[i];
    for (uint32_t i = 0; heaviest && i < plan->places->count; i++)
        if (behind[plan->places->items[i].last] && sites[i].loop == heaviest->loop)
            end->turn_cycles += sites[i].tensor_cycles;
    end->site = heaviest ? (uint32_t)(heaviest - sites) : 0;
    ht_arena_free(&scratch);
    return heaviest;
}

// The flow steps over most calls, and the code comes back from them by a return.
static ht_point edges_into(const planner *plan, uint32_t at, ht_indexes sources) {
    ht_point point = {.at = at, .side = HT_ON_EDGE};
    HT_EACH (from, plan->program->nodes[at].predecessors)
        if (ht_indexes_have(&sources, from) ||
            (ht_is(&plan->program->code[from], HT_RETURN) && ht_indexes_have(&sources, at - 1)))
            ht_indexes_add(&point.from, plan->arena, from);
    return point;
}

static void plan_crossing(planner *plan, uint32_t at) {
    const bool *is_inside = plan->math.is_inside;
    ht_indexes sources = {0};
    HT_EACH (from, plan->math.flow.nodes[at].predecessors)
        if (is_inside[from] != is_inside[at])
            ht_indexes_add(&sources, plan->arena, from);
    ht_point point = edges_into(plan, at, sources);
    ht_record_type type = {HT_FORM_STAMP,
                           .role = is_inside[at] ? HT_RECORD_MARK : HT_RECORD_MATH_END};
    if (!point.from.count || (!is_inside[at] && !name_span(plan, sources, &type)))
        return;
    ht_probes_add(&plan->probes, plan->arena, point, type);
    if (is_inside[at])
        return;
    plan->kernel->sites[type.site].flags |= HT_SITE_PROBED;
    if (plan->counter != HT_NO_REGISTER)
        ht_probes_add(&plan->probes, plan->arena, point,
                      (ht_record_type){HT_FORM_VALUE, HT_RECORD_AMOUNT, .site = type.site})
            ->source = plan->counter;
}

static bool runs_straight(const planner *plan, uint32_t from, uint32_t to) {
    for (uint32_t i = from + 1; i <= to; i++)
        if (ht_starts_block(plan->program, i) || !plan->math.is_inside[i])
            return false;
    return true;
}

// Batches that always run together share the add of the last.
static void plan_counts(planner *plan) {
    ht_probe *open = NULL;
    for (const ht_place *place = plan->places->items;
         place < plan->places->items + plan->places->count; place++) {
        if (!place->site.tensor_cycles)
            continue;
        bool is_certain = place->guard.id == HT_NO_REGISTER;
        if (!open || !is_certain || !runs_straight(plan, open->point.at, place->last))
            open = ht_probes_add_duty(&plan->probes, plan->arena, (ht_point){.side = HT_AFTER},
                                      HT_COUNTS, HT_NOWHERE);
        open->point.at = place->last;
        open->guard = place->guard;
        open->amount += place->site.tensor_cycles;
        open = is_certain ? open : NULL;
    }
}

ht_probes ht_plan_outline(const ht_program *program, const ht_places *places, uint16_t counter,
                          ht_kernel *kernel, ht_arena *arena) {
    planner plan = {program, places,        kernel, ht_math_find(program, places, kernel, arena),
                    counter, .arena = arena};
    kernel->recorded_read_outs = 0;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        kernel->sites[i].flags &= ~HT_SITE_PROBED;
    for (uint32_t at = 1; at < program->count; at++)
        plan_crossing(&plan, at);
    if (counter != HT_NO_REGISTER)
        plan_counts(&plan);
    return plan.probes;
}
