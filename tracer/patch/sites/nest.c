// A loop is a set of instructions that can all reach each other. The loops inside it are those that
// remain without its heads. Unlike dominators, that also serves loops with several ways in.
#include "patch/sites/nest.h"

#include "cubin/opcodes.h"
#include "format/limits.h"

typedef struct finder {
    ht_nest nest;
    bool *is_site, *retries;
} finder;

static bool stops_at_return(const void *context, uint32_t from, uint32_t to) {
    (void)to;
    return !ht_is(&((const ht_program *)context)->code[from], HT_RETURN);
}

static bool is_plain_call(const finder *find, const ht_program *program, uint32_t call) {
    ht_arena scratch = {0};
    ht_indexes callees = {0};
    HT_EACH (next, program->nodes[call].successors)
        if (next != call + 1)
            ht_indexes_add(&callees, &scratch, next);
    const uint32_t *reached =
        ht_program_search(program, callees, (ht_search){false, stops_at_return, program}, &scratch);
    bool returns = false, has_site = false;
    for (uint32_t i = 0; i < program->count; i++) {
        returns |= reached[i] && ht_is(&program->code[i], HT_RETURN);
        has_site |= reached[i] && find->is_site[i];
    }
    ht_arena_free(&scratch);
    return returns && !has_site && call + 1 < program->count;
}

static bool any_edge(const void *context, uint32_t from, uint32_t to) {
    (void)context, (void)from, (void)to;
    return true;
}

static void step_over_calls(finder *find, const ht_program *program, ht_arena *arena) {
    ht_program *flow = &find->nest.flow;
    *flow = *program;
    flow->nodes = HT_NEW(arena, ht_node, flow->count);
    bool *follows_plain_call = HT_NEW(arena, bool, flow->count);
    for (uint32_t i = 0; i < flow->count; i++)
        if (ht_is(&flow->code[i], HT_CALL) && is_plain_call(find, program, i))
            follows_plain_call[i + 1] = true;
    for (uint32_t i = 0; i < flow->count; i++) {
        if (i + 1 < flow->count && follows_plain_call[i + 1]) {
            ht_indexes_add(&flow->nodes[i].successors, arena, i + 1);
            continue;
        }
        HT_EACH (next, program->nodes[i].successors)
            if (!follows_plain_call[next] || !ht_is(&flow->code[i], HT_RETURN))
                ht_indexes_add(&flow->nodes[i].successors, arena, next);
    }
    uint32_t entry = 0;
    const uint32_t *reached =
        ht_program_search(flow, (ht_indexes){&entry, 1}, (ht_search){.enter = any_edge}, arena);
    for (uint32_t i = 0; i < flow->count; i++) {
        flow->nodes[i].reachable = reached[i];
        HT_EACH (next, flow->nodes[i].successors)
            if (reached[i])
                ht_indexes_add(&flow->nodes[next].predecessors, arena, i);
    }
}

static bool stays_inside(const void *context, uint32_t from, uint32_t to) {
    const finder *find = context;
    bool is_retry = to <= from && ((find->retries[from] && find->retries[to]) ||
                                   ht_is(&find->nest.flow.code[from], HT_LOOPS_ON_LANES));
    return find->nest.loop[from] == find->nest.loop[to] && !find->nest.is_head[to] && !is_retry;
}

static bool stays_inside_backwards(const void *context, uint32_t from, uint32_t to) {
    return stays_inside(context, to, from);
}

// Adds the largest loop through an instruction that lies inside the one it has so far.
static bool add_loop(finder *find, uint32_t at, ht_arena *arena) {
    ht_nest *nest = &find->nest;
    ht_indexes start = {&at, 1};
    bool is_target = false, closes = false;
    HT_EACH (from, nest->flow.nodes[at].predecessors)
        is_target |= from > at && stays_inside(find, from, at);
    if (!is_target || nest->loop_count == HT_LIMIT_LOOPS)
        return false;
    ht_arena scratch = {0};
    uint32_t *inside =
        ht_program_search(&nest->flow, start, (ht_search){false, stays_inside, find}, &scratch);
    const uint32_t *behind = ht_program_search(
        &nest->flow, start, (ht_search){true, stays_inside_backwards, find}, &scratch);
    for (uint32_t i = 0; i < nest->flow.count; i++) {
        inside[i] = inside[i] && behind[i];
        closes |= inside[i] && i != at;
    }
    if (closes)
        HT_PUSH(arena, nest->loops, nest->loop_count)->parent = nest->loop[at];
    for (uint32_t i = 0; closes && i < nest->flow.count; i++) {
        if (!inside[i])
            continue;
        nest->loop[i] = nest->loop_count;
        nest->is_head[i] = !i;
        HT_EACH (from, nest->flow.nodes[i].predecessors)
            nest->is_head[i] |= !inside[from];
    }
    ht_arena_free(&scratch);
    return closes;
}

ht_nest ht_nest_find(const ht_program *program, const ht_places *places, ht_arena *arena) {
    finder find = {.nest = {.loop = HT_NEW(arena, uint32_t, program->count),
                            .is_head = HT_NEW(arena, bool, program->count)},
                   .is_site = HT_NEW(arena, bool, program->count),
                   .retries = HT_NEW(arena, bool, program->count)};
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        find.is_site[place->site.offset / HT_INSTRUCTION_BYTES] =
            place->site.flags & HT_SITE_PROBED;
        if (place->wait)
            HT_EACH (member, place->wait->loop)
                find.retries[member] = true;
    }
    step_over_calls(&find, program, arena);
    for (uint32_t i = 0; i < program->count; i++)
        while (add_loop(&find, i, arena))
            continue;
    return find.nest;
}
