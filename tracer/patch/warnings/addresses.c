#include "patch/warnings/addresses.h"

#include <string.h>

#include "patch/warnings/arithmetic.h"

enum {
    WARPS = 13, // up to the first of the fourth warpgroup
    WARP_THREADS = 32,
    DESCRIPTOR_ADDRESS = 0x3fff,
    DESCRIPTOR_UNIT = 16,
    OFFSET_MASK = 0xffffff, // the rest is a rank
};

typedef struct fork {
    uint32_t at;
    ht_thread_state state;
} fork;

typedef struct walker {
    const ht_program *program;
    ht_first_access *accesses;
    bool *is_seen; // by this warp
    fork *forks;
    uint32_t fork_count, fork_room;
    ht_arena arena;
} walker;

static uint32_t plain(ht_value value) {
    return value.is_known ? value.bits & OFFSET_MASK : HT_UNKNOWN_ADDRESS;
}

static uint32_t described(const ht_thread_state *state, unsigned id) {
    ht_value low = id < HT_P ? state->registers[id] : (ht_value){0};
    return low.is_known ? (low.bits & DESCRIPTOR_ADDRESS) * DESCRIPTOR_UNIT : HT_UNKNOWN_ADDRESS;
}

static ht_first_access access_of(const ht_thread_state *state, const ht_instruction *instruction) {
    if (ht_is(instruction, HT_WGMMA)) { // A's descriptor, if it has one, and B's
        unsigned id = instruction->address.uniform;
        bool has_both = ht_operand_register(instruction, 1) == HT_NO_REGISTER;
        return (ht_first_access){described(state, has_both ? id : HT_NO_REGISTER),
                                 .second = described(state, id + 2)};
    }
    bool is_store = ht_is_site(instruction, HT_SITE_TMA_STORE);
    ht_value value =
        ht_thread_address(state, is_store ? ht_store_source(instruction) : instruction->address);
    return (ht_first_access){plain(value), HT_UNKNOWN_ADDRESS, value.is_in_peer};
}

// A higher address may be that of a warp that the block does not have.
static void keep_lowest(ht_first_access *kept, ht_first_access found) {
    *kept =
        (ht_first_access){HT_MIN(kept->address, found.address), HT_MIN(kept->second, found.second),
                          kept->is_in_peer || found.is_in_peer};
}

static void put_off(walker *walk, uint32_t at, const ht_thread_state *state) {
    if (walk->is_seen[at])
        return;
    if (walk->fork_count == walk->fork_room)
        HT_PUSH(&walk->arena, walk->forks, walk->fork_room);
    walk->forks[walk->fork_count++] = (fork){at, *state};
}

// Returns where the thread goes next. The other ways wait, as later turns or other parameters may
// take them, unless the thread's index rules them out.
static uint32_t step_on(walker *walk, uint32_t at, const ht_thread_state *state, ht_value guard) {
    const ht_instruction *instruction = &walk->program->code[at];
    const ht_node *nodes = walk->program->nodes, *node = &nodes[at];
    bool is_decided = guard.is_known && ht_is(instruction, HT_BRANCH | HT_EXIT) &&
                      (instruction->operand_count <= 1 || !guard.bits);
    uint32_t chosen = is_decided && guard.bits ? node->target
                      : node->falls_through    ? at + 1
                                               : HT_NOWHERE;
    HT_EACH (next, node->successors) {
        bool may_end_loop = node->cycle && (node->target <= at || nodes[next].cycle != node->cycle);
        if (next != chosen && (!is_decided || !guard.is_of_thread || may_end_loop))
            put_off(walk, next, state);
    }
    return chosen;
}

static void follow(walker *walk, fork way) {
    for (uint32_t at = way.at; at != HT_NOWHERE && !walk->is_seen[at];) {
        const ht_instruction *instruction = &walk->program->code[at];
        ht_value guard = ht_thread_guard(&way.state, instruction);
        walk->is_seen[at] = true;
        if (!(guard.is_known && guard.is_of_thread && !guard.bits))
            keep_lowest(&walk->accesses[at], access_of(&way.state, instruction));
        ht_thread_run(&way.state, instruction);
        at = step_on(walk, at, &way.state, guard);
    }
}

const ht_first_access *ht_first_accesses(const ht_program *program, ht_arena *arena) {
    walker walk = {program, .accesses = HT_NEW(arena, ht_first_access, program->count)};
    walk.is_seen = HT_NEW(&walk.arena, bool, program->count);
    for (uint32_t i = 0; i < program->count; i++)
        walk.accesses[i] = (ht_first_access){HT_UNKNOWN_ADDRESS, .second = HT_UNKNOWN_ADDRESS};
    for (uint32_t warp = 0; warp < WARPS; warp++) {
        memset(walk.is_seen, 0, program->count * sizeof *walk.is_seen);
        follow(&walk, (fork){.state.thread = warp * WARP_THREADS});
        while (walk.fork_count)
            follow(&walk, walk.forks[--walk.fork_count]);
    }
    ht_arena_free(&walk.arena);
    return walk.accesses;
}
