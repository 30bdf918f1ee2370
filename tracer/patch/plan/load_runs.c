#include "patch/plan/load_runs.h"

#include "patch/plan/aliases.h"

enum {
    MAX_GAP = 160, // cycles between two loads
};

typedef enum repetition {
    ONCE,
    FOR_EACH_LANE,
    OTHERWISE,
} repetition;

static uint32_t block_end(const ht_program *program, uint32_t at) {
    while (at + 1 < program->count && !ht_starts_block(program, at + 1))
        at++;
    return at;
}

//     turn: @P0 ELECT P1; ...; UTMALDG; @P1 P0 = false; @P0 BRA.U.ANY turn
static repetition repetition_of(const ht_program *program, uint32_t load) {
    uint32_t end = block_end(program, load), turn = program->nodes[end].target;
    if (!ht_is(&program->code[end], HT_LOOPS_ON_LANES) || turn > load)
        return ONCE;
    while (turn < load && !ht_is(&program->code[turn], HT_ELECTS))
        turn++;
    return turn < load ? FOR_EACH_LANE : OTHERWISE;
}

// Times are spread evenly over a run, so nothing in it may take long, or write a record.
static bool interrupts_run(const ht_ruler *ruler, uint32_t at) {
    const ht_instruction *instruction = &ruler->program->code[at];
    for (uint32_t i = 0; i < ruler->probes->count; i++)
        if (ruler->probes->items[i].point.at == at &&
            ruler->probes->items[i].point.side != HT_ON_EDGE)
            return true;
    return ht_is(instruction, HT_MAY_YIELD | HT_TAKES_LONG | HT_MAY_JUMP_INDIRECTLY) ||
           ht_sass_get(instruction->word, HT_WAIT_MASK) & ruler->slow_scoreboards[at];
}

static bool follows_closely(const ht_ruler *ruler, const ht_place *load, const ht_place *next) {
    unsigned gap = 0;
    for (uint32_t i = load->last + 1; i <= next->last; i++) {
        const ht_instruction *between = &ruler->program->code[i];
        gap += ht_sass_stall(between->word);
        if (gap > MAX_GAP || ht_starts_lanes_block(ruler->program, i) || interrupts_run(ruler, i) ||
            ht_registers_have(&between->writes, load->guard.id))
            return false;
    }
    return true;
}

bool ht_load_run_continues(const ht_ruler *ruler, const ht_place *load, const ht_place *next,
                           uint32_t *difference) {
    if (load->site.kind != HT_SITE_TMA_LOAD || next->site.kind != HT_SITE_TMA_LOAD ||
        !ht_predicate_same(load->guard, next->guard) || !follows_closely(ruler, load, next))
        return false;
    repetition repeats = repetition_of(ruler->program, load->last);
    const ht_probe first = {.point.at = load->last, .address = load->barrier};
    const ht_probe second = {.point.at = next->last, .address = next->barrier};
    return repeats != OTHERWISE && repeats == repetition_of(ruler->program, next->last) &&
           ht_addresses_differ_by(ruler->program, &first, &second, difference);
}

ht_indexes ht_load_loop(const ht_ruler *ruler, const ht_places *places, const ht_nest *nest,
                        uint32_t loop, ht_arena *arena) {
    ht_indexes members = {0}, none = {0};
    unsigned cycles = 0, loads = 0;
    for (uint32_t i = 0; i < nest->loop_count; i++)
        if (nest->loops[i].parent == loop)
            return none;
    for (const ht_place *place = places->items; place < places->items + places->count; place++) {
        if (nest->loop[place->last] != loop || !(place->site.flags & HT_SITE_PROBED))
            continue;
        if (place->site.kind != HT_SITE_TMA_LOAD)
            return none;
        loads++;
    }
    for (uint32_t i = 0; loads && i < ruler->program->count; i++) {
        if (nest->loop[i] != loop)
            continue;
        cycles += ht_sass_stall(ruler->program->code[i].word);
        if (cycles > MAX_GAP * loads || interrupts_run(ruler, i))
            return none;
        ht_indexes_add(&members, arena, i);
    }
    return members;
}

bool ht_load_block_repeats(const ht_program *program, uint32_t load) {
    uint32_t end = block_end(program, load), turn = program->nodes[end].target;
    return turn <= load && block_end(program, turn) == end &&
           !ht_is(&program->code[end], HT_LOOPS_ON_LANES);
}

uint32_t ht_load_loop_steady_site(const ht_program *program, const ht_places *places,
                                  const ht_indexes *loop) {
    uint32_t site = HT_NOWHERE, loads = 0;
    for (uint32_t i = 0; i < places->count; i++)
        if (places->items[i].site.kind == HT_SITE_TMA_LOAD &&
            ht_indexes_have(loop, places->items[i].last)) {
            site = i;
            loads++;
        }
    if (loads != 1)
        return HT_NOWHERE;
    const ht_place *load = &places->items[site];
    ht_registers barrier = ht_address_registers(&load->barrier);
    bool is_steady = load->has_barrier && load->guard.id == HT_NO_REGISTER &&
                     ht_load_block_repeats(program, load->last);
    HT_EACH (member, *loop)
        is_steady &= block_end(program, member) == block_end(program, load->last) &&
                     !ht_registers_overlap(&program->code[member].writes, &barrier) &&
                     !ht_is(&program->code[member], HT_EXIT);
    return is_steady ? site : HT_NOWHERE;
}
