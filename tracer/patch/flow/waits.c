// The shapes that compilers give a wait, all of which end up as one region:
//
//     try; @!P BRA retry          peek ... other work ...       loop: try; @P BRA join
//     join: ...                   @P BRA join                         back off; BRA loop
//     retry: try; @!P BRA retry   try; @!P BRA retry            join: ...
//            BRA join             join: ...
//
// The loop comes first: the shortest way from a failed poll back to the same branch that does no
// other work. The region then grows backwards over the tries, and forwards over the tail.
#include "patch/flow/waits.h"

#include <stdlib.h>

#include "patch/flow/polls.h"

enum {
    MAX_LOOP = 512,
    MAX_CHAIN = 48,   // straight-line instructions between the parts of a wait
    MAX_LEAD_IN = 24, // between a try and its branch
};

typedef struct finder {
    const ht_program *program;
    ht_arena *arena;
    const ht_decision *decisions;
    bool *blocked; // work, or part of a wait already
    uint32_t branch;
} finder;

typedef struct candidate {
    uint32_t branch, failure, length;
} candidate;

static bool retries_over(const void *context, uint32_t from, uint32_t to) {
    const finder *find = context;
    uint32_t failure = find->decisions[from].failure;
    return !find->blocked[to] && !find->blocked[from] && from != find->branch &&
           (failure == HT_NOWHERE || failure == to);
}

static bool retries_over_backwards(const void *context, uint32_t from, uint32_t to) {
    return retries_over(context, to, from);
}

// A loop that walks through memory, or stores to it, is doing work and not waiting.
static bool spins_in_place(const finder *find, const ht_indexes *loop, uint32_t poll) {
    const ht_instruction *code = find->program->code;
    ht_registers varying = {0}; // what may depend on the round before
    HT_EACH (index, *loop) {
        if (ht_is(&code[index], HT_STORE))
            return false;
        ht_registers_merge(&varying, &code[index].writes);
    }
    HT_EACH (index, *loop) {
        ht_registers reads = code[index].reads, guard = {0};
        ht_registers_add(&guard, code[index].guard.id);
        ht_registers_remove(&reads, &guard);
        bool varies = ht_registers_overlap(&reads, &varying);
        if (index == poll)
            return !varies;
        if (varies)
            ht_registers_merge(&varying, &code[index].writes);
        else
            ht_registers_remove(&varying, &code[index].writes);
    }
    return false;
}

// Empty unless the instructions between `failure` and the branch poll.
static ht_indexes find_loop(finder *find, uint32_t branch, uint32_t failure, uint32_t *length) {
    const ht_program *program = find->program;
    ht_arena scratch = {0};
    find->branch = branch;
    const uint32_t *ahead = ht_program_search(program, (ht_indexes){&failure, 1},
                                              (ht_search){false, retries_over, find}, &scratch);
    const uint32_t *behind =
        ht_program_search(program, (ht_indexes){&branch, 1},
                          (ht_search){true, retries_over_backwards, find}, &scratch);
    ht_indexes loop = {0};
    for (uint32_t i = 0; i < program->count && loop.count <= MAX_LOOP; i++)
        if (ahead[i] && behind[i])
            *HT_PUSH(find->arena, loop.items, loop.count) = i;
    *length = ahead[branch];
    ht_arena_free(&scratch);
    HT_EACH (poll, find->decisions[branch].polls)
        if (loop.count <= MAX_LOOP && ht_indexes_have(&loop, poll) &&
            (!ht_polls_memory(&program->code[poll]) || spins_in_place(find, &loop, poll)))
            return loop;
    return (ht_indexes){0};
}

static void absorb(finder *find, ht_wait *wait, uint32_t index) {
    find->blocked[index] = true;
    ht_indexes_add(&wait->members, find->arena, index);
    HT_EACH (poll, find->decisions[index].polls)
        ht_indexes_add(&wait->polls, find->arena, poll);
}

static bool is_link(const finder *find, uint32_t index) {
    const ht_node *node = &find->program->nodes[index];
    return !find->blocked[index] && !ht_is(&find->program->code[index], HT_EXIT) &&
           node->predecessors.count == 1 && node->successors.count == 1;
}

// Follows straight-line code from `index`, and returns the first instruction that is not part of
// it.
static uint32_t chain_end(const finder *find, uint32_t index, bool backwards, ht_indexes *chain) {
    for (; chain->count < MAX_CHAIN && is_link(find, index);) {
        const ht_node *node = &find->program->nodes[index];
        *HT_PUSH(find->arena, chain->items, chain->count) = index;
        index = (backwards ? node->predecessors : node->successors).items[0];
    }
    return index;
}

// Whether the wait leads to `join`, other than through `excluded`.
static bool leads_to(const finder *find, const ht_wait *wait, uint32_t join, uint32_t excluded) {
    HT_EACH (member, wait->members)
        HT_EACH (next, find->program->nodes[member].successors) {
            ht_indexes tail = {0};
            if (next != excluded && chain_end(find, next, false, &tail) == join)
                return true;
        }
    return false;
}

// Takes in the try before a branch or, if that is far off, the first use of its result: the warp
// blocks there.
static void absorb_lead_in(finder *find, ht_wait *wait, uint32_t branch) {
    const ht_program *program = find->program;
    unsigned scoreboards = 0;
    HT_EACH (poll, find->decisions[branch].polls)
        scoreboards |= ht_sass_scoreboard_bit(program->code[poll].word, HT_WRITE_SCOREBOARD);
    uint32_t first = branch;
    for (uint32_t i = branch;
         branch - i < MAX_LEAD_IN && !ht_starts_block(program, i) && !find->blocked[i - 1];) {
        bool is_try = ht_indexes_have(&find->decisions[branch].polls, --i);
        if (is_try || (ht_sass_get(program->code[i].word, HT_WAIT_MASK) & scoreboards))
            first = i;
        if (is_try)
            break;
    }
    for (uint32_t i = first; i < branch; i++)
        absorb(find, wait, i);
}

static void absorb_try(finder *find, ht_wait *wait, uint32_t member, uint32_t from) {
    const ht_program *program = find->program;
    ht_indexes chain = {0};
    uint32_t branch = chain_end(find, from, true, &chain);
    const ht_decision *decision = &find->decisions[branch];
    if (find->blocked[branch] || !decision->polls.count ||
        ht_polls_memory(&program->code[decision->polls.items[0]]) !=
            ht_polls_memory(&program->code[wait->polls.items[0]]))
        return;
    uint32_t inwards = chain.count ? chain.items[chain.count - 1] : member;
    const uint32_t *successors = program->nodes[branch].successors.items;
    if (decision->failure == HT_NOWHERE
            ? !leads_to(find, wait, successors[successors[0] == inwards], HT_NOWHERE)
            : decision->failure != inwards)
        return;
    HT_EACH (link, chain)
        absorb(find, wait, link);
    absorb(find, wait, branch);
    absorb_lead_in(find, wait, branch);
}

static void absorb_tail(finder *find, ht_wait *wait, uint32_t first) {
    ht_indexes tail = {0};
    uint32_t join = chain_end(find, first, false, &tail);
    HT_EACH (link, tail)
        if (ht_is_poll(&find->program->code[link]))
            return;
    if (!ht_indexes_have(&wait->members, join) && leads_to(find, wait, join, first))
        HT_EACH (link, tail)
            absorb(find, wait, link);
}

static void grow(finder *find, ht_wait *wait) {
    HT_EACH (index, wait->loop)
        absorb(find, wait, index);
    HT_EACH (member, wait->members) // the list grows as it is read
        HT_EACH (from, find->program->nodes[member].predecessors)
            absorb_try(find, wait, member, from);
    HT_EACH (member, wait->members)
        HT_EACH (next, find->program->nodes[member].successors)
            absorb_tail(find, wait, next);
}

static int by_length(const void *a, const void *b) {
    const candidate *left = a, *right = b;
    if (left->length != right->length)
        return left->length < right->length ? -1 : 1;
    return left->branch < right->branch ? -1 : left->branch > right->branch;
}

ht_waits ht_waits_find(const ht_program *program, const bool *is_work, ht_arena *arena) {
    finder find = {program, arena, ht_decisions_find(program, arena),
                   HT_NEW(arena, bool, program->count), 0};
    for (uint32_t i = 0; i < program->count; i++)
        find.blocked[i] = ht_is(&program->code[i], HT_EXIT)
                              ? !program->nodes[i].falls_through
                              : is_work[i] || ht_is(&program->code[i], HT_MAY_JUMP_INDIRECTLY);
    candidate *candidates = NULL;
    uint32_t count = 0, length;
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_decision *decision = &find.decisions[i];
        if (!decision->polls.count || !program->nodes[i].cycle)
            continue;
        HT_EACH (next, program->nodes[i].successors)
            if ((decision->failure == HT_NOWHERE || decision->failure == next) &&
                find_loop(&find, i, next, &length).count)
                *HT_PUSH(arena, candidates, count) = (candidate){i, next, length};
    }
    if (count)
        qsort(candidates, count, sizeof *candidates, by_length);
    ht_waits waits = {0};
    for (uint32_t i = 0; i < count; i++) {
        ht_wait wait = {.loop =
                            find_loop(&find, candidates[i].branch, candidates[i].failure, &length)};
        if (wait.loop.count) {
            grow(&find, &wait);
            *HT_PUSH(arena, waits.items, waits.count) = wait;
        }
    }
    return waits;
}
