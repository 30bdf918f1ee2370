#include "patch/flow/liveness.h"

#include <string.h>

enum {
    RESERVED = 2, // the hardware keeps the last two of an allocation
    FIRST_LENT = 2,
    LEAST_ALLOCATION = 24,
    RETRY_INSTRUCTIONS = 16,
    ACCUMULATOR_ALIGNMENT = 8,
    WGMMA_A_REGISTERS = 4,
};

static void add_range(ht_registers *set, unsigned first, unsigned count) {
    for (unsigned id = first; id < first + count && id < HT_RZ; id++)
        ht_registers_add(set, id);
}

// A wide operand starts at a multiple of its width.
static unsigned most_width(const ht_instruction *instruction, unsigned id) {
    unsigned n, k;
    if (ht_is(instruction, HT_WGMMA) && id % ACCUMULATOR_ALIGNMENT == 0)
        return ht_wgmma_shape(instruction, &n, &k) ? HT_MAX(n / 2, WGMMA_A_REGISTERS) : HT_RZ;
    unsigned widest = instruction->opcode.widest_operand ? instruction->opcode.widest_operand : 4;
    return id ? HT_MIN(id & -id, widest) : widest;
}

static ht_registers widened(const ht_instruction *instruction, const ht_registers *named) {
    ht_registers all = {0};
    HT_EACH_REGISTER (id, named)
        if (id < HT_RZ)
            add_range(&all, id, most_width(instruction, id));
    return all;
}

static ht_registers may_read(const ht_instruction *instruction) {
    ht_registers read = widened(instruction, &instruction->reads);
    if (!ht_is(instruction, HT_FILLS_REGISTERS))
        ht_registers_merge(&read, &instruction->writes);
    if (ht_is(instruction, HT_CALLS_OUT))
        add_range(&read, HT_R, HT_RZ);
    return read;
}

static ht_registers may_write(const ht_instruction *instruction) {
    ht_registers written = instruction->writes, first = {0};
    if (!ht_is(instruction, HT_FILLS_REGISTERS)) {
        ht_registers_add(&first, ht_registers_next(&written, HT_R));
        first = widened(instruction, &first);
        ht_registers_merge(&written, &first);
    }
    return written;
}

static ht_registers surely_writes(const ht_instruction *instruction) {
    bool is_sure = instruction->guard.id == HT_NO_REGISTER && !instruction->never;
    return is_sure && ht_is(instruction, HT_FILLS_REGISTERS) ? instruction->writes
                                                             : (ht_registers){0};
}

static bool merge_changes(ht_registers *set, const ht_registers *more) {
    ht_registers was = *set;
    ht_registers_merge(set, more);
    return memcmp(&was, set, sizeof was) != 0;
}

typedef struct spread {
    const ht_registers *adds, *removes; // by instruction; the second may be NULL
    bool backwards;
} spread;

// Forwards, what reaches each instruction; backwards, that with its own effect applied.
static ht_registers *flow(const ht_program *program, spread how, ht_arena *arena) {
    ht_registers *in = HT_NEW(arena, ht_registers, program->count);
    ht_registers *out = HT_NEW(arena, ht_registers, program->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t step = 0; step < program->count; step++) {
            uint32_t i = how.backwards ? program->count - 1 - step : step;
            const ht_node *node = &program->nodes[i];
            HT_EACH (other, how.backwards ? node->successors : node->predecessors)
                ht_registers_merge(&in[i], &out[other]);
            ht_registers result = in[i];
            if (how.removes)
                ht_registers_remove(&result, &how.removes[i]);
            ht_registers_merge(&result, &how.adds[i]);
            changed |= merge_changes(&out[i], &result);
        }
    }
    return how.backwards ? out : in;
}

static ht_registers beyond(uint32_t allocated) {
    ht_registers set = {0};
    bool is_known = allocated >= RESERVED && allocated <= HT_RZ + 1;
    add_range(&set, is_known ? HT_MIN(allocated, HT_RZ) - RESERVED : 0, HT_RZ);
    return set;
}

static bool any_edge(const void *context, uint32_t from, uint32_t to) {
    (void)context, (void)from, (void)to;
    return true;
}

// A request for more registers may fail, and is then tried again.
static void doubt_requests(const ht_program *program, ht_registers *unallocated, ht_arena *arena) {
    ht_indexes requests = {0};
    for (uint32_t i = 0; i < program->count; i++)
        if (ht_is(&program->code[i], HT_REQUESTS_REGISTERS))
            ht_indexes_add(&requests, arena, i);
    const uint32_t *after =
        ht_program_search(program, requests, (ht_search){false, any_edge, NULL}, arena);
    const uint32_t *before =
        ht_program_search(program, requests, (ht_search){true, any_edge, NULL}, arena);
    ht_registers doubtful = beyond(LEAST_ALLOCATION);
    for (uint32_t i = 0; i < program->count; i++)
        if (after[i] && before[i] && after[i] + before[i] <= RETRY_INSTRUCTIONS)
            ht_registers_merge(&unallocated[i], &doubtful);
}

static ht_registers *find_unallocated(const ht_program *program, uint32_t allocated,
                                      ht_registers *given_back, ht_arena *arena) {
    ht_registers *adds = HT_NEW(arena, ht_registers, program->count);
    ht_registers *removes = HT_NEW(arena, ht_registers, program->count);
    adds[0] = beyond(allocated);
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *instruction = &program->code[i];
        if (!ht_is(instruction, HT_SETS_REGISTERS) || !instruction->operand_count)
            continue;
        adds[i] = beyond(ht_operand_number(instruction, instruction->operand_count - 1));
        if (ht_has_modifier(instruction, "DEALLOC"))
            given_back[i] = adds[i];
        if (instruction->guard.id == HT_NO_REGISTER && !instruction->never)
            removes[i] = beyond(0);
    }
    ht_registers *unallocated = flow(program, (spread){adds, .removes = removes}, arena);
    unallocated[0] = beyond(0);
    doubt_requests(program, unallocated, arena);
    return unallocated;
}

// The compiler leaves out a scoreboard that its own code does not need, and WGMMAs have none.
static ht_registers unreported(const ht_instruction *instruction, const ht_registers *touched) {
    if (ht_is(instruction, HT_ARITHMETIC) || instruction->never ||
        ht_sass_scoreboard_bit(instruction->word, HT_WRITE_SCOREBOARD))
        return (ht_registers){0};
    if (!ht_sass_scoreboard_bit(instruction->word, HT_READ_SCOREBOARD) ||
        ht_is(instruction, HT_WGMMA))
        return *touched;
    return may_write(instruction);
}

ht_registers ht_registers_outside(const ht_registers *a, const ht_registers *b) {
    ht_registers rest = {0};
    add_range(&rest, FIRST_LENT, HT_RZ);
    ht_registers_remove(&rest, a);
    ht_registers_remove(&rest, b);
    return rest;
}

ht_register_use ht_register_use_find(const ht_program *program, uint32_t allocated,
                                     ht_arena *arena) {
    uint32_t count = program->count;
    ht_arena scratch = {0};
    ht_registers *reads = HT_NEW(&scratch, ht_registers, count);
    ht_registers *writes = HT_NEW(&scratch, ht_registers, count);
    ht_registers *silent = HT_NEW(&scratch, ht_registers, count);
    ht_registers *claims = HT_NEW(&scratch, ht_registers, count);
    ht_register_use use = {.touched = HT_NEW(arena, ht_registers, count),
                           .barred = find_unallocated(program, allocated, claims, arena),
                           .idle = HT_NEW(arena, ht_registers, count)};
    for (uint32_t i = 0; i < count; i++) {
        reads[i] = may_read(&program->code[i]);
        writes[i] = surely_writes(&program->code[i]);
        use.touched[i] = may_write(&program->code[i]);
        ht_registers_merge(&use.touched[i], &reads[i]);
        silent[i] = unreported(&program->code[i], &use.touched[i]);
        ht_registers_merge(&claims[i], &use.touched[i]);
    }
    use.live = flow(program, (spread){reads, writes, .backwards = true}, arena);
    const ht_registers *unfinished = flow(program, (spread){.adds = silent}, &scratch);
    const ht_registers *past = flow(program, (spread){.adds = use.touched}, &scratch);
    ht_registers *future = flow(program, (spread){claims, .backwards = true}, &scratch);
    for (uint32_t i = 0; i < count; i++)
        ht_registers_merge(&use.barred[i], &unfinished[i]);
    for (uint32_t i = 0; i < count; i++) {
        HT_EACH (next, program->nodes[i].successors)
            ht_registers_merge(&future[i], &use.barred[next]);
        ht_registers_merge(&future[i], &past[i]);
        use.idle[i] = ht_registers_outside(&use.barred[i], &future[i]);
    }
    ht_arena_free(&scratch);
    return use;
}
