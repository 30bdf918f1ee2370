#include "patch/patterns.h"

#include <string.h>

// What the first instruction has left unfinished, some cycles on.
typedef struct pending {
    ht_registers written, read;
    unsigned scoreboards, cycles;
} pending;

typedef struct walk {
    const ht_program *program;
    uint32_t first;
    ht_patterns *learned;    // NULL in a check
    const uint32_t *origins; // NULL while learning
    unsigned missing;        // cycles, in the closest pair that starts with `first`
} walk;

static ht_pipe pipe_of(const ht_instruction *instruction) {
    static const ht_pipe BY_UNIT[] = {
        [HT_UNIT_OTHER] = HT_PIPE_MATH,      [HT_UNIT_INTEGER] = HT_PIPE_INTEGER,
        [HT_UNIT_COUNTER] = HT_PIPE_COUNTER, [HT_UNIT_UNIFORM] = HT_PIPE_UNIFORM,
        [HT_UNIT_VOTE] = HT_PIPE_VOTE,       [HT_UNIT_COMPARE] = HT_PIPE_COMPARE,
    };
    if (ht_is(instruction, HT_READS_LATE))
        return HT_PIPE_MEMORY;
    if (ht_is(instruction, HT_ENDS_BLOCK | HT_MAY_YIELD))
        return HT_PIPE_CONTROL;
    if (ht_is(instruction, HT_UNIFORM) && ht_is(instruction, HT_COPIES))
        return HT_PIPE_UNIFORM_COPY;
    return ht_is(instruction, HT_ARITHMETIC | HT_VOTES) ? BY_UNIT[instruction->opcode.unit]
                                                        : HT_PIPE_OTHER;
}

static ht_register_file file_of(unsigned id) {
    return id < HT_UR ? HT_FILE_R : id < HT_P ? HT_FILE_UR : id < HT_UP ? HT_FILE_P : HT_FILE_UP;
}

static void meet(walk *at, ht_relation relation, ht_register_file file, uint32_t second,
                 unsigned cycles) {
    const ht_instruction *code = at->program->code;
    // Some of cuBLAS's kernels give arithmetic a scoreboard, which the compiler does not.
    bool is_odd = relation == HT_THEN_AWAITS && ht_is(&code[at->first], HT_ARITHMETIC);
    ht_pipe from = is_odd ? HT_PIPE_OTHER : pipe_of(&code[at->first]);
    ht_pipe to = relation == HT_THEN_READS ? pipe_of(&code[second]) : HT_PIPE_ANY;
    if (at->learned) {
        uint8_t *least = &at->learned->least[relation][file][from][to];
        *least = (uint8_t)(*least ? HT_MIN(*least, cycles) : cycles);
        return;
    }
    // Two of the kernel's own instructions are never closer than they were, but either may have
    // been given a scoreboard.
    bool is_ours = at->origins[at->first] == HT_NOWHERE || at->origins[second] == HT_NOWHERE;
    unsigned least = ht_patterns_seen.least[relation][file][from][to];
    least = least ? least : HT_MAX_STALL;
    if ((is_ours || relation == HT_THEN_AWAITS) && cycles < least)
        at->missing = HT_MAX(at->missing, least - cycles);
}

// While learning, in case they do not; in a check, only if they cannot.
static bool run_in_other_lanes(const walk *at, const ht_instruction *second) {
    ht_predicate a = at->program->code[at->first].guard, b = second->guard;
    if (a.id == HT_NO_REGISTER || b.id == HT_NO_REGISTER)
        return second->never;
    return a.id == b.id ? a.negated != b.negated : at->learned != NULL;
}

static void relate(walk *at, uint32_t index, const pending *open) {
    const ht_instruction *second = &at->program->code[index];
    HT_EACH_REGISTER (id, &open->written) {
        if (ht_registers_have(&second->reads, id))
            meet(at, id == second->guard.id ? HT_THEN_IS_GUARDED : HT_THEN_READS, file_of(id),
                 index, open->cycles);
        else if (ht_registers_have(&second->writes, id))
            meet(at, HT_THEN_REWRITES, file_of(id), index, open->cycles);
    }
    HT_EACH_REGISTER (id, &open->read)
        if (ht_registers_have(&second->writes, id))
            meet(at, HT_THEN_OVERWRITES, file_of(id), index, open->cycles);
}

// Its operands do not say which registers it really uses.
static bool is_vague(const ht_instruction *instruction) {
    return strstr(instruction->text, "PR") && !strstr(instruction->mnemonic, "PRMT");
}

static void go_on(walk *at, uint32_t from, pending open);

// NOLINTNEXTLINE(misc-no-recursion): each step takes a cycle, and the walk ends after a few
static void arrive(walk *at, uint32_t index, pending open) {
    const ht_instruction *second = &at->program->code[index];
    unsigned waits = (unsigned)ht_sass_get(second->word, HT_WAIT_MASK);
    if (waits & open.scoreboards)
        meet(at, HT_THEN_AWAITS, HT_FILE_NONE, index, open.cycles);
    open.scoreboards &= ~waits;
    // The compiler may count on time that the stall counts do not show.
    if (at->learned && (waits || is_vague(second)))
        return;
    if (!run_in_other_lanes(at, second))
        relate(at, index, &open);
    if (at->learned && ht_is(second, HT_ENDS_BLOCK | HT_MAY_YIELD))
        return;
    if (at->learned || (second->guard.id == HT_NO_REGISTER && !second->never)) {
        ht_registers_remove(&open.written, &second->writes);
        ht_registers_remove(&open.read, &second->writes);
    }
    go_on(at, index, open);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void go_on(walk *at, uint32_t from, pending open) {
    const ht_instruction *instruction = &at->program->code[from];
    open.cycles += ht_sass_stall(instruction->word);
    if (open.cycles >= HT_MAX_STALL)
        return;
    if (!at->learned) {
        HT_EACH (next, at->program->nodes[from].successors)
            arrive(at, next, open);
    } else if (from + 1 < at->program->count &&
               (!ht_is(instruction, HT_ENDS_BLOCK) || instruction->guard.id != HT_NO_REGISTER)) {
        arrive(at, from + 1, open);
    }
}

static void start(walk *at, uint32_t index) {
    const ht_instruction *first = &at->program->code[index];
    unsigned writing = ht_sass_scoreboard_bit(first->word, HT_WRITE_SCOREBOARD);
    pending open = {.scoreboards =
                        writing | ht_sass_scoreboard_bit(first->word, HT_READ_SCOREBOARD)};
    if (!writing && !first->never)
        open.written = first->writes;
    HT_EACH_REGISTER (id, &first->reads) // only general registers are read late
        if (!first->never && (id >= HT_UR || !open.scoreboards))
            ht_registers_add(&open.read, id);
    at->first = index;
    go_on(at, index, open);
}

void ht_patterns_learn(ht_patterns *patterns, const ht_program *compiled) {
    walk at = {compiled, .learned = patterns};
    for (uint32_t i = 0; i < compiled->count; i++)
        if (!is_vague(&compiled->code[i]))
            start(&at, i);
}

void ht_patterns_enforce(ht_program *patched, const uint32_t *origins) {
    for (uint32_t i = 0; i < patched->count; i++) {
        walk at = {patched, .origins = origins};
        if (patched->nodes[i].reachable)
            start(&at, i);
        if (!at.missing)
            continue;
        ht_sass *word = &patched->code[i].word;
        ht_sass_set_stall(word, ht_sass_stall(*word) + at.missing);
        ht_sass_set(word, HT_REUSE, 0);
    }
}
