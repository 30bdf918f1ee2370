#include "patch/sites/marks.h"

#include "cubin/opcodes.h"

static bool is_covered(const ht_places *places, uint32_t at) {
    for (const ht_place *place = places->items; place < places->items + places->count; place++)
        if ((place->first <= at && at <= place->last) ||
            (place->wait && ht_indexes_have(&place->wait->members, at)))
            return true;
    return false;
}

static bool is_in_collective(const ht_program *program, uint32_t at) {
    while (at && !ht_is(&program->code[at], HT_BEGINS_COLLECTIVE | HT_ENDS_COLLECTIVE))
        at--;
    return ht_is(&program->code[at], HT_BEGINS_COLLECTIVE);
}

// A copy's turns over the lanes are no place for a record.
static bool is_in_lanes_loop(const ht_program *program, uint32_t at) {
    for (uint32_t i = at; i < program->count; i++)
        if (ht_is(&program->code[i], HT_LOOPS_ON_LANES) && program->nodes[i].target <= at)
            return true;
    return false;
}

static bool takes_mark(const ht_places *places, const ht_program *program, uint32_t at) {
    return at && at + 1 < program->count && program->nodes[at].reachable &&
           ht_is(&program->code[at], HT_ARITHMETIC) && !is_covered(places, at) &&
           !is_in_collective(program, at) && !is_in_lanes_loop(program, at);
}

// A mark has no line, so that it has no say in which frame is the user's.
void ht_places_add_marks(ht_places *places, const ht_program *program, const ht_marks *marks,
                         ht_arena *arena) {
    for (uint32_t i = 0; i < marks->count; i++) {
        uint32_t at = marks->offsets[i] / HT_INSTRUCTION_BYTES;
        if (!takes_mark(places, program, at))
            continue;
        ht_place *place = HT_PUSH(arena, places->items, places->count);
        for (; place > places->items && place[-1].site.offset > at * HT_INSTRUCTION_BYTES; place--)
            *place = place[-1];
        *place = (ht_place){
            .site = {.offset = at * HT_INSTRUCTION_BYTES,
                     .kind = HT_SITE_MARK,
                     .flags = HT_SITE_PROBED | (program->nodes[at].cycle ? HT_SITE_IN_LOOP : 0),
                     .argument = HT_NO_ARGUMENT,
                     .sass = program->code[at].text},
            .first = at,
            .last = at,
            .barrier = HT_NO_ADDRESS,
            .guard = HT_ALWAYS,
        };
    }
}
