// Library kernels share one head between the loops over steps and over tiles, and enter them in the
// middle, so nesting says little. A loop here is all that lies on a short cycle through a WGMMA or
// a load.
#include "patch/sites/loops.h"

#include <stdlib.h>

#include "cubin/opcodes.h"

enum {
    UNROLLED_COPIES = 3, // how many times the shortest cycle that of a loop's site may be
    DETOUR = 32,         // instructions, for a retry or a short branch
};

typedef struct seed {
    uint32_t at;
    uint32_t shortest; // cycle through it and another site, in instructions
    uint32_t longest;  // that the loop takes in
    uint32_t *cycles;  // by instruction: the shortest through both, or 0
} seed;

static bool may_be_in_loop(const void *context, uint32_t from, uint32_t to) {
    (void)from;
    return !((const bool *)context)[to];
}

static seed grow(const ht_program *program, const ht_places *places, uint32_t at,
                 const bool *is_barred, ht_arena *arena) {
    ht_indexes start = {&at, 1};
    const uint32_t *back =
        ht_program_search(program, start, (ht_search){true, may_be_in_loop, is_barred}, arena);
    seed found = {
        at, UINT32_MAX, 0,
        ht_program_search(program, start, (ht_search){false, may_be_in_loop, is_barred}, arena)};
    for (uint32_t i = 0; i < program->count; i++)
        found.cycles[i] = found.cycles[i] && back[i] ? found.cycles[i] + back[i] : 0;
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        uint32_t site = place->site.offset / HT_INSTRUCTION_BYTES;
        if (site != at && found.cycles[site] && (place->site.flags & HT_SITE_PROBED))
            found.shortest = HT_MIN(found.shortest, found.cycles[site]);
    }
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        uint32_t cycle = found.cycles[place->site.offset / HT_INSTRUCTION_BYTES];
        if (cycle <= (uint64_t)UNROLLED_COPIES * found.shortest + DETOUR)
            found.longest = HT_MAX(found.longest, cycle + DETOUR);
    }
    return found;
}

static int shortest_first(const void *a, const void *b) {
    const seed *left = a, *right = b;
    if (left->shortest != right->shortest)
        return left->shortest < right->shortest ? -1 : 1;
    return left->at < right->at ? -1 : 1;
}

static bool lies_in(const seed *loop, uint32_t at) {
    return loop->cycles[at] && loop->cycles[at] <= loop->longest;
}

// One that runs through a loop already taken is an outer loop.
static void take(const ht_program *program, const seed *loop, ht_loops *loops) {
    for (uint32_t i = 0; i < program->count; i++)
        if (lies_in(loop, i) && loops->of[i] != HT_NOWHERE)
            return;
    for (uint32_t i = 0; i < program->count; i++)
        if (lies_in(loop, i))
            loops->of[i] = loops->count;
    loops->count++;
}

ht_loops ht_loops_find(const ht_program *program, const ht_places *places, ht_arena *arena) {
    ht_arena scratch = {0};
    ht_loops loops = {.of = HT_NEW(arena, uint32_t, program->count)};
    bool *is_barred = HT_NEW(&scratch, bool, program->count);
    for (uint32_t i = 0; i < program->count; i++) {
        loops.of[i] = HT_NOWHERE;
        is_barred[i] =
            !i || ht_is(&program->code[i], HT_MAY_JUMP_INDIRECTLY | HT_EXIT | HT_SETS_REGISTERS);
    }
    seed *seeds = HT_NEW(&scratch, seed, places->count + 1);
    uint32_t count = 0;
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        if (!(place->site.flags & HT_SITE_IN_LOOP) ||
            (!place->site.mma_count && place->site.kind != HT_SITE_TMA_LOAD))
            continue;
        seeds[count] = grow(program, places, place->last, is_barred, &scratch);
        count += seeds[count].shortest != UINT32_MAX;
    }
    qsort(seeds, count, sizeof *seeds, shortest_first);
    for (uint32_t i = 0; i < count; i++)
        take(program, &seeds[i], &loops);
    ht_arena_free(&scratch);
    return loops;
}
