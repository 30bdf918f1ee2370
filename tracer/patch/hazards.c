#include "patch/hazards.h"

#include <string.h>

#include "cubin/opcodes.h"
#include "patch/flow/liveness.h"
#include "patch/flow/predicates.h"
#include "patch/plan/scoreboards.h"

enum {
    UNGUARDED = 1 << HT_SCOREBOARDS, // a late access that no scoreboard reports
    WRITES_SHIFT = 8,
    PROBES_SHIFT = 16,
};

static const uint32_t PROBES = UINT32_MAX << PROBES_SHIFT;

typedef struct checker {
    const ht_program *original;
    ht_program *patched;
    const ht_woven *woven;
    ht_arena *arena;
    const uint16_t *live_predicates; // in the original
    ht_register_use registers;       // likewise
    unsigned tracked;                // the register that the scoreboard check is following
} checker;

static const char *hazard(const checker *check, uint32_t position, const char *what) {
    return ht_must(ht_arena_printf(check->arena, "%s at 0x%x (%s)", what,
                                   position * HT_INSTRUCTION_BYTES,
                                   check->patched->code[position].text));
}

static bool is_inserted(const checker *check, uint32_t position) {
    return check->woven->code.origins[position] == HT_NOWHERE;
}

// The original instruction that control reaches next from a position, and the cycles that takes.
static uint32_t next_original(const checker *check, uint32_t position, unsigned *cycles) {
    const ht_program *patched = check->patched;
    for (uint32_t steps = 0; position < patched->count && steps < patched->count; steps++) {
        if (!is_inserted(check, position))
            return check->woven->code.origins[position];
        *cycles += ht_sass_stall(patched->code[position].word);
        const ht_node *node = &patched->nodes[position];
        position = node->target != HT_NOWHERE ? node->target : position + 1;
    }
    return HT_NOWHERE;
}

static bool leads_to(const checker *check, uint32_t position, uint32_t original) {
    unsigned cycles = 0;
    return next_original(check, position, &cycles) == original;
}

// The word without the fields that patching may change.
static ht_sass essence(const ht_instruction *instruction, const ht_instruction *original) {
    ht_sass word = instruction->word;
    const ht_sass_field timing[] = {HT_STALL, HT_NO_YIELD, HT_REUSE};
    const ht_sass_field scoreboards[] = {HT_READ_SCOREBOARD, HT_WRITE_SCOREBOARD};
    for (size_t i = 0; i < HT_COUNT(timing); i++)
        ht_sass_set(&word, timing[i], 0);
    for (size_t i = 0; i < HT_COUNT(scoreboards); i++)
        if (!ht_sass_scoreboard_bit(original->word, scoreboards[i]))
            ht_sass_set(&word, scoreboards[i], 0);
    if (original->opcode.target != HT_TARGET_NONE)
        ht_sass_set_displacement(&word, original->opcode.target, 0);
    return word;
}

static const char *check_original(const checker *check, uint32_t index) {
    uint32_t position = check->woven->positions[index];
    const ht_instruction *was = &check->original->code[index];
    const ht_instruction *is = &check->patched->code[position];
    const ht_node *node = &check->original->nodes[index];
    ht_sass expected = essence(was, was), found = essence(is, was);
    if (memcmp(&expected, &found, sizeof found) != 0 ||
        check->woven->code.origins[position] != index)
        return hazard(check, position, "an original instruction changed");
    unsigned cycles = ht_sass_stall(is->word);
    if (node->falls_through && next_original(check, position + 1, &cycles) != index + 1)
        return hazard(check, position, "the next instruction is out of order");
    if (!ht_is(was, HT_ARITHMETIC) || !node->falls_through)
        cycles = ht_sass_stall(is->word);
    if (cycles < ht_sass_stall(was->word))
        return hazard(check, position, "a stall was shortened");
    if (ht_sass_get(is->word, HT_REUSE) && node->falls_through && is_inserted(check, position + 1))
        return hazard(check, position, "an operand is reused across a probe");
    uint32_t target = check->patched->nodes[position].target;
    bool is_base = node->target == 0 && !ht_is(was, HT_BRANCH);
    if (node->target != HT_NOWHERE &&
        !(is_base ? target == 0 : leads_to(check, target, node->target)))
        return hazard(check, position, "a branch misses its target");
    if (check->woven->trampolines && !leads_to(check, index, index))
        return hazard(check, index, "a trampoline misses its target");
    return NULL;
}

// Whether an inserted instruction's guard was last set to the two conditions of an EXIT together.
static bool combines_conditions(const checker *check, uint32_t position,
                                const ht_instruction *exit) {
    enum {
        ALL_THREE = 0x80, // PLOP3 guard, PT, first, second, PT
    };
    ht_predicate guard = check->patched->code[position].guard;
    while (position-- > 0 && is_inserted(check, position)) {
        const ht_instruction *writer = &check->patched->code[position];
        if (ht_registers_have(&writer->writes, guard.id))
            return !guard.negated && ht_operand_number(writer, 5) == ALL_THREE &&
                   ht_predicate_same(ht_operand_predicate(writer, 2), exit->guard) &&
                   ht_predicate_same(ht_operand_predicate(writer, 3),
                                     ht_operand_predicate(exit, 0));
    }
    return false;
}

// Whether an inserted instruction runs only in lanes that are about to exit.
static bool is_leaving(const checker *check, uint32_t position) {
    unsigned cycles = 0;
    uint32_t next = next_original(check, position, &cycles);
    const ht_instruction *exit = next == HT_NOWHERE ? NULL : &check->original->code[next];
    if (!exit || !ht_is(exit, HT_EXIT) || exit->never)
        return false;
    ht_predicate guard = check->patched->code[position].guard;
    ht_predicate operand = ht_operand_predicate(exit, 0);
    if (operand.id != HT_NO_REGISTER && exit->guard.id != HT_NO_REGISTER)
        return combines_conditions(check, position, exit);
    ht_predicate lanes = operand.id == HT_NO_REGISTER ? exit->guard : operand;
    return lanes.id == HT_NO_REGISTER || ht_predicate_same(lanes, guard);
}

static bool is_unused(const checker *check, unsigned id) {
    for (uint32_t i = 0; i < check->original->count; i++)
        if (ht_registers_have(&check->original->code[i].reads, id) ||
            ht_registers_have(&check->original->code[i].writes, id))
            return false;
    return true;
}

// What is barred after a join may be so only on the other ways to it.
static bool is_barred(const checker *check, uint32_t position, uint32_t next, unsigned id) {
    const ht_register_use *use = &check->registers;
    if (!ht_registers_have(&use->barred[next], id))
        return false;
    while (is_inserted(check, position) && check->patched->nodes[position].predecessors.count == 1)
        position = check->patched->nodes[position].predecessors.items[0];
    uint32_t last = check->woven->code.origins[position];
    return last == HT_NOWHERE || ht_is(&check->original->code[last], HT_SETS_REGISTERS) ||
           ht_registers_have(&use->barred[last], id) || ht_registers_have(&use->touched[last], id);
}

static bool is_free(const checker *check, uint32_t position, unsigned id) {
    unsigned cycles = 0;
    uint32_t next = next_original(check, position, &cycles);
    if (id >= HT_UP) // if the kernel uses it too, the probe puts it back
        return id == HT_UP + check->woven->spare_predicate ||
               (next != HT_NOWHERE && !(check->live_predicates[next] >> (id - HT_P) & 1));
    if (id >= HT_P)
        return next != HT_NOWHERE && !(check->live_predicates[next] >> (id - HT_P) & 1);
    if (id >= HT_UR)
        return is_unused(check, id);
    return id == HT_STACK_POINTER || (id < HT_EXIT_REGISTERS && is_leaving(check, position)) ||
           (next != HT_NOWHERE && !ht_registers_have(&check->registers.live[next], id) &&
            !is_barred(check, position, next, id));
}

static const char *check_effects(const checker *check, uint32_t position) {
    const ht_instruction *instruction = &check->patched->code[position];
    if (!ht_is(instruction, HT_IN_PROBES))
        return hazard(check, position, "a probe holds an unexpected instruction");
    HT_EACH_REGISTER (id, &instruction->writes) {
        bool is_own = id >= HT_UR && id < HT_UR + HT_PROBE_UNIFORM_REGISTERS;
        bool at_entry =
            position < check->woven->positions[0] && (id >= HT_UR || id < HT_MIN_REGISTERS - 2);
        if (!is_own && !at_entry && !is_free(check, position, id))
            return hazard(check, position, "a probe overwrites a register of the kernel's");
    }
    return NULL;
}

// Whether some write to `id` comes too soon before `reader`. Stall counts bound the recursion.
// NOLINTNEXTLINE(misc-no-recursion)
static bool written_too_late(const checker *check, uint32_t reader, unsigned id, uint32_t position,
                             unsigned cycles) {
    const ht_program *patched = check->patched;
    ht_reader how =
        ht_reader_of(patched->code[reader].word, ht_is(&patched->code[reader], HT_UNIFORM));
    HT_EACH (from, patched->nodes[position].predecessors) {
        const ht_instruction *writer = &patched->code[from];
        unsigned distance = cycles + ht_sass_stall(writer->word);
        bool writes = ht_registers_have(&writer->writes, id);
        if (writes && (is_inserted(check, from) || is_inserted(check, reader)) &&
            !ht_sass_scoreboard_bit(writer->word, HT_WRITE_SCOREBOARD) &&
            distance < ht_latency(writer->opcode.unit, id, how))
            return true;
        if (distance < HT_MAX_LATENCY && (!writes || writer->guard.id != HT_NO_REGISTER) &&
            written_too_late(check, reader, id, from, distance))
            return true;
    }
    return false;
}

static const char *check_latencies(const checker *check, uint32_t position) {
    const ht_instruction *instruction = &check->patched->code[position];
    HT_EACH_REGISTER (id, &instruction->reads)
        if (written_too_late(check, position, id, position, 0))
            return hazard(check, position, "a result is read too early");
    return NULL;
}

// The state is four sets of scoreboards: the kernel's reads and writes of the tracked register
// that may be unfinished, then the probes'.
static uint32_t still_unfinished(const checker *check, uint32_t position, uint32_t before) {
    uint32_t waits = (uint32_t)ht_sass_get(check->patched->code[position].word, HT_WAIT_MASK);
    return before & ~(waits * 0x01010101U);
}

static uint32_t unfinished_after(const void *context, uint32_t position, uint32_t before) {
    const checker *check = context;
    const ht_instruction *instruction = &check->patched->code[position];
    bool writes = ht_registers_have(&instruction->writes, check->tracked);
    bool touches = writes || ht_registers_have(&instruction->reads, check->tracked);
    uint32_t started = ht_scoreboard_guarding(instruction, check->tracked);
    uint32_t origin = check->woven->code.origins[position];
    bool is_in_wide_operand = !touches && origin != HT_NOWHERE &&
                              check->tracked != HT_STACK_POINTER &&
                              ht_registers_have(&check->registers.touched[origin], check->tracked);
    for (unsigned first = check->tracked; is_in_wide_operand && !started && first % 4;)
        started = ht_scoreboard_guarding(instruction, --first);
    if (!started && touches && ht_is(instruction, HT_READS_LATE) && !instruction->never)
        started = UNGUARDED;
    if (writes && ht_sass_scoreboard_bit(instruction->word, HT_WRITE_SCOREBOARD))
        started <<= WRITES_SHIFT;
    uint32_t unfinished = still_unfinished(check, position, before);
    if (ht_is(instruction, HT_EXIT) && check->tracked != HT_STACK_POINTER)
        return unfinished &
               ~PROBES; // what the exit probe started concerns only the lanes that left
    return unfinished | started << (is_inserted(check, position) ? PROBES_SHIFT : 0);
}

static const char *check_scoreboards(checker *check) {
    const uint32_t writes_only = 0xffU << WRITES_SHIFT | 0xffU << (PROBES_SHIFT + WRITES_SHIFT);
    ht_registers borrowed = {0};
    for (uint32_t position = 0; position < check->patched->count; position++)
        if (is_inserted(check, position))
            ht_registers_merge(&borrowed, &check->patched->code[position].writes);
    for (check->tracked = HT_R; check->tracked < HT_RZ; check->tracked++) {
        if (!ht_registers_have(&borrowed, check->tracked))
            continue;
        const uint32_t *before =
            ht_program_flow(check->patched, unfinished_after, check, check->arena);
        for (uint32_t position = 0; position < check->patched->count; position++) {
            const ht_instruction *instruction = &check->patched->code[position];
            uint32_t unfinished = still_unfinished(check, position, before[position]);
            bool writes = ht_registers_have(&instruction->writes, check->tracked);
            if (!is_inserted(check, position) || !writes) // the kernel looks after its own accesses
                unfinished &= PROBES;
            if ((unfinished && writes) || ((unfinished & writes_only) &&
                                           ht_registers_have(&instruction->reads, check->tracked)))
                return hazard(check, position, "a register is used before an access to it is over");
        }
    }
    return NULL;
}

static const char *check_stack(checker *check) {
    for (uint32_t position = 0; position < check->patched->count; position++)
        if (is_inserted(check, position) && is_leaving(check, position))
            check->patched->code[position].writes = (ht_registers){0};
    const ht_stack_value *was = ht_stack_values(check->original, check->arena);
    const ht_stack_value *is = ht_stack_values(check->patched, check->arena);
    for (uint32_t index = 1; index < check->original->count; index++) {
        uint32_t position = check->woven->positions[index];
        if (ht_uses_stack_pointer(&check->original->code[index]) &&
            !ht_stack_values_equal(&was[index], &is[position]))
            return hazard(check, position, "the stack pointer is not restored");
    }
    return NULL;
}

const char *ht_hazards_check(const ht_program *original, const ht_indirect_flow *indirect,
                             ht_program *patched, const ht_woven *woven, ht_arena *arena) {
    checker check = {original,
                     patched,
                     woven,
                     arena,
                     ht_live_predicates(original, arena),
                     .registers = ht_register_use_find(original, woven->registers, arena)};
    ht_indirect_flow moved = *indirect; // its targets are now the trampolines
    moved.tables = HT_NEW(arena, ht_jump_table, indirect->table_count);
    for (uint32_t i = 0; i < indirect->table_count; i++) {
        uint32_t branch = indirect->tables[i].branch;
        moved.tables[i] =
            (ht_jump_table){branch < original->count ? woven->positions[branch] : HT_NOWHERE,
                            indirect->tables[i].targets};
    }
    ht_refusal broken = ht_program_connect(patched, &moved, arena);
    const char *found = broken.kind ? ht_must(ht_refusal_message(broken, arena)) : NULL;
    for (uint32_t index = 0; index < original->count && !found; index++)
        found = check_original(&check, index);
    for (uint32_t position = 0; position < patched->count && !found; position++) {
        found = is_inserted(&check, position) ? check_effects(&check, position) : NULL;
        found = found ? found : check_latencies(&check, position);
    }
    found = found ? found : check_scoreboards(&check);
    return found ? found : check_stack(&check);
}
