#include "patch/flow/origins.h"

#include <stdlib.h>
#include <string.h>

// In constant bank 0.
enum {
    PARAMETERS_ADDRESS = 0x198, // holds the generic address of the first parameter
    BANK_ADDRESS = 0xc0,        // and this that of the bank
    FIRST_PARAMETER = 0x210,
    SIZE_OPERAND = 2,
};

typedef struct state {
    ht_origin of[HT_P];
} state;

static const ht_origin UNKNOWN = {.kind = HT_ORIGIN_UNKNOWN};

static ht_origin constant(uint32_t number) {
    return (ht_origin){number, .kind = HT_ORIGIN_CONSTANT};
}

static ht_origin bank_word(const char *operand) {
    char *end;
    uint32_t offset = (uint32_t)strtoul(operand, &end, 0);
    if (*end != ']')
        return UNKNOWN;
    if (offset == PARAMETERS_ADDRESS || offset == BANK_ADDRESS)
        return (ht_origin){offset == BANK_ADDRESS ? -FIRST_PARAMETER : 0,
                           .kind = HT_ORIGIN_ADDRESS};
    if (offset >= FIRST_PARAMETER)
        return (ht_origin){offset - FIRST_PARAMETER, .kind = HT_ORIGIN_PARAMETER};
    return UNKNOWN;
}

static ht_origin operand(const state *now, const ht_instruction *instruction, uint32_t index) {
    static const char BANK[] = "c[0x0][";
    const char *text = index < instruction->operand_count ? instruction->operands[index] : "";
    unsigned id = ht_operand_register(instruction, index);
    if (strncmp(text, BANK, strlen(BANK)) == 0)
        return bank_word(text + strlen(BANK));
    if (ht_operand_is_zero(instruction, index))
        return constant(0);
    if (ht_operand_number(instruction, index) != HT_NO_ARGUMENT)
        return constant(ht_operand_number(instruction, index));
    return id < HT_P ? now->of[id] : UNKNOWN;
}

static bool is_zero(ht_origin origin) {
    return origin.kind == HT_ORIGIN_CONSTANT && !origin.number;
}

static ht_origin loosened(ht_origin origin) {
    if (origin.kind != HT_ORIGIN_PARAMETER)
        return origin;
    return origin.number % sizeof(uint64_t) ? UNKNOWN
                                            : (ht_origin){origin.number, .kind = HT_ORIGIN_POINTER};
}

// A stride can look like a pointer, but tends to come after it.
static ht_origin sum(ht_origin a, ht_origin b) {
    if (is_zero(a) || is_zero(b))
        return is_zero(a) ? b : a;
    a = loosened(a);
    b = loosened(b);
    if (a.kind > b.kind || (a.kind == b.kind && a.number > b.number))
        return sum(b, a);
    if (a.kind == HT_ORIGIN_UNSET || a.kind == HT_ORIGIN_POINTER)
        return a;
    if (a.kind == HT_ORIGIN_CONSTANT && b.kind <= HT_ORIGIN_ADDRESS)
        return (ht_origin){a.number + b.number, b.kind, a.guarded || b.guarded};
    return a.kind == HT_ORIGIN_CONSTANT ? b : UNKNOWN;
}

static ht_origin product(ht_origin a, ht_origin b) {
    if (a.kind == HT_ORIGIN_CONSTANT && b.kind == HT_ORIGIN_CONSTANT)
        return (ht_origin){a.number * b.number, a.kind, a.guarded || b.guarded};
    if (a.kind == HT_ORIGIN_UNSET || (b.kind == HT_ORIGIN_CONSTANT && b.number == 1))
        return a;
    return b.kind == HT_ORIGIN_UNSET ? b : UNKNOWN;
}

static ht_origin meet(ht_origin a, ht_origin b) {
    if (a.kind == HT_ORIGIN_UNSET || b.kind == HT_ORIGIN_UNSET)
        return a.kind == HT_ORIGIN_UNSET ? b : a;
    if (a.kind != b.kind) {
        a = loosened(a);
        b = loosened(b);
    }
    a.guarded |= b.guarded;
    return a.kind == b.kind && a.number == b.number ? a : UNKNOWN;
}

static ht_origin result(const state *now, const ht_instruction *instruction) {
    ht_origin sources[3] = {constant(0), constant(0), constant(0)};
    uint32_t count = 0;
    for (uint32_t i = 1; i < instruction->operand_count && count < HT_COUNT(sources); i++)
        if (ht_operand_predicate(instruction, i).id == HT_NO_REGISTER &&
            !strstr(instruction->operands[i], "PT"))
            sources[count++] = operand(now, instruction, i);
    if (ht_has_modifier(instruction, "X") || ht_has_modifier(instruction, "HI"))
        return UNKNOWN;
    if (ht_is(instruction, HT_ADDS))
        return sum(sum(sources[0], sources[1]), sources[2]);
    if (ht_is(instruction, HT_MULTIPLIES_AND_ADDS))
        return sum(product(sources[0], sources[1]), sources[2]);
    if (ht_is(instruction, HT_SHIFTS_AND_ADDS))
        return sum(product(sources[0], constant(1U << sources[2].number % 32)), sources[1]);
    if (ht_is(instruction, HT_SELECTS))
        return meet(sources[0], sources[1]);
    if (ht_is(instruction, HT_COPIES | HT_READS_CONSTANT))
        return sources[ht_is(instruction, HT_PREDICATE_FIRST) && count ? count - 1 : 0];
    return UNKNOWN;
}

static void execute(state *now, const ht_instruction *instruction) {
    if (instruction->never)
        return;
    ht_origin value = result(now, instruction);
    value.guarded |= instruction->guard.id != HT_NO_REGISTER && value.kind == HT_ORIGIN_CONSTANT;
    HT_EACH_REGISTER (id, &instruction->writes) {
        if (id < HT_P)
            now->of[id] = value;
        bool is_pair = value.kind == HT_ORIGIN_PARAMETER && ht_has_modifier(instruction, "64");
        value.number += sizeof(uint32_t);
        value = is_pair ? value : UNKNOWN;
    }
}

// "desc[UR4][R2.64+0x10]", or a copy's "[UR8]".
static ht_origin global_address(const state *now, const ht_instruction *instruction) {
    if (ht_is(instruction, HT_IS_SITE))
        return operand(now, instruction, ht_is(instruction, HT_TMA_LOAD | HT_USES_TENSOR_MAP));
    ht_address address = instruction->address;
    if (instruction->opcode.work == HT_WORK_ASYNC_COPY && instruction->operand_count > 1 &&
        strchr(instruction->operands[1], '['))
        address = ht_address_parse(strrchr(instruction->operands[1], '['));
    return sum(address.base < HT_P ? now->of[address.base] : constant(0),
               address.uniform < HT_P ? now->of[address.uniform] : constant(0));
}

// Returns whether that changed it.
static bool merge(state *into, const state *from) {
    bool changed = false;
    for (unsigned id = 0; id < HT_P; id++) {
        ht_origin met = meet(into->of[id], from->of[id]);
        changed |= met.kind != into->of[id].kind || met.guarded != into->of[id].guarded;
        into->of[id] = met;
    }
    return changed;
}

ht_origins *ht_origins_find(const ht_program *program, ht_arena *arena) {
    ht_origins *found = HT_NEW(arena, ht_origins, program->count);
    ht_arena scratch = {0};
    state **before = HT_NEW(&scratch, state *, program->count); // of each block
    bool *is_stale = HT_NEW(&scratch, bool, program->count);
    before[0] = HT_NEW(&scratch, state, 1);
    is_stale[0] = true;
    for (uint32_t first = 0; first < program->count;) {
        if (!is_stale[first]) {
            first++;
            continue;
        }
        is_stale[first] = false;
        state now = *before[first];
        uint32_t at = first;
        for (;; at++) {
            const ht_instruction *instruction = &program->code[at];
            found[at] = (ht_origins){global_address(&now, instruction),
                                     operand(&now, instruction, SIZE_OPERAND)};
            execute(&now, instruction);
            if (at + 1 == program->count || ht_starts_block(program, at + 1))
                break;
        }
        HT_EACH (next, program->nodes[at].successors) {
            bool is_new = !before[next];
            if (is_new)
                before[next] = HT_NEW(&scratch, state, 1);
            is_stale[next] |= merge(before[next], &now) || is_new;
            first = is_stale[next] ? HT_MIN(first, next) : first;
        }
    }
    ht_arena_free(&scratch);
    return found;
}
