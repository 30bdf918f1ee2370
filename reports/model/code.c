#include "model/code.h"

#include <stdlib.h>

#include "format/code.h"

enum {
    MOST_VISITS = 1 << 22, // of blocks, for one kernel
};

// What is known of the paths from one site to the end of a block.
typedef struct paths {
    uint32_t mark; // of the search that this belongs to
    uint32_t tried, position;
    bool reached;
    uint32_t instructions, shortest_from;
    uint64_t bytes;
    uint32_t fullest_from;
    uint32_t may_read_out, must_end;
} paths;

typedef struct mapper {
    const ht_kernel *kernel;
    ht_arena *arena;
    uint32_t *site_of; // by block: the site that ends it, or HT_NONE
    uint64_t *bytes;   // by block: stored or copied
    paths *to;         // by block, and then for the exit
    uint32_t *stack, *order;
    bool *has_math;     // by loop
    uint32_t from_loop; // of the site that is searched from
    uint32_t mark, visits;
} mapper;

static bool is_certain_to_run(const ht_work *work) {
    return work->kind == HT_WORK_GLOBAL_LOAD && !(work->flags & HT_WORK_GUARDED);
}

static bool is_likely_to_run(const ht_work *work) {
    return work->kind == HT_WORK_GLOBAL_STORE || work->kind == HT_WORK_ASYNC_COPY;
}

static const ht_site *site_ending(const mapper *map, uint32_t block) {
    return map->site_of[block] == HT_NONE ? NULL : &map->kernel->sites[map->site_of[block]];
}

static uint32_t onward_count(const mapper *map, uint32_t block) {
    const ht_site *site = site_ending(map, block);
    bool stops = site && (site->flags & (HT_SITE_PROBED | HT_SITE_GUARDED)) == HT_SITE_PROBED;
    return stops ? 0 : map->kernel->blocks[block].next_count;
}

// Appends the blocks that are new to this search, each after all that lie beyond it.
static uint32_t visit(mapper *map, uint32_t next, uint32_t count) {
    for (uint32_t depth = 0;;) {
        if (next != HT_NONE && map->to[next].mark != map->mark) {
            map->to[next] = (paths){.mark = map->mark};
            map->stack[depth++] = next;
        }
        if (!depth)
            return count;
        uint32_t block = map->stack[depth - 1];
        map->visits++;
        next = HT_NONE;
        if (map->to[block].tried < onward_count(map, block)) {
            next = map->kernel->blocks[block].next[map->to[block].tried++].block;
        } else {
            map->to[block].position = count;
            map->order[count++] = map->stack[--depth];
        }
    }
}

// Adds the paths that come from a block's end, or with HT_NONE from the site itself.
static void extend(mapper *map, uint32_t from, uint32_t block) {
    static const ht_block NOTHING;
    paths before = from == HT_NONE ? (paths){0} : map->to[from], *after = &map->to[block];
    const ht_block *code =
        block < map->kernel->block_count ? &map->kernel->blocks[block] : &NOTHING;
    if (!after->reached || before.instructions + code->instructions < after->instructions) {
        after->instructions = before.instructions + code->instructions;
        after->shortest_from = from;
    }
    if (!after->reached || before.bytes + map->bytes[block] > after->bytes) {
        after->bytes = before.bytes + map->bytes[block];
        after->fullest_from = from;
    }
    uint32_t ends = before.must_end | code->reads_out | code->renews;
    after->must_end = after->reached ? after->must_end & ends : ends;
    after->may_read_out |= before.may_read_out | code->reads_out;
    after->reached = true;
}

static void add_access(mapper *map, ht_route *route, const ht_work *work) {
    uint32_t i = 0;
    while (i < route->access_count && (route->accesses[i].kind != work->kind ||
                                       route->accesses[i].parameter != work->parameter))
        i++;
    if (i == route->access_count)
        *HT_PUSH(map->arena, route->accesses, route->access_count) =
            (ht_access){work->kind, work->parameter, 0};
    route->accesses[i].bytes += work->bytes;
    map->visits += i;
}

static ht_route route_to(mapper *map, uint32_t last, uint32_t site) {
    const paths *found = &map->to[last];
    const ht_block *blocks = map->kernel->blocks;
    ht_route route = {site, found->instructions, .may_read_out = found->may_read_out,
                      .must_end = found->must_end};
    uint32_t end = site == HT_NONE ? found->shortest_from : last;
    for (uint32_t at = end; at != HT_NONE; at = map->to[at].shortest_from)
        route.block_count++;
    route.blocks = HT_NEW(map->arena, uint32_t, route.block_count);
    for (uint32_t at = end, left = route.block_count; left; at = map->to[at].shortest_from) {
        route.blocks[--left] = at;
        map->visits += 1 + blocks[at].work_count;
        for (uint32_t i = 0; i < blocks[at].work_count; i++) {
            const ht_work *work = &blocks[at].work[i];
            route.work[work->kind] += work->count;
            route.cycles += work->cycles;
            if (is_certain_to_run(work))
                add_access(map, &route, work);
        }
    }
    // From one site of a main loop to another, a path through the epilogue is the rare one.
    if (found->may_read_out & ~found->must_end && site != HT_NONE &&
        blocks[last].loop == map->from_loop && map->has_math[map->from_loop])
        return route;
    end = site == HT_NONE ? found->fullest_from : last;
    for (uint32_t at = end; found->bytes && at != HT_NONE; at = map->to[at].fullest_from) {
        map->visits += 1 + blocks[at].work_count;
        for (uint32_t i = 0; i < blocks[at].work_count; i++)
            if (is_likely_to_run(&blocks[at].work[i]))
                add_access(map, &route, &blocks[at].work[i]);
    }
    return route;
}

static int by_destination(const void *left, const void *right) {
    const ht_route *a = left, *b = right;
    return (a->to > b->to) - (a->to < b->to);
}

static ht_routes routes_from(mapper *map, const ht_successor *starts, uint32_t start_count) {
    uint32_t count = 0, exit = map->kernel->block_count;
    map->mark++;
    map->to[exit] = (paths){0};
    for (uint32_t i = 0; i < start_count; i++) {
        count = visit(map, starts[i].block, count);
        extend(map, HT_NONE, starts[i].block);
    }
    ht_routes routes = {0};
    while (count-- && map->visits < MOST_VISITS) {
        uint32_t block = map->order[count];
        const ht_site *site = site_ending(map, block);
        if (site && site->kind == HT_SITE_EXIT)
            extend(map, block, exit);
        else if (site && site->flags & HT_SITE_PROBED)
            *HT_PUSH(map->arena, routes.items, routes.count) =
                route_to(map, block, map->site_of[block]);
        for (uint32_t i = 0; i < onward_count(map, block); i++) {
            uint32_t next = map->kernel->blocks[block].next[i].block;
            if (map->to[next].position < count) // no way back
                extend(map, block, next);
        }
    }
    if (map->to[exit].reached)
        *HT_PUSH(map->arena, routes.items, routes.count) = route_to(map, exit, HT_NONE);
    if (routes.count)
        qsort(routes.items, routes.count, sizeof *routes.items, by_destination);
    return routes;
}

static void survey_blocks(mapper *map) {
    const ht_kernel *kernel = map->kernel;
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        const ht_block *block = &kernel->blocks[i];
        const ht_site *site = ht_block_site(kernel, block);
        map->has_math[block->loop] |= block->loop && site && site->mma_count;
        map->site_of[i] = site ? (uint32_t)(site - kernel->sites) : HT_NONE;
        for (uint32_t at = 0; at < block->work_count; at++)
            map->bytes[i] += is_likely_to_run(&block->work[at]) ? block->work[at].bytes : 0;
    }
}

static uint32_t find_passing_sums(const ht_kernel *kernel, ht_arena *scratch) {
    uint32_t *added = HT_NEW(scratch, uint32_t, kernel->loop_count + 1), passing = 0;
    uint32_t *read_out = HT_NEW(scratch, uint32_t, kernel->loop_count + 1), ever_read_out = 0;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        added[kernel->sites[i].loop] |= kernel->sites[i].accumulators;
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        read_out[kernel->blocks[i].loop] |= kernel->blocks[i].reads_out;
        ever_read_out |= kernel->blocks[i].reads_out;
    }
    for (uint32_t loop = kernel->loop_count; loop; loop--) {
        if (added[loop] & ever_read_out & ~read_out[loop])
            passing |= added[loop] & read_out[loop];
        added[kernel->loops[loop - 1].parent] |= added[loop];
        read_out[kernel->loops[loop - 1].parent] |= read_out[loop];
    }
    return passing;
}

ht_code ht_code_map(const ht_kernel *kernel, ht_arena *arena) {
    uint32_t count = kernel->block_count;
    if (!count)
        return (ht_code){0};
    ht_arena scratch = {0};
    ht_code code = {HT_NEW(arena, ht_routes, kernel->site_count + 1), kernel->site_count,
                    find_passing_sums(kernel, &scratch)};
    mapper map = {kernel,
                  arena,
                  .site_of = HT_NEW(&scratch, uint32_t, count),
                  .bytes = HT_NEW(&scratch, uint64_t, count + 1),
                  .to = HT_NEW(&scratch, paths, count + 1),
                  .stack = HT_NEW(&scratch, uint32_t, count),
                  .order = HT_NEW(&scratch, uint32_t, count),
                  .has_math = HT_NEW(&scratch, bool, kernel->loop_count + 1)};
    survey_blocks(&map);
    code.from[kernel->site_count] = routes_from(&map, &(ht_successor){0}, 1);
    for (uint32_t i = 0; i < count && map.visits < MOST_VISITS; i++) {
        const ht_block *block = &kernel->blocks[i];
        map.from_loop = block->loop;
        if (site_ending(&map, i) && site_ending(&map, i)->flags & HT_SITE_PROBED)
            code.from[map.site_of[i]] = routes_from(&map, block->next, block->next_count);
    }
    ht_arena_free(&scratch);
    return code;
}

const ht_route *ht_route_between(const ht_code *code, uint32_t from, uint32_t to) {
    if (!code->from)
        return NULL;
    const ht_routes *routes = &code->from[HT_MIN(from, code->site_count)];
    uint32_t low = 0;
    for (uint32_t high = routes->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (routes->items[middle].to < to)
            low = middle + 1;
        else
            high = middle;
    }
    return low < routes->count && routes->items[low].to == to ? &routes->items[low] : NULL;
}
