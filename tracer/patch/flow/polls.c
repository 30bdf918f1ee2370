#include "patch/flow/polls.h"

#include <string.h>

enum {
    MAX_STEPS = 8192, // a result that travels further than this decides no wait
};

bool ht_polls_memory(const ht_instruction *instruction) {
    return ht_is(instruction, HT_GLOBAL_ATOMIC) ||
           (ht_is(instruction, HT_GLOBAL_LOAD) && ht_has_modifier(instruction, "STRONG"));
}

bool ht_is_poll(const ht_instruction *instruction) {
    return ht_is(instruction, HT_MBARRIER_POLL | HT_REQUESTS_REGISTERS) ||
           ht_polls_memory(instruction);
}

// The registers that hold a poll's result, and those that hold something computed from it.
typedef struct taint {
    ht_registers exact, derived;
    uint32_t poll_plus_one; // the poll that these belong to
} taint;

typedef struct tracker {
    const ht_program *program;
    ht_arena *arena;
    taint *before;
    ht_decision *decisions;
    uint32_t queue[MAX_STEPS], count;
} tracker;

static taint step(const ht_instruction *instruction, taint state) {
    bool guarded = instruction->guard.id != HT_NO_REGISTER || instruction->never;
    bool inherits = ht_is(instruction, HT_PASSES_TRUTH) &&
                    ht_registers_overlap(&state.derived, &instruction->reads);
    if (!guarded || !ht_is_poll(instruction))
        ht_registers_remove(&state.exact, &instruction->writes);
    if (inherits)
        ht_registers_merge(&state.derived, &instruction->writes);
    else if (!guarded && !ht_is(instruction, HT_WRITES_SOME))
        ht_registers_remove(&state.derived, &instruction->writes);
    return state;
}

static void spread(tracker *track, uint32_t from, const taint *state) {
    if (ht_registers_next(&state->derived, 0) == HT_REGISTER_COUNT)
        return;
    // A function returns to all its callers, so through it a result would reach unrelated waits.
    uint32_t after = from + 1;
    bool steps_over = ht_is(&track->program->code[from], HT_CALL) && after < track->program->count;
    ht_indexes ways = steps_over ? (ht_indexes){&after, 1} : track->program->nodes[from].successors;
    HT_EACH (next, ways) {
        taint *known = &track->before[next];
        if (known->poll_plus_one != state->poll_plus_one)
            *known = (taint){.poll_plus_one = state->poll_plus_one};
        ht_registers old = known->derived;
        ht_registers_merge(&known->exact, &state->exact);
        ht_registers_merge(&known->derived, &state->derived);
        if (memcmp(&old, &known->derived, sizeof old) != 0 && track->count < MAX_STEPS)
            track->queue[track->count++] = next;
    }
}

static void note_decision(tracker *track, uint32_t index, uint32_t poll) {
    const ht_instruction *branch = &track->program->code[index];
    const ht_node *node = &track->program->nodes[index];
    const taint *state = &track->before[index];
    bool exits = ht_is(branch, HT_EXIT) && node->falls_through;
    if (!(exits || (ht_is(branch, HT_BRANCH) && node->successors.count == 2)) ||
        !ht_registers_overlap(&branch->reads, &state->derived))
        return;
    ht_indexes_add(&track->decisions[index].polls, track->arena, poll);
    if (exits) { // a wait that is the last thing that a warp does
        track->decisions[index].failure = index + 1;
        return;
    }
    ht_predicate operand = ht_operand_predicate(branch, 0);
    ht_predicate tested = operand.id == HT_NO_REGISTER ? branch->guard : operand;
    bool has_two = operand.id != HT_NO_REGISTER && branch->guard.id != HT_NO_REGISTER;
    if (!has_two && ht_registers_have(&state->exact, tested.id))
        track->decisions[index].failure = tested.negated ? node->target : index + 1;
}

static void follow(tracker *track, uint32_t poll) {
    const ht_instruction *instruction = &track->program->code[poll];
    taint result = {.derived = instruction->writes, .poll_plus_one = poll + 1};
    if (!ht_polls_memory(instruction))
        result.exact = instruction->writes;
    track->count = 0;
    spread(track, poll, &result);
    for (uint32_t i = 0; i < track->count; i++) {
        uint32_t index = track->queue[i];
        note_decision(track, index, poll);
        taint after = step(&track->program->code[index], track->before[index]);
        spread(track, index, &after);
    }
}

ht_decision *ht_decisions_find(const ht_program *program, ht_arena *arena) {
    tracker *track = HT_NEW(arena, tracker, 1);
    track->program = program;
    track->arena = arena;
    track->before = HT_NEW(arena, taint, program->count);
    track->decisions = HT_NEW(arena, ht_decision, program->count);
    for (uint32_t i = 0; i < program->count; i++)
        track->decisions[i].failure = HT_NOWHERE;
    for (uint32_t i = 0; i < program->count; i++)
        if (program->nodes[i].reachable && ht_is_poll(&program->code[i]))
            follow(track, i);
    return track->decisions;
}
