#include "patch/plan/loop_order.h"

#include "patch/plan/store_points.h"

// Each way out has a probe of its own, since different records are held on each.
static void mark_ways_out(const ht_program *program, const ht_loops *loops, ht_probes *probes,
                          ht_arena *arena) {
    for (uint32_t at = 0; at < program->count; at++)
        HT_EACH (next, program->nodes[at].successors)
            if (loops->of[at] != HT_NOWHERE && loops->of[next] != loops->of[at]) {
                ht_point edge = {.at = next, .side = HT_ON_EDGE};
                ht_indexes_add(&edge.from, arena, at);
                ht_probes_add_duty(probes, arena, edge, HT_LEAVES, loops->of[at]);
            }
}

static void mark_ways_in(const ht_program *program, const ht_loops *loops, ht_probes *probes,
                         ht_arena *arena) {
    for (uint32_t at = 0; at < program->count; at++) {
        ht_point edges = {.at = at, .side = HT_ON_EDGE};
        HT_EACH (from, program->nodes[at].predecessors)
            if (loops->of[at] != HT_NOWHERE && loops->of[from] != loops->of[at])
                ht_indexes_add(&edges.from, arena, from);
        if (edges.from.count)
            ht_probes_add_duty(probes, arena, edges, HT_ENTERS, loops->of[at]);
    }
}

// Probes at one place run in the order in which they are added.
void ht_loop_order_mark(const ht_program *program, const ht_places *places, const ht_loops *loops,
                        ht_probes *probes, ht_arena *arena) {
    ht_indexes store_points = ht_store_points_find(program, places, loops, arena);
    ht_probes all = {0};
    mark_ways_out(program, loops, &all, arena);
    for (uint32_t i = 0; i < probes->count; i++)
        *HT_PUSH(arena, all.items, all.count) = probes->items[i];
    mark_ways_in(program, loops, &all, arena);
    HT_EACH (at, store_points)
        ht_probes_add_duty(&all, arena, (ht_point){at, .side = HT_AFTER}, HT_STORES_HELD,
                           loops->of[at]);
    *probes = all;
}

static uint32_t loop_of(const ht_loops *loops, const ht_probe *probe) {
    if (probe->duty != HT_RECORDS)
        return probe->loop;
    uint32_t loop = probe->type.form == HT_FORM_IMPLIED ? HT_NOWHERE : loops->of[probe->point.at];
    HT_EACH (from, probe->point.from)
        if (loops->of[from] != loop)
            return HT_NOWHERE;
    return loop;
}

typedef struct walker {
    const ht_program *program;
    const ht_probes *probes;
    ht_arena *arena;
    ht_loop_order *all;
    uint32_t *first_probe; // by instruction: the first that is not before it
    uint32_t *seen_from;   // by instruction: the probe whose walk passed it last, plus one
    ht_indexes open;
} walker;

// Links `origin` to the first probe from `start` on that runs at `at`, coming from `from`.
static void arrive(walker *walk, uint32_t origin, uint32_t start, uint32_t at, uint32_t from) {
    for (uint32_t i = start; i < walk->probes->count && walk->probes->items[i].point.at == at;
         i++) {
        const ht_point *point = &walk->probes->items[i].point;
        if (walk->all[i].loop == walk->all[origin].loop &&
            (point->side != HT_ON_EDGE || ht_indexes_have(&point->from, from))) {
            ht_indexes_add(&walk->all[origin].next, walk->arena, i);
            ht_indexes_add(&walk->all[i].previous, walk->arena, origin);
            return;
        }
    }
    if (walk->seen_from[at] != origin + 1)
        walk->open.items[walk->open.count++] = at;
    walk->seen_from[at] = origin + 1;
}

static void follow(walker *walk, uint32_t origin) {
    const ht_point *point = &walk->probes->items[origin].point;
    arrive(walk, origin, origin + 1, point->at,
           point->from.count ? point->from.items[0] : HT_NOWHERE);
    while (walk->open.count) {
        uint32_t at = walk->open.items[--walk->open.count];
        HT_EACH (next, walk->program->nodes[at].successors)
            arrive(walk, origin, walk->first_probe[next], next, at);
    }
}

const ht_loop_order *ht_loop_order_find(const ht_program *program, const ht_loops *loops,
                                        const ht_probes *probes, ht_arena *arena) {
    walker walk = {program,
                   probes,
                   arena,
                   HT_NEW(arena, ht_loop_order, probes->count),
                   HT_NEW(arena, uint32_t, program->count),
                   HT_NEW(arena, uint32_t, program->count),
                   {HT_NEW(arena, uint32_t, program->count), 0}};
    for (uint32_t at = 0, i = 0; at < program->count; at++) {
        walk.first_probe[at] = i;
        for (; i < probes->count && probes->items[i].point.at == at; i++)
            walk.all[i].loop = loop_of(loops, &probes->items[i]);
    }
    for (uint32_t i = 0; i < probes->count; i++)
        if (walk.all[i].loop != HT_NOWHERE && probes->items[i].duty != HT_LEAVES)
            follow(&walk, i);
    return walk.all;
}
