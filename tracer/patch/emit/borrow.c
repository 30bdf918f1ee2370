#include "patch/emit/borrow.h"

#include "patch/flow/predicates.h"
#include "patch/plan/scoreboards.h"

enum {
    CLOBBERS_BEFORE = 1 << 0,
    CLOBBERS_AFTER = 1 << 1,
    MMA_CYCLES = 45, // an mma.sync has no scoreboard, and writes its result within this long
};

unsigned ht_scratch_busy_after(const ht_loans *loans, const ht_program *program, uint32_t index) {
    const ht_instruction *instruction = &program->code[index];
    return (loans->scratch_busy[index] & ~ht_sass_get(instruction->word, HT_WAIT_MASK)) |
           ht_scoreboard_guarding(instruction, HT_STACK_POINTER);
}

// The compiler leaves the scoreboard out where nothing of its own overwrites the register.
static void add_scoreboard(ht_instruction *instruction, unsigned scoreboard) {
    ht_sass *word = &instruction->word;
    unsigned written = ht_sass_scoreboard_bit(*word, HT_WRITE_SCOREBOARD);
    if (!ht_is(instruction, HT_READS_LATE) || instruction->never)
        return;
    if (!written && ht_registers_have_any(&instruction->writes, HT_R, HT_EXIT_REGISTERS))
        ht_sass_set(word, HT_WRITE_SCOREBOARD, scoreboard);
    else if (!ht_sass_scoreboard_bit(*word, HT_READ_SCOREBOARD) && written != 1U << scoreboard &&
             (ht_registers_have(&instruction->reads, HT_STACK_POINTER) ||
              (!written && ht_registers_have_any(&instruction->reads, HT_R, HT_EXIT_REGISTERS))))
        ht_sass_set(word, HT_READ_SCOREBOARD, scoreboard);
}

typedef struct clobbers {
    const ht_program *program;
    const uint8_t *sides;
} clobbers;

static uint32_t clobbered_after(const void *context, uint32_t index, uint32_t before) {
    const clobbers *probes = context;
    bool restored = ht_uses_stack_pointer(&probes->program->code[index]);
    return (probes->sides[index] & CLOBBERS_AFTER) ||
           (!restored && (before || (probes->sides[index] & CLOBBERS_BEFORE)));
}

static ht_refusal borrow_stack_pointer(const ht_program *program, const ht_probes *probes,
                                       ht_arena *arena, ht_loans *loans) {
    loans->stack = ht_stack_values(program, arena);
    uint8_t *sides = HT_NEW(arena, uint8_t, program->count);
    for (uint32_t i = 0; i < probes->count; i++) {
        const ht_probe *probe = &probes->items[i];
        if (probe->duty == HT_COUNTS)
            continue;
        if (loans->stack[probe->point.at].state != HT_STACK_KNOWN ||
            probe->address.base == HT_STACK_POINTER)
            return HT_REFUSE(HT_REFUSED_STACK_VARIES);
        if (!loans->restores_at_once)
            sides[probe->point.at] |=
                probe->point.side == HT_AFTER ? CLOBBERS_AFTER : CLOBBERS_BEFORE;
    }
    const uint32_t *clobbered =
        ht_program_flow(program, clobbered_after, &(clobbers){program, sides}, arena);
    loans->restores_stack = HT_NEW(arena, bool, program->count);
    for (uint32_t i = 0; i < program->count; i++) {
        loans->restores_stack[i] = (clobbered[i] || (sides[i] & CLOBBERS_BEFORE)) &&
                                   ht_uses_stack_pointer(&program->code[i]);
        if (loans->restores_stack[i] && loans->stack[i].state != HT_STACK_KNOWN)
            return HT_REFUSE(HT_REFUSED_STACK_VARIES);
    }
    return HT_ACCEPTED;
}

// The highest that is unused, since the compiler takes those last; or HT_NO_REGISTER.
static uint16_t highest_unused(const ht_registers *used, unsigned first, unsigned end) {
    for (unsigned id = end; id-- > first;)
        if (!ht_registers_have(used, id))
            return (uint16_t)id;
    return HT_NO_REGISTER;
}

static ht_registers used_registers(const ht_program *program) {
    ht_registers used = {0};
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *instruction = &program->code[i];
        ht_registers_merge(&used, &instruction->reads);
        ht_registers_merge(&used, &instruction->writes);
        if (ht_is(instruction, HT_EXIT) && instruction->operand_count)
            ht_registers_add(&used, program->nodes[i].leaving.id);
    }
    return used;
}

static uint16_t counter_among(const ht_registers *used) {
    return highest_unused(used, HT_UR + HT_PROBE_UNIFORM_REGISTERS, HT_UR + HT_URZ);
}

uint16_t ht_counter_register(const ht_program *program) {
    ht_registers used = used_registers(program);
    return counter_among(&used);
}

static void pick_spares(const ht_registers *used, bool calls_out, ht_resources *resources) {
    unsigned spare = highest_unused(used, HT_UP, HT_UP + HT_TRUE);
    resources->spare_is_borrowed = spare == HT_NO_REGISTER;
    resources->spare_predicate = resources->spare_is_borrowed ? HT_TRUE - 1 : spare - HT_UP;
    resources->steady_store_guard =
        calls_out ? HT_NO_REGISTER : highest_unused(used, HT_P, HT_P + HT_TRUE);
    const unsigned first = HT_UR + HT_PROBE_UNIFORM_REGISTERS;
    resources->spare_uniform = resources->unread_maps = resources->counter = HT_NO_REGISTER;
    if (resources->detail == HT_DETAIL_FULL)
        resources->spare_uniform = highest_unused(used, first, HT_UR + HT_URZ);
    if (resources->spare_uniform != HT_NO_REGISTER)
        resources->unread_maps = highest_unused(used, first, resources->spare_uniform);
}

uint16_t ht_free_predicate(const ht_loans *loans, const ht_program *program,
                           const ht_probe *probe) {
    const ht_point *point = &probe->point;
    unsigned taken = loans->taken_predicates[point->at];
    if (point->side == HT_AFTER)
        HT_EACH (next, program->nodes[point->at].successors)
            taken |= loans->taken_predicates[next];
    for (unsigned id = HT_P + HT_TRUE; id-- > HT_P;)
        if (!(taken >> (id - HT_P) & 1) && id != loans->resources.steady_store_guard &&
            id != probe->guard.id)
            return (uint16_t)id;
    return HT_NO_REGISTER;
}

ht_refusal ht_borrow(ht_program *program, const ht_probes *probes, ht_arena *arena,
                     ht_loans *loans) {
    ht_registers used = used_registers(program);
    if (ht_registers_have_any(&used, HT_UR, HT_PROBE_UNIFORM_REGISTERS))
        return HT_REFUSE(HT_REFUSED_UNIFORM_REGISTERS);
    ht_resources *resources = &loans->resources;
    resources->scoreboard = ht_scoreboard_choose(program, probes, arena);
    if (resources->scoreboard == HT_NO_SCOREBOARD)
        return HT_REFUSE(HT_REFUSED_SCOREBOARDS);
    pick_spares(&used, program->calls_out, resources);
    for (uint32_t i = 0; i < probes->count; i++)
        if (probes->items[i].duty == HT_COUNTS)
            resources->counter = counter_among(&used);
    loans->registers = ht_register_use_find(program, resources->registers, arena);
    for (uint32_t i = 0; i < program->count; i++) {
        add_scoreboard(&program->code[i], resources->scoreboard);
        if (ht_is(&program->code[i], HT_WARP_MMA))
            resources->exit_stalls = MMA_CYCLES;
        loans->restores_at_once |=
            i && resources->detail == HT_DETAIL_OUTLINE && ht_uses_stack_pointer(&program->code[i]);
    }
    loans->scratch_busy = ht_scoreboards_guarding(program, HT_STACK_POINTER, 1, 1, arena);
    loans->exit_busy = ht_scoreboards_guarding(program, HT_R, HT_EXIT_REGISTERS, 0, arena);
    loans->taken_predicates = ht_live_predicates(program, arena);
    for (unsigned p = 0; p < HT_TRUE; p++) { // a poll whose result is dead may still be on its way
        const uint32_t *pending = ht_scoreboards_guarding(program, HT_P + p, 1, 0, arena);
        for (uint32_t i = 0; i < program->count; i++)
            loans->taken_predicates[i] |= (pending[i] != 0) << p;
    }
    return borrow_stack_pointer(program, probes, arena, loans);
}
