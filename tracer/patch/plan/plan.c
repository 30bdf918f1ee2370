#include "patch/plan/plan.h"

#include "cubin/opcodes.h"
#include "patch/plan/delays.h"
#include "patch/plan/load_runs.h"
#include "patch/plan/plan_values.h"

typedef struct points {
    ht_point *items;
    uint32_t count;
} points;

typedef struct planner {
    const ht_program *program;
    const ht_places *places;
    ht_arena *arena;
    bool is_full;
    uint16_t counter;
    ht_probes probes;
    bool follows_stores;
    bool *is_implied, *is_spread; // by site: of the loads in a run
} planner;

static ht_point before(uint32_t at) {
    return (ht_point){at, HT_BEFORE, {0}};
}

static ht_point after(uint32_t at) {
    return (ht_point){at, HT_AFTER, {0}};
}

static ht_probe *add_probe(planner *plan, ht_point point, uint32_t site, ht_record_role role) {
    return ht_probes_add(&plan->probes, plan->arena, point,
                         (ht_record_type){.form = HT_FORM_STAMP, .role = role, .site = site});
}

static ht_probe *add_operand(planner *plan, ht_point point, uint32_t site, ht_record_role role,
                             ht_address address) {
    ht_probe *probe = add_probe(plan, point, site, role);
    probe->type.form = HT_FORM_OPERAND;
    probe->address = address;
    return probe;
}

static void add_edge(planner *plan, points *edges, uint32_t from, uint32_t to) {
    uint32_t i = 0;
    while (i < edges->count && edges->items[i].at != to)
        i++;
    if (i == edges->count)
        *HT_PUSH(plan->arena, edges->items, edges->count) = (ht_point){to, HT_ON_EDGE, {0}};
    ht_indexes_add(&edges->items[i].from, plan->arena, from);
}

static points entries_of(planner *plan, const ht_indexes *region) {
    points edges = {0};
    HT_EACH (member, *region)
        HT_EACH (from, plan->program->nodes[member].predecessors)
            if (!ht_indexes_have(region, from))
                add_edge(plan, &edges, from, member);
    return edges;
}

static points exits_of(planner *plan, const ht_indexes *region) {
    points edges = {0};
    HT_EACH (member, *region)
        HT_EACH (next, plan->program->nodes[member].successors)
            if (!ht_indexes_have(region, next))
                add_edge(plan, &edges, member, next);
    HT_EACH (member, *region)
        if (ht_is(&plan->program->code[member], HT_EXIT))
            *HT_PUSH(plan->arena, edges.items, edges.count) = before(member);
    return edges;
}

static bool overwrites(const ht_instruction *instruction, const ht_address *address) {
    ht_registers used = ht_address_registers(address);
    return ht_registers_overlap(&instruction->writes, &used);
}

// A poll whose registers hold the barrier's address throughout the wait, and at full detail its
// parity too; or HT_NOWHERE.
static uint32_t steady_poll(const planner *plan, const ht_place *place) {
    const ht_instruction *code = plan->program->code;
    HT_EACH (poll, place->wait->polls) {
        ht_registers needed = ht_address_registers(&code[poll].address);
        if (plan->is_full)
            ht_registers_add(&needed, ht_parity_register(&code[poll]));
        bool steady = place->has_barrier && ht_indexes_have(&place->wait->members, poll);
        HT_EACH (member, place->wait->members)
            steady &= !ht_registers_overlap(&code[member].writes, &needed);
        if (steady)
            return poll;
    }
    return HT_NOWHERE;
}

// A record should not come between a wait and the instruction that it was for. If the address is
// gone before that, the cheaper place to take it is the shadow of the try.
static bool lost_before_use(const planner *plan, uint32_t join, const ht_address *address) {
    const ht_program *program = plan->program;
    bool lost = false;
    for (uint32_t i = join; i < program->count && (i == join || !ht_starts_block(program, i));
         i++) {
        if (ht_is(&program->code[i], HT_FEEDS_PIPELINE))
            return lost;
        lost |= overwrites(&program->code[i], address);
    }
    return false;
}

// The try that every execution of the wait starts with, or HT_NOWHERE.
static uint32_t opening_try(planner *plan, const ht_wait *wait) {
    points entries = entries_of(plan, &wait->members);
    uint32_t first = entries.count == 1 ? entries.items[0].at : HT_NOWHERE;
    return ht_indexes_have(&wait->polls, first) && !ht_indexes_have(&wait->loop, first) &&
                   plan->program->code[first].guard.id == HT_NO_REGISTER
               ? first
               : HT_NOWHERE;
}

static void add_poll_operand(planner *plan, ht_point point, uint32_t site, ht_record_role role,
                             const ht_instruction *poll, ht_predicate guard) {
    add_operand(plan, point, site, role, poll->address)->guard = guard;
    if (plan->is_full)
        ht_plan_parity(&plan->probes, poll, plan->arena);
}

static void add_peek(planner *plan, uint32_t site, uint32_t index) {
    const ht_instruction *poll = &plan->program->code[index];
    add_poll_operand(plan, after(index), site, HT_RECORD_PEEK, poll,
                     ht_registers_have(&poll->writes, poll->guard.id) ? HT_ALWAYS : poll->guard);
}

static bool polls_only_in_loop(const ht_wait *wait) {
    HT_EACH (poll, wait->polls)
        if (!ht_indexes_have(&wait->loop, poll))
            return false;
    return true;
}

// With no register that holds the address throughout, the polls outside the loop report it. If
// there are none, one inside rewrites the records that plan_blocked puts at the loop's entry.
static void add_peeks(planner *plan, uint32_t site, const ht_wait *wait) {
    HT_EACH (poll, wait->polls)
        if (!ht_indexes_have(&wait->loop, poll))
            add_peek(plan, site, poll);
    if (!polls_only_in_loop(wait))
        return;
    uint32_t first = plan->probes.count, poll = wait->polls.items[0];
    add_poll_operand(plan, after(poll), site, HT_RECORD_PEEK, &plan->program->code[poll],
                     HT_ALWAYS);
    plan->probes.items[first].rewinds = (uint8_t)(plan->probes.count - first);
}

// A wait's barrier is recorded after its end ("amended") if registers still hold the address there.
// Otherwise, or if that would delay the instruction that the wait was for, it is recorded in the
// shadow of the first try ("peeked"):
//
//     amended                             peeked
//     SYNCS.PHASECHK P0, [R4]             SYNCS.PHASECHK P0, [R4]
//     @!P0 BRA retry                      the operand, from R4
//     the end's stamp                     @!P0 BRA retry
//     HGMMA                               the end's stamp
//     the operand, from R4                IADD3 R4, ...; HGMMA
static void plan_wait_end(planner *plan, uint32_t site) {
    const ht_place *place = &plan->places->items[site];
    points exits = exits_of(plan, &place->wait->members);
    uint32_t steady = steady_poll(plan, place);
    uint32_t try = opening_try(plan, place->wait);
    bool amend = steady != HT_NOWHERE;
    for (uint32_t i = 0; i < exits.count && amend && try != HT_NOWHERE; i++)
        amend = !plan->is_full &&
                !lost_before_use(plan, exits.items[i].at, &plan->program->code[steady].address);
    for (uint32_t i = 0; i < exits.count; i++) {
        ht_point point = exits.items[i];
        ht_predicate guard =
            point.side == HT_BEFORE ? plan->program->nodes[point.at].leaving : HT_ALWAYS;
        add_probe(plan, point, site, HT_RECORD_END)->guard = guard;
        if (amend)
            add_poll_operand(plan, point, site, HT_RECORD_AMEND, &plan->program->code[steady],
                             guard);
    }
    if (place->has_barrier && !amend && try != HT_NOWHERE)
        add_peek(plan, site, try);
    else if (place->has_barrier && !amend)
        add_peeks(plan, site, place->wait);
}

// A wait that never ends leaves this, and any other overwrites it.
static void plan_blocked(planner *plan, uint32_t site) {
    const ht_place *place = &plan->places->items[site];
    uint32_t steady = steady_poll(plan, place);
    bool is_steady = steady != HT_NOWHERE;
    points retries = entries_of(plan, &place->wait->loop);
    for (uint32_t i = 0; i < retries.count; i++) {
        if (plan->is_full && is_steady && opening_try(plan, place->wait) == HT_NOWHERE)
            add_poll_operand(plan, retries.items[i], site, HT_RECORD_PEEK,
                             &plan->program->code[steady], HT_ALWAYS);
        else if (place->has_barrier && !is_steady && polls_only_in_loop(place->wait))
            add_poll_operand(plan, retries.items[i], site, HT_RECORD_PEEK,
                             &(ht_instruction){.address = HT_NO_ADDRESS}, HT_ALWAYS);
        add_operand(plan, retries.items[i], site, HT_RECORD_BLOCKED,
                    is_steady ? plan->program->code[steady].address : HT_NO_ADDRESS)
            ->is_rare = place->wait->members.count > place->wait->loop.count;
    }
}

static void plan_barrier_instant(planner *plan, uint32_t site, ht_point point) {
    const ht_place *place = &plan->places->items[site];
    const ht_instruction *instruction =
        &plan->program->code[place->site.offset / HT_INSTRUCTION_BYTES];
    if (plan->is_full)
        ht_plan_tensor_map(&plan->probes, instruction, point, site, plan->arena);
    add_operand(plan, point, site, HT_RECORD_INSTANT, place->barrier)->guard = place->guard;
    if (plan->is_full)
        ht_plan_values(&plan->probes, instruction, &place->site, plan->arena);
}

static bool waits_for_others(ht_site_kind kind) {
    return kind == HT_SITE_BARRIER_SYNC || kind == HT_SITE_CLUSTER_WAIT ||
           kind == HT_SITE_GRID_WAIT || kind == HT_SITE_COPY_WAIT;
}

// The points at which a site's event begins; none if its own stamp says when.
static points beginnings(planner *plan, const ht_place *place) {
    if (place->wait)
        return entries_of(plan, &place->wait->members);
    points found = {0};
    if (place->is_span || place->has_barrier)
        *HT_PUSH(plan->arena, found.items, found.count) =
            place->is_span ? before(place->first) : after(place->last);
    return found;
}

static void plan_stamps(planner *plan, uint32_t site) {
    const ht_place *place = &plan->places->items[site];
    if (place->wait)
        plan_wait_end(plan, site);
    else if (!place->has_barrier)
        add_probe(plan, after(place->last), site,
                  place->is_span ? HT_RECORD_END : HT_RECORD_INSTANT)
            ->guard = place->guard;
    if (plan->follows_stores && place->site.kind == HT_SITE_TMA_STORE)
        add_operand(
            plan, after(place->last), site, HT_RECORD_AMEND,
            ht_store_source(&plan->program->code[place->site.offset / HT_INSTRUCTION_BYTES]))
            ->guard = place->guard;
}

static void mark_if_far(planner *plan, const ht_ruler *ruler, points places, uint32_t site) {
    for (uint32_t i = 0; i < places.count; i++)
        if (!ht_distance_from_stamp(ruler, &places.items[i]).is_short)
            add_probe(plan, places.items[i], site, HT_RECORD_MARK);
}

// One add in each turn, and a record of the barrier and the count on the way out.
static void count_turns(planner *plan, uint32_t site, points exits) {
    const ht_place *load = &plan->places->items[site];
    plan->is_implied[site] = true;
    ht_probes_add_duty(&plan->probes, plan->arena, after(load->last), HT_COUNTS, HT_NOWHERE)
        ->amount = 1;
    for (const ht_point *exit = exits.items; exit < exits.items + exits.count; exit++) {
        add_operand(plan, *exit, site, HT_RECORD_INSTANT, load->barrier);
        ht_probes_add(&plan->probes, plan->arena, *exit,
                      (ht_record_type){HT_FORM_VALUE, HT_RECORD_TURNS, .site = site})
            ->source = plan->counter;
    }
}

static void plan_load_loops(planner *plan, const ht_ruler *ruler) {
    ht_nest nest = ht_nest_find(plan->program, plan->places, plan->arena);
    for (uint32_t loop = 1; loop <= nest.loop_count; loop++) {
        ht_indexes members = ht_load_loop(ruler, plan->places, &nest, loop, plan->arena);
        if (!members.count)
            continue;
        for (uint32_t site = 0; site < plan->places->count; site++)
            plan->is_spread[site] |= nest.loop[plan->places->items[site].last] == loop;
        mark_if_far(plan, ruler, entries_of(plan, &members), 0);
        points exits = exits_of(plan, &members);
        uint32_t steady = ht_load_loop_steady_site(plan->program, plan->places, &members);
        if (steady != HT_NOWHERE && plan->counter != HT_NO_REGISTER && !plan->program->calls_out)
            count_turns(plan, steady, exits);
        for (uint32_t i = 0; i < exits.count; i++)
            add_probe(plan, exits.items[i], 0, HT_RECORD_MARK);
    }
}

// Plans the loads that continue a run from the site at `index`, and returns how many they are. A
// run that may be long ends with a stamp.
static uint32_t plan_run(planner *plan, const ht_ruler *ruler, ht_indexes probed, uint32_t index) {
    const ht_place *places = plan->places->items;
    const uint32_t *first = probed.items + index, *last = first;
    for (uint32_t difference;
         !plan->is_full && last + 1 < probed.items + probed.count &&
         ht_load_run_continues(ruler, &places[last[0]], &places[last[1]], &difference);) {
        plan->is_implied[*++last] = true;
        ht_probes_add(
            &plan->probes, plan->arena, after(places[*last].last),
            (ht_record_type){HT_FORM_IMPLIED, HT_RECORD_INSTANT, *last, .difference = difference});
    }
    ht_point end = after(places[*last].last);
    if (last > first && !plan->is_spread[*first] && !ht_distance_from_stamp(ruler, &end).is_short) {
        add_probe(plan, end, *last, HT_RECORD_MARK);
        for (const uint32_t *site = first + 1; site <= last; site++)
            plan->is_spread[*site] = true;
    }
    return (uint32_t)(last - first);
}

static void plan_marks(planner *plan, const ht_ruler *ruler, uint32_t site) {
    if (!plan->is_spread[site])
        mark_if_far(plan, ruler, beginnings(plan, &plan->places->items[site]), site);
}

// The records whose time is derived come last at their point, after any mark.
static void plan_derived(planner *plan, const ht_ruler *ruler, uint32_t site) {
    const ht_place *place = &plan->places->items[site];
    points begin = beginnings(plan, place);
    if (place->wait)
        plan_blocked(plan, site);
    else if (place->has_barrier && !plan->is_implied[site])
        plan_barrier_instant(plan, site, after(place->last));
    else if (plan->is_full && waits_for_others(place->site.kind))
        add_operand(plan, before(place->first), site, HT_RECORD_BLOCKED, HT_NO_ADDRESS)->guard =
            place->guard;
    uint32_t lead = begin.count ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < begin.count; i++) {
        uint32_t least = ht_distance_from_stamp(ruler, &begin.items[i]).least;
        lead = HT_MIN(lead, least);
    }
    for (uint32_t i = 0; i < plan->probes.count; i++)
        if (plan->probes.items[i].type.site == site) {
            plan->probes.items[i].type.lead = lead;
            plan->probes.items[i].type.is_spread = plan->is_spread[site];
        }
}

ht_probes ht_plan_probes(const ht_program *program, const ht_places *places, ht_detail detail,
                         bool jitters, uint16_t counter, ht_arena *arena) {
    planner plan = {program, places, arena, detail == HT_DETAIL_FULL, counter, .probes = {0}};
    plan.follows_stores = plan.is_full && ht_store_waits_are_sites(program);
    plan.is_implied = HT_NEW(arena, bool, places->count);
    plan.is_spread = HT_NEW(arena, bool, places->count);
    ht_ruler ruler = ht_ruler_make(program, &plan.probes, arena);
    ht_indexes probed = {0};
    for (uint32_t site = 0; site < places->count; site++)
        if (places->items[site].site.flags & HT_SITE_PROBED)
            *HT_PUSH(arena, probed.items, probed.count) = site;
    HT_EACH (site, probed)
        plan_stamps(&plan, site);
    HT_EACH (read_out, places->read_outs)
        add_probe(&plan, before(read_out), 0, HT_RECORD_READ_OUT);
    if (jitters)
        ht_plan_delays(program, places, &plan.probes, arena);
    if (!plan.is_full)
        plan_load_loops(&plan, &ruler);
    for (uint32_t i = 0; i < probed.count; i += 1 + plan_run(&plan, &ruler, probed, i))
        plan_marks(&plan, &ruler, probed.items[i]);
    HT_EACH (site, probed)
        plan_derived(&plan, &ruler, site);
    return plan.probes;
}
