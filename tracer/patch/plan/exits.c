#include "patch/plan/exits.h"

#include "patch/flow/predicates.h"
#include "patch/plan/scoreboards.h"

bool ht_exit_has_two_conditions(const ht_instruction *exit) {
    return exit->guard.id != HT_NO_REGISTER && ht_operand_predicate(exit, 0).id != HT_NO_REGISTER;
}

static uint16_t dead_predicate(const ht_program *program, uint32_t at, ht_arena *arena) {
    unsigned live = ht_live_predicates(program, arena)[at];
    for (unsigned p = 0; p < HT_TRUE; p++) // a poll whose result is dead may still be on its way
        if (!(live >> p & 1) && !ht_scoreboards_guarding(program, HT_P + p, 1, 0, arena)[at])
            return (uint16_t)(HT_P + p);
    return HT_NO_REGISTER;
}

ht_refusal ht_exits_plan(ht_program *program, ht_arena *arena) {
    for (uint32_t at = 0; at < program->count; at++) {
        const ht_instruction *exit = &program->code[at];
        ht_predicate *leaving = &program->nodes[at].leaving;
        if (!ht_is(exit, HT_EXIT))
            continue;
        if (ht_exit_has_two_conditions(exit))
            *leaving = (ht_predicate){dead_predicate(program, at, arena), false};
        else
            *leaving = exit->operand_count ? ht_operand_predicate(exit, 0) : exit->guard;
        if (exit->operand_count && (exit->operand_count > 1 || leaving->id >= HT_UP))
            return HT_REFUSE(HT_REFUSED_EXIT_FORM);
    }
    return HT_ACCEPTED;
}
