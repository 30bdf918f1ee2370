// A warp that waits for each batch of WGMMAs has time to spare just after the commit, and a
// producer has after its loads. Other loops get no store point, and so hold nothing: with a batch
// in flight, or much arithmetic to mix the stores into, a row of stores measures slower.
#include "patch/plan/store_points.h"

#include "patch/plan/load_runs.h"

enum {
    MUCH_ARITHMETIC = 48, // instructions
};

typedef struct traits {
    uint32_t arithmetic;
    bool multiplies, overlaps, diverges;
} traits;

static traits *loop_traits(const ht_program *program, const ht_loops *loops, ht_arena *arena) {
    traits *all = HT_NEW(arena, traits, loops->count + 1);
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *instruction = &program->code[i];
        traits *loop = &all[HT_MIN(loops->of[i], loops->count)];
        loop->arithmetic += ht_is(instruction, HT_FLOAT_MATH);
        loop->multiplies |= ht_is(instruction, HT_MULTIPLIES);
        loop->overlaps |= ht_is(instruction, HT_WGMMA_WAIT) && ht_operand_number(instruction, 1);
        // Lanes that part must meet again.
        loop->diverges |= ht_is(instruction, HT_GATHERS_LANES);
    }
    return all;
}

static bool is_last_load(const ht_program *program, uint32_t at) {
    for (uint32_t i = at + 1; i < program->count && !ht_starts_block(program, i); i++)
        if (ht_is(&program->code[i], HT_TMA_LOAD))
            return false;
    return true;
}

static bool is_store_point(const ht_program *program, const ht_place *place, const traits *loop) {
    if (place->site.kind == HT_SITE_WGMMA_COMMIT)
        return place->guard.id == HT_NO_REGISTER && !loop->overlaps &&
               loop->arithmetic < MUCH_ARITHMETIC;
    return place->site.kind == HT_SITE_TMA_LOAD && !loop->multiplies && !loop->diverges &&
           is_last_load(program, place->last) && !ht_load_block_repeats(program, place->last);
}

ht_indexes ht_store_points_find(const ht_program *program, const ht_places *places,
                                const ht_loops *loops, ht_arena *arena) {
    const traits *all = loop_traits(program, loops, arena);
    ht_indexes found = {0};
    for (const ht_place *place = places->items; place < places->items + places->count; place++)
        if (loops->of[place->last] != HT_NOWHERE &&
            is_store_point(program, place, &all[loops->of[place->last]]))
            ht_indexes_add(&found, arena, place->last);
    return found;
}
