#include "patch/emit/held_records.h"

#include "patch/emit/spare_registers.h"

enum {
    WORKING_REGISTERS = 6,
    MOST_HELD = 64,
};

// Sets of a loop's held records, a bit for each.
typedef struct arrival {
    bool is_reached;
    uint64_t may, must; // have been captured on the way
} arrival;

typedef struct planner {
    const ht_program *program;
    const ht_probes *probes;
    const ht_loans *loans;
    const ht_loop_order *around;
    ht_arena *arena;
    ht_holding *holdings;
    // By probe.
    bool *is_held, *is_seen;
    uint64_t *bits;
    // Of the loop in hand.
    ht_indexes members, sources;
    ht_indexes held; // each before those that can come before it
    ht_spare_registers pool;
    arrival **arrivals; // from each source, at each probe
} planner;

static const ht_probe *probe_at(const planner *plan, uint32_t index) {
    return &plan->probes->items[index];
}

static bool is_record(const planner *plan, uint32_t index) {
    return probe_at(plan, index)->duty == HT_RECORDS;
}

static bool has_predicate(const planner *plan, uint32_t index) {
    return ht_free_predicate(plan->loans, plan->program, probe_at(plan, index)) != HT_NO_REGISTER;
}

// The probes that can come after one before the next store point, and those at which that stretch
// ends.
static ht_indexes stretch_after(const planner *plan, uint32_t index) {
    ht_indexes found = {0};
    HT_EACH (next, plan->around[index].next)
        ht_indexes_add(&found, plan->arena, next);
    HT_EACH (reached, found)
        if (is_record(plan, reached))
            HT_EACH (next, plan->around[reached].next)
                ht_indexes_add(&found, plan->arena, next);
    return found;
}

// Stores it at once, and so all that can come before it.
static void release(const planner *plan, uint32_t index) {
    ht_indexes open = {0};
    ht_indexes_add(&open, plan->arena, index);
    HT_EACH (at, open) {
        if (!plan->is_held[at])
            continue;
        plan->is_held[at] = false;
        HT_EACH (previous, plan->around[at].previous)
            ht_indexes_add(&open, plan->arena, previous);
        if (at + 1 < plan->probes->count && probe_at(plan, at + 1)->type.form == HT_FORM_VALUE)
            ht_indexes_add(&open, plan->arena, at + 1);
    }
}

static bool ends_barrier(const planner *plan, uint32_t index) {
    const ht_probe *probe = probe_at(plan, index);
    return probe->point.side == HT_AFTER &&
           ht_is(&plan->program->code[probe->point.at], HT_STOPS_AT_BARRIER | HT_ENDS_COLLECTIVE);
}

// A blocked wait's copies stay in the ring until the store point. Were the warp to stick at a
// barrier before that, it would seem to be in the wait still.
static void release_before_barriers(const planner *plan, ht_indexes stretch) {
    HT_EACH (later, stretch)
        if (ends_barrier(plan, later))
            HT_EACH (previous, plan->around[later].previous)
                release(plan, previous);
}

// Returns whether every cycle of probes has a store point.
static bool release_unfit(const planner *plan) {
    bool is_paced = true;
    HT_EACH (index, plan->members)
        plan->is_held[index] = is_record(plan, index);
    HT_EACH (index, plan->members) {
        const ht_probe *probe = probe_at(plan, index);
        bool is_blocked = probe->type.role == HT_RECORD_BLOCKED;
        bool has_uniform_guard = probe->guard.id >= HT_UP && probe->guard.id != HT_NO_REGISTER;
        if (!is_record(plan, index)) {
            if (!has_predicate(plan, index))
                HT_EACH (previous, plan->around[index].previous)
                    release(plan, previous);
            continue;
        }
        ht_indexes stretch = stretch_after(plan, index);
        bool repeats = ht_indexes_have(&stretch, index);
        is_paced &= !repeats || probe->rewinds || probe->type.form == HT_FORM_VALUE;
        if (repeats || probe->once || (is_blocked && !probe->is_rare) ||
            ((is_blocked || has_uniform_guard) && !has_predicate(plan, index)))
            release(plan, index);
        if (probe->is_rare)
            release_before_barriers(plan, stretch);
    }
    return is_paced;
}

// The held records form no cycle, and there are few in a row.
// NOLINTNEXTLINE(misc-no-recursion)
static void list_held(planner *plan, uint32_t index, unsigned depth) {
    if (!plan->is_held[index] || plan->is_seen[index])
        return;
    plan->is_seen[index] = true;
    if (depth == MOST_HELD) {
        release(plan, index);
        return;
    }
    HT_EACH (next, plan->around[index].next)
        list_held(plan, next, depth + 1);
    if (plan->held.count == MOST_HELD)
        release(plan, index);
    if (plan->is_held[index] && probe_at(plan, index)->type.role != HT_RECORD_BLOCKED) {
        plan->bits[index] = UINT64_C(1) << plan->held.count;
        ht_indexes_add(&plan->held, plan->arena, index);
    }
}

static bool pass_on(const planner *plan, uint32_t index, arrival leaving, arrival *at) {
    bool changed = false;
    HT_EACH (next, plan->around[index].next) {
        arrival was = at[next];
        at[next] = (arrival){true, was.may | leaving.may,
                             was.is_reached ? was.must & leaving.must : leaving.must};
        changed |= !was.is_reached || was.may != at[next].may || was.must != at[next].must;
    }
    return changed;
}

static arrival *arrivals_from(const planner *plan, uint32_t source) {
    arrival *at = HT_NEW(plan->arena, arrival, plan->probes->count);
    for (bool changed = pass_on(plan, source, (arrival){0}, at); changed;) {
        changed = false;
        HT_EACH (index, plan->members) {
            uint64_t bit = plan->is_held[index] ? plan->bits[index] : 0;
            bool is_sure = probe_at(plan, index)->guard.id == HT_NO_REGISTER;
            if (at[index].is_reached && is_record(plan, index))
                changed |= pass_on(
                    plan, index,
                    (arrival){true, at[index].may | bit, at[index].must | (is_sure ? bit : 0)}, at);
        }
    }
    return at;
}

static void find_arrivals(planner *plan) {
    plan->arrivals = HT_NEW(plan->arena, arrival *, plan->sources.count);
    for (uint32_t i = 0; i < plan->sources.count; i++)
        plan->arrivals[i] = arrivals_from(plan, plan->sources.items[i]);
}

static arrival from_anywhere(const planner *plan, uint32_t index) {
    arrival all = {.must = UINT64_MAX};
    for (uint32_t i = 0; i < plan->sources.count; i++)
        if (plan->arrivals[i][index].is_reached) {
            all.may |= plan->arrivals[i][index].may;
            all.must &= plan->arrivals[i][index].must;
        }
    return all;
}

// A record on a branch costs a store point as much when the branch was not taken, and even one such
// measures slower than storing all at once.
static void release_if_branchy(const planner *plan) {
    uint64_t uncertain = 0;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        HT_EACH (end, plan->sources)
            uncertain |= plan->arrivals[i][end].may & ~plan->arrivals[i][end].must;
    bool is_branchy = false;
    HT_EACH (index, plan->held)
        is_branchy |=
            (uncertain & plan->bits[index]) && probe_at(plan, index)->guard.id == HT_NO_REGISTER;
    HT_EACH (index, plan->held)
        if (is_branchy)
            release(plan, index);
}

// The records whose registers may be looked at, or must last, in a stretch that also has this one.
static uint64_t rivals_of(const planner *plan, uint32_t index) {
    uint64_t rivals = 0;
    for (uint32_t i = 0; i < plan->sources.count; i++) {
        uint64_t stretch = 0;
        HT_EACH (member, plan->members)
            if (plan->arrivals[i][member].is_reached)
                stretch |= from_anywhere(plan, member).may;
        rivals |= stretch & plan->bits[index] ? stretch : 0;
    }
    return rivals;
}

// Those nearest to a store point choose first. The pool is used in turn, to give each store time.
static void choose_holders(planner *plan) {
    unsigned turn = 0;
    HT_EACH (index, plan->held) {
        const ht_probe *probe = probe_at(plan, index);
        ht_registers free = plan->pool.general, taken = {0};
        uint64_t rivals = rivals_of(plan, index);
        HT_EACH (other, plan->held)
            if (rivals & plan->bits[other] && plan->is_held[other])
                ht_registers_add(&taken, plan->holdings[other].holder);
        ht_registers_remove(&free, &taken);
        unsigned holder = ht_registers_next(&free, turn);
        holder = holder < HT_REGISTER_COUNT ? holder : ht_registers_next(&free, 0);
        if (index + 1 < plan->probes->count && probe[1].duty == HT_STORES_HELD &&
            ht_point_same(&probe->point, &probe[1].point) && probe->guard.id == HT_NO_REGISTER)
            holder = HT_STACK_POINTER; // it is stored at this very place
        else
            turn = holder + 1;
        if (holder == HT_REGISTER_COUNT)
            release(plan, index);
        plan->holdings[index].holder = (uint16_t)holder;
    }
    HT_EACH (index, plan->held)
        if (!plan->is_held[index])
            plan->holdings[index].holder = HT_NO_REGISTER;
}

static bool continues_run(const planner *plan, uint32_t last, uint32_t index) {
    const ht_indexes *next = &plan->around[last].next;
    bool are_unguarded = probe_at(plan, last)->guard.id == HT_NO_REGISTER &&
                         probe_at(plan, index)->guard.id == HT_NO_REGISTER;
    return next->count == 1 && next->items[0] == index && plan->around[index].previous.count == 1 &&
           (are_unguarded || probe_at(plan, index)->type.form == HT_FORM_VALUE);
}

static void list_runs(const planner *plan, uint32_t index) {
    ht_holding *holding = &plan->holdings[index];
    arrival all = from_anywhere(plan, index);
    for (uint32_t i = plan->held.count, last = HT_NOWHERE; i-- > 0;) {
        uint32_t held = plan->held.items[i];
        if (!(all.may & plan->bits[held]))
            continue;
        if (last == HT_NOWHERE || !continues_run(plan, last, held))
            *HT_PUSH(plan->arena, holding->runs, holding->run_count) =
                (ht_run){.is_doubtful = !(all.must & plan->bits[held])};
        ht_indexes_add(&holding->runs[holding->run_count - 1].probes, plan->arena, held);
        last = held;
    }
    for (const ht_run *run = holding->runs; run < holding->runs + holding->run_count; run++)
        for (uint32_t i = 0; i < plan->sources.count && run->is_doubtful; i++) {
            uint32_t leader = run->probes.items[0];
            if (plan->arrivals[i][index].is_reached &&
                !(plan->arrivals[i][index].must & plan->bits[leader]))
                ht_registers_add(&plan->holdings[plan->sources.items[i]].forgotten,
                                 plan->holdings[leader].holder);
        }
}

static void plan_loop(planner *plan, const ht_loops *loops, uint32_t loop) {
    plan->members = plan->sources = plan->held = (ht_indexes){0};
    for (uint32_t i = 0; i < plan->probes->count; i++) {
        if (plan->around[i].loop != loop)
            continue;
        ht_indexes_add(&plan->members, plan->arena, i);
        if (!is_record(plan, i) && probe_at(plan, i)->duty != HT_LEAVES)
            ht_indexes_add(&plan->sources, plan->arena, i);
    }
    plan->pool = ht_spare_registers_of(plan->program, loops, loop, plan->loans,
                                       plan->members.count + WORKING_REGISTERS, plan->arena);
    bool is_paced = release_unfit(plan);
    HT_EACH (index, plan->members)
        list_held(plan, index, 0);
    find_arrivals(plan);
    release_if_branchy(plan);
    choose_holders(plan);
    find_arrivals(plan);
    ht_registers spare = plan->pool.general, holders = {0};
    HT_EACH (index, plan->held)
        ht_registers_add(&holders, plan->holdings[index].holder);
    ht_registers_remove(&spare, &holders);
    HT_EACH (index, plan->members) {
        const ht_probe *probe = probe_at(plan, index);
        ht_holding *holding = &plan->holdings[index];
        holding->spare = spare;
        if (!is_record(plan, index) || probe->type.role == HT_RECORD_BLOCKED)
            list_runs(plan, index);
        if (probe->duty == HT_ENTERS)
            holding->awaits = plan->pool.busy[probe->point.at];
        else if (probe->duty == HT_LEAVES)
            holding->awaits = plan->pool.is_idle ? 0 : 1U << plan->loans->resources.scoreboard;
        else if (is_paced || probe->duty == HT_STORES_HELD)
            holding->vote = plan->pool.uniform_predicate;
    }
}

const ht_holding *ht_held_records_plan(const ht_program *program, const ht_loops *loops,
                                       const ht_probes *probes, const ht_loans *loans,
                                       ht_arena *arena) {
    planner plan = {program,
                    probes,
                    loans,
                    ht_loop_order_find(program, loops, probes, arena),
                    arena,
                    .holdings = HT_NEW(arena, ht_holding, probes->count),
                    .is_held = HT_NEW(arena, bool, probes->count),
                    .is_seen = HT_NEW(arena, bool, probes->count),
                    .bits = HT_NEW(arena, uint64_t, probes->count)};
    for (uint32_t i = 0; i < probes->count; i++)
        plan.holdings[i] = (ht_holding){loans->registers.idle[probes->items[i].point.at],
                                        .holder = HT_NO_REGISTER, .vote = HT_NO_REGISTER};
    for (uint32_t loop = 0; loop < loops->count; loop++)
        plan_loop(&plan, loops, loop);
    return plan.holdings;
}
