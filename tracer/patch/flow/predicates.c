#include "patch/flow/predicates.h"

enum {
    ALL = ((1 << HT_TRUE) - 1) * 0x101,
};

static unsigned predicates_in(const ht_registers *set) {
    return set->bits[HT_P / 64] >> (HT_P % 64) & ALL;
}

static unsigned live_before(const ht_instruction *instruction, unsigned live_after) {
    unsigned written = predicates_in(&instruction->writes);
    unsigned live = live_after | predicates_in(&instruction->reads);
    if (ht_is(instruction, HT_CALLS_OUT))
        return ALL;
    if (!ht_is(instruction, HT_FILLS_PREDICATES)) // what looks written may be read as well
        return live | written;
    if (instruction->guard.id != HT_NO_REGISTER || instruction->never)
        return live;
    return (live_after & ~written) | predicates_in(&instruction->reads);
}

uint16_t *ht_live_predicates(const ht_program *program, ht_arena *arena) {
    uint16_t *live = HT_NEW(arena, uint16_t, program->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = program->count; i-- > 0;) {
            unsigned after = 0;
            HT_EACH (next, program->nodes[i].successors)
                after |= live[next];
            unsigned before = live_before(&program->code[i], after);
            changed |= before != live[i];
            live[i] = (uint16_t)before;
        }
    }
    return live;
}
