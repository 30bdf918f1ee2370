#include "patch/plan/delays.h"

#include "patch/flow/stack.h"

static const uint32_t ACCESSES = 1 << HT_WORK_SHARED_LOAD | 1 << HT_WORK_SHARED_STORE |
                                 1 << HT_WORK_GLOBAL_LOAD | 1 << HT_WORK_GLOBAL_STORE |
                                 1 << HT_WORK_ASYNC_COPY;

static bool hands_over(ht_site_kind kind) {
    return kind == HT_SITE_TMA_LOAD || kind == HT_SITE_TMA_STORE ||
           kind == HT_SITE_MBARRIER_ARRIVE || kind == HT_SITE_MBARRIER_INIT ||
           kind == HT_SITE_BARRIER_ARRIVE || kind == HT_SITE_CLUSTER_ARRIVE;
}

static bool waits_for_others(ht_site_kind kind) {
    return kind == HT_SITE_BARRIER_SYNC || kind == HT_SITE_CLUSTER_WAIT;
}

static void want_at_site(const ht_program *program, const ht_place *place, bool *is_wanted) {
    if (place->wait) {
        HT_EACH (member, place->wait->members)
            HT_EACH (next, program->nodes[member].successors)
                is_wanted[next] = true;
        return;
    }
    is_wanted[place->first] |= hands_over(place->site.kind);
    is_wanted[place->last + 1] |=
        hands_over(place->site.kind) || waits_for_others(place->site.kind);
}

// The first plain access of each kind, since the last branch or barrier.
static void want_at_accesses(const ht_program *program, bool *is_wanted) {
    for (uint32_t i = 1, seen = 0; i < program->count; i++) {
        if (ht_starts_block(program, i) || ht_is(&program->code[i], HT_BARRIER))
            seen = 0;
        uint32_t access = program->code[i].never ? 0 : 1U << program->code[i].opcode.work;
        is_wanted[i] |= (access & ACCESSES & ~seen) != 0;
        seen |= access;
    }
}

static void spare_site(const ht_place *place, bool *is_wanted) {
    for (uint32_t i = place->first + 1; i <= place->last; i++)
        is_wanted[i] = false;
    if (place->wait)
        HT_EACH (member, place->wait->members)
            is_wanted[member] = false;
}

void ht_plan_delays(const ht_program *program, const ht_places *places, ht_probes *probes,
                    ht_arena *arena) {
    bool *is_wanted = HT_NEW(arena, bool, program->count + 1), in_collective = false;
    want_at_accesses(program, is_wanted);
    for (uint32_t i = 0; i < places->count; i++)
        want_at_site(program, &places->items[i], is_wanted);
    for (uint32_t i = 0; i < places->count; i++)
        spare_site(&places->items[i], is_wanted);
    const ht_stack_value *stack = ht_stack_values(program, arena);
    for (uint32_t i = 0; i < program->count; i++) {
        if (is_wanted[i] && !in_collective && stack[i].state == HT_STACK_KNOWN)
            ht_probes_add_duty(probes, arena, (ht_point){i, .side = HT_BEFORE}, HT_DELAYS,
                               HT_NOWHERE);
        if (ht_is(&program->code[i], HT_BEGINS_COLLECTIVE | HT_ENDS_COLLECTIVE))
            in_collective = ht_is(&program->code[i], HT_BEGINS_COLLECTIVE);
    }
}
