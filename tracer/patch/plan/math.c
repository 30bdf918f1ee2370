#include "patch/plan/math.h"

#include "cubin/opcodes.h"
#include "format/code.h"
#include "patch/sites/loops.h"
#include "patch/sites/nest.h"

typedef struct finder {
    const ht_kernel *kernel;
    ht_nest nest;
    ht_loops hot;
    uint32_t *reads_out; // by instruction: the accumulators that its block does
    bool *has_batch;     // by loop, or one inside it has
    bool *is_core;       // in a batch or a main loop
    bool *ends_tile;     // reads out, or follows that with no batch between
} finder;

static bool lies_in(const finder *find, uint32_t loop, uint32_t at) {
    return ht_loop_holds(find->kernel, loop, find->nest.loop[at]);
}

static bool loop_reads_out(const finder *find, uint32_t loop, uint32_t accumulators) {
    for (uint32_t i = 0; i < find->nest.flow.count; i++)
        if (find->reads_out[i] & accumulators && lies_in(find, loop, i))
            return true;
    return false;
}

// Library kernels share one head between the loops over steps and over tiles. The steps are then
// the short way round.
static void add_short_loop(const finder *find, uint32_t loop, uint32_t accumulators) {
    for (uint32_t i = 0; i < find->nest.flow.count; i++)
        if (find->hot.of[i] == loop && find->reads_out[i] & accumulators)
            return;
    for (uint32_t i = 0; i < find->nest.flow.count; i++)
        find->is_core[i] |= find->hot.of[i] == loop;
}

// The widest loop in which the batch's sums stay sums.
static void add_main_loop(const finder *find, const ht_site *batch) {
    uint32_t widest = 0, hot = find->hot.of[batch->offset / HT_INSTRUCTION_BYTES];
    for (uint32_t loop = batch->loop; loop && !loop_reads_out(find, loop, batch->accumulators);
         loop = find->kernel->loops[loop - 1].parent)
        widest = loop;
    for (uint32_t i = 0; widest && i < find->nest.flow.count; i++)
        find->is_core[i] |= lies_in(find, widest, i);
    if (!widest && hot != HT_NOWHERE)
        add_short_loop(find, hot, batch->accumulators);
}

// Whether the edge turns no loop that holds a batch.
static bool leads_on(const finder *find, uint32_t from, uint32_t to) {
    uint32_t loop = find->nest.loop[to];
    return !(find->nest.is_head[to] && find->has_batch[loop] && lies_in(find, loop, from));
}

static bool goes_forward(const void *context, uint32_t from, uint32_t to) {
    const finder *find = context;
    return !find->is_core[to] && !find->ends_tile[to] && leads_on(find, from, to);
}

static bool goes_back(const void *context, uint32_t from, uint32_t to) {
    const finder *find = context;
    return !find->is_core[to] && !find->ends_tile[to] && leads_on(find, to, from);
}

static ht_indexes listed(const bool *is_member, uint32_t count, ht_arena *arena) {
    ht_indexes members = {0};
    for (uint32_t i = 0; i < count; i++)
        if (is_member[i])
            *HT_PUSH(arena, members.items, members.count) = i;
    return members;
}

static void find_core(finder *find, const ht_places *places) {
    for (uint32_t i = 0; i < places->count; i++) {
        const ht_site *site = &find->kernel->sites[i];
        if (!site->mma_count)
            continue;
        if (site->accumulators)
            add_main_loop(find, site);
        for (uint32_t at = places->items[i].first; at <= places->items[i].last; at++)
            find->is_core[at] = true;
        for (uint32_t loop = site->loop; loop; loop = find->kernel->loops[loop - 1].parent)
            find->has_batch[loop] = true;
    }
}

static void find_tile_ends(finder *find, ht_arena *arena) {
    const ht_program *flow = &find->nest.flow;
    for (uint32_t i = 0; i < flow->count; i++)
        find->ends_tile[i] = find->reads_out[i] && !find->is_core[i];
    const uint32_t *after = ht_program_search(flow, listed(find->ends_tile, flow->count, arena),
                                              (ht_search){false, goes_forward, find}, arena);
    for (uint32_t i = 0; i < flow->count; i++)
        find->ends_tile[i] = after[i];
}

// No probe may come inside a collective.
static void keep_collectives_whole(const ht_program *flow, bool *is_inside) {
    bool is_open = false;
    for (uint32_t i = 0; i < flow->count; i++) {
        if (is_open)
            is_inside[i] = is_inside[i - 1];
        if (ht_is(&flow->code[i], HT_BEGINS_COLLECTIVE | HT_ENDS_COLLECTIVE))
            is_open = ht_is(&flow->code[i], HT_BEGINS_COLLECTIVE);
    }
}

ht_math ht_math_find(const ht_program *program, const ht_places *places, const ht_kernel *kernel,
                     ht_arena *arena) {
    uint32_t count = program->count;
    finder find = {kernel,
                   ht_nest_find(program, places, arena),
                   ht_loops_find(program, places, arena),
                   .reads_out = HT_NEW(arena, uint32_t, count),
                   .has_batch = HT_NEW(arena, bool, kernel->loop_count + 1),
                   .is_core = HT_NEW(arena, bool, count),
                   .ends_tile = HT_NEW(arena, bool, count)};
    for (const ht_block *block = kernel->blocks; block < kernel->blocks + kernel->block_count;
         block++)
        for (uint32_t i = 0; i < block->instructions; i++)
            find.reads_out[block->offset / HT_INSTRUCTION_BYTES + i] = block->reads_out;
    find_core(&find, places);
    find_tile_ends(&find, arena);
    ht_math math = {find.nest.flow, HT_NEW(arena, bool, count)};
    ht_indexes core = listed(find.is_core, count, arena);
    const uint32_t *after =
        ht_program_search(&math.flow, core, (ht_search){false, goes_forward, &find}, arena);
    for (uint32_t i = 0; i < count; i++)
        if (after[i] && !find.is_core[i] && ht_is(&program->code[i], HT_WGMMA_WAIT))
            *HT_PUSH(arena, core.items, core.count) = i;
    const uint32_t *before =
        ht_program_search(&math.flow, core, (ht_search){true, goes_back, &find}, arena);
    for (uint32_t i = 0; i < count; i++)
        math.is_inside[i] = after[i] && before[i];
    keep_collectives_whole(&math.flow, math.is_inside);
    return math;
}
