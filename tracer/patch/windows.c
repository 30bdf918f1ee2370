// A warp issues a whole batch of WGMMAs without waiting for any. If it then waits for all of them,
// the time after the commit is free. If it keeps a batch in flight, a stage's release comes first,
// and the time before its next wait for data is free. A producer has time after its loads.
#include "patch/windows.h"

#include "patch/opcodes.h"

typedef struct finder {
    const ht_program *program;
    const ht_places *places;
    const ht_loops *loops;
    ht_arena *arena;
    ht_windows found;
    uint32_t avoided;
} finder;

static bool stays_in_loop(const void *context, uint32_t from, uint32_t to) {
    const finder *find = context;
    return find->loops->of[to] == find->loops->of[from] && to != find->avoided;
}

static const uint32_t *distances_after(finder *find, uint32_t at, uint32_t avoided) {
    find->avoided = avoided;
    return ht_program_search(find->program, (ht_indexes){&at, 1},
                             (ht_search){false, stays_in_loop, find}, find->arena);
}

static bool loop_has(const finder *find, uint32_t at, const char *mnemonics) {
    for (uint32_t i = 0; i < find->program->count; i++)
        if (find->loops->of[i] == find->loops->of[at] && ht_is(&find->program->code[i], mnemonics))
            return true;
    return false;
}

static void add(finder *find, ht_point point, const ht_place *place) {
    for (uint32_t i = 0; i < find->found.count; i++)
        if (find->found.items[i].point.at == point.at && find->found.items[i].point.side == point.side)
            return;
    *HT_PUSH(find->arena, find->found.items, find->found.count) = (ht_window_place){point, (uint32_t)(place - find->places->items)};
}

static ht_point way_into(finder *find, const ht_place *wait, const uint32_t *distance) {
    ht_point point = {.at = wait->first, .side = HT_ON_EDGE};
    ht_indexes members = wait->wait ? wait->wait->members : (ht_indexes){0};
    HT_EACH (member, members)
        if (distance[member] && distance[member] < distance[point.at])
            point.at = member;
    HT_EACH (from, find->program->nodes[point.at].predecessors)
        if (!ht_indexes_have(&members, from) && find->loops->of[from] == find->loops->of[point.at])
            ht_indexes_add(&point.from, find->arena, from);
    return point;
}

// The nearest site of a kind that is further than `beyond`, or NULL.
static const ht_place *nearest(const finder *find, const uint32_t *distance, uint32_t beyond,
                               bool (*matches)(const ht_site *)) {
    const ht_place *best = NULL, *end = find->places->items + find->places->count;
    for (const ht_place *place = find->places->items; place < end; place++)
        if (matches(&place->site) && distance[place->first] > beyond &&
            (!best || distance[place->first] < distance[best->first]))
            best = place;
    return best;
}

static bool waits_for_all_math(const ht_site *site) {
    return site->kind == HT_SITE_WGMMA_WAIT && site->argument == 0;
}

static bool waits_for_older_math(const ht_site *site) {
    return site->kind == HT_SITE_WGMMA_WAIT && site->argument != 0;
}

static bool waits_for_data(const ht_site *site) {
    return (site->kind == HT_SITE_MBARRIER_WAIT || site->kind == HT_SITE_COPY_WAIT) &&
           (site->flags & HT_SITE_PROBED);
}

// Some lanes could go round a wait that is not on every way.
static bool is_on_every_way(finder *find, uint32_t commit, uint32_t at) {
    const uint32_t *distance = distances_after(find, commit, at);
    HT_EACH (from, find->program->nodes[commit].predecessors)
        if (distance[from])
            return false;
    return true;
}

static void add_for_batch(finder *find, const ht_place *batch) {
    uint32_t commit = batch->last;
    const uint32_t *distance = distances_after(find, commit, HT_NOWHERE);
    const ht_place *all = nearest(find, distance, 0, waits_for_all_math);
    const ht_place *older = nearest(find, distance, 0, waits_for_older_math);
    const ht_place *data = older ? nearest(find, distance, distance[older->first], waits_for_data)
                                 : NULL;
    if (data && (!all || distance[data->first] < distance[all->first])) {
        ht_point point = way_into(find, data, distance);
        if (is_on_every_way(find, commit, point.at)) {
            add(find, point, data);
            return;
        }
    }
    add(find, (ht_point){commit, .side = HT_AFTER}, batch);
}

static bool is_last_load(const ht_program *program, uint32_t at) {
    for (uint32_t i = at + 1; i < program->count && !ht_starts_block(program, i); i++)
        if (ht_is(&program->code[i], "UTMALDG UBLKCP.S"))
            return false;
    return true;
}

ht_windows ht_windows_find(const ht_program *program, const ht_places *places,
                           const ht_loops *loops, ht_arena *arena) {
    finder find = {program, places, loops, .arena = arena};
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        uint32_t at = place->last;
        if (loops->of[at] == HT_NOWHERE)
            continue;
        if (place->site.kind == HT_SITE_WGMMA_COMMIT && place->guard.id == HT_NO_REGISTER)
            add_for_batch(&find, place);
        // Lanes that part must meet again, so with no such meeting they run the loop together.
        if (place->site.kind == HT_SITE_TMA_LOAD && is_last_load(program, at) &&
            !loop_has(&find, at, "HGMMA QGMMA IGMMA BGMMA BSYNC WARPSYNC BRA.U.ANY"))
            add(&find, (ht_point){at, .side = HT_AFTER}, place);
    }
    return find.found;
}
