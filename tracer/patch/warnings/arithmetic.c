#include "patch/warnings/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SOURCES = 5,
    MAPA_BYTES = 0x654, // `mapa` is a permutation that puts a rank in the address's top byte
};

// An instruction's sources, and what is known of all of them together.
typedef struct sources {
    uint32_t of[MOST_SOURCES];
    ht_value all;
} sources;

static ht_value known(uint32_t bits) {
    return (ht_value){bits, .is_known = true};
}

static void mix_in(ht_value *all, ht_value one) {
    all->is_known &= one.is_known;
    all->is_of_thread |= one.is_of_thread;
    all->is_in_peer |= one.is_in_peer;
}

static bool is_named(const char *operand, const char *name) {
    return strncmp(operand + (*operand == 'U'), name, strlen(name)) == 0;
}

static bool is_predicate(const char *operand) {
    return is_named(operand + (*operand == '!'), "P");
}

static ht_value special_value(const ht_thread_state *state, const char *name) {
    if (strcmp(name, "SR_TID.X") == 0 || strcmp(name, "SR_LANEID") == 0)
        return (ht_value){name[3] == 'T' ? state->thread : 0, true, .is_of_thread = true};
    return (ht_value){.is_known = is_named(name, "SR_TID.") || strcmp(name, "SRZ") == 0 ||
                                  strcmp(name, "SR_CgaCtaId") == 0};
}

static ht_value operand_value(const ht_thread_state *state, const char *operand) {
    char *end, sign = *operand;
    operand += sign == '-' || sign == '~' || sign == '!';
    ht_value value = known((uint32_t)strtoull(operand, &end, 0));
    unsigned id = ht_register_at(operand);
    if (id != HT_NO_REGISTER)
        value = state->registers[id];
    else if (is_named(operand, "RZ") || is_named(operand, "PT"))
        value = known(is_named(operand, "PT"));
    else if (*end)
        value = special_value(state, operand);
    value.bits = sign == '-'   ? 0U - value.bits
                 : sign == '~' ? ~value.bits
                 : sign == '!' ? !value.bits
                               : value.bits;
    return value;
}

// They follow the destinations: a register among predicates, or two predicates.
static sources read_sources(const ht_thread_state *state, const ht_instruction *instruction,
                            bool gives_predicate) {
    const char *const *operand = instruction->operands, *const *end =
                                                            operand + instruction->operand_count;
    for (bool has_register = false; !gives_predicate && operand < end; operand++) {
        if (has_register && !is_predicate(*operand))
            break;
        has_register |= !is_predicate(*operand);
    }
    sources read = {.all.is_known = true};
    operand += gives_predicate ? HT_MIN(2, instruction->operand_count) : 0;
    for (uint32_t i = 0; i < MOST_SOURCES && operand + i < end; i++) {
        ht_value value = operand_value(state, operand[i]);
        read.of[i] = value.bits;
        mix_in(&read.all, value);
    }
    return read;
}

static uint32_t by_table(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static uint32_t shifted(const ht_instruction *instruction, const uint32_t *of) {
    bool is_wide = ht_has_modifier(instruction, "U64") || ht_has_modifier(instruction, "S64");
    bool is_signed = ht_has_modifier(instruction, "S32") || ht_has_modifier(instruction, "S64");
    uint64_t pair = (uint64_t)of[2] << 32 | of[0];
    unsigned by = ht_has_modifier(instruction, "W") ? of[1] % (is_wide ? 64 : 32)
                                                    : HT_MIN(of[1], is_wide ? 63U : 32U);
    pair = ht_has_modifier(instruction, "L") ? pair << by
           : is_signed                       ? (uint64_t)((int64_t)pair >> by)
                                             : pair >> by;
    return (uint32_t)(ht_has_modifier(instruction, "HI") ? pair >> 32 : pair);
}

static uint32_t shifted_sum(const ht_instruction *instruction, const uint32_t *of) {
    if (!ht_has_modifier(instruction, "HI"))
        return (of[0] << of[2] % 32) + of[1];
    bool extends = ht_has_modifier(instruction, "SX32");
    uint64_t pair = extends ? (uint64_t)(int64_t)(int32_t)of[0] : (uint64_t)of[2] << 32 | of[0];
    return (uint32_t)(pair << of[extends ? 2 : 3] % 32 >> 32) + of[1];
}

static uint32_t permuted(const uint32_t *of) {
    uint64_t bytes = (uint64_t)of[2] << 32 | of[0];
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t choice = of[1] >> 4 * i, byte = bytes >> 8 * (choice & 7) & 0xff;
        result |= (choice & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint32_t compared(const ht_instruction *instruction, const uint32_t *of) {
    // Each holds for the orders whose bits it has: less, equal, greater.
    static const char *const TESTS[] = {"F", "LT", "EQ", "LE", "GT", "NE", "GE"};
    uint32_t bias = ht_has_modifier(instruction, "U32") ? 0 : 1U << 31;
    unsigned order = of[0] == of[1] ? 2 : of[0] + bias < of[1] + bias ? 1 : 4, test = 0;
    while (test < HT_COUNT(TESTS) && !ht_has_modifier(instruction, TESTS[test]))
        test++;
    bool holds = test & order;
    return ht_has_modifier(instruction, "AND")  ? holds && of[2]
           : ht_has_modifier(instruction, "OR") ? holds || of[2]
                                                : holds != of[2];
}

// Of a wide result, the low word.
static ht_value result_of(const ht_instruction *instruction, sources read) {
    const uint32_t *of = read.of;
    ht_value result = read.all;
    switch (instruction->opcode.formula) {
    case HT_FORMULA_COPY: result.bits = of[0]; break;
    case HT_FORMULA_SUM: result.bits = of[0] + of[1] + of[2]; break;
    case HT_FORMULA_PRODUCT_SUM: result.bits = of[0] * of[1] + of[2]; break;
    case HT_FORMULA_SHIFTED_SUM: result.bits = shifted_sum(instruction, of); break;
    case HT_FORMULA_SHIFT: result.bits = shifted(instruction, of); break;
    case HT_FORMULA_LOGIC: result.bits = by_table(of[0], of[1], of[2], of[3]); break;
    case HT_FORMULA_SELECT: result.bits = of[2] ? of[0] : of[1]; break;
    case HT_FORMULA_COMPARE: result.bits = compared(instruction, of); break;
    case HT_FORMULA_PREDICATE_LOGIC: result.bits = by_table(of[0], of[1], of[2], of[3]) & 1; break;
    case HT_FORMULA_FROM_LANE:
        result.bits = of[0];
        result.is_known &= of[1] == 0;
        break;
    case HT_FORMULA_PERMUTE:
        result.bits = permuted(of);
        result.is_in_peer |= of[1] == MAPA_BYTES;
        break;
    default: return (ht_value){0};
    }
    // A carry comes in.
    result.is_known &= !ht_has_modifier(instruction, "X") && !ht_has_modifier(instruction, "EX");
    return result;
}

ht_value ht_thread_guard(const ht_thread_state *state, const ht_instruction *instruction) {
    if (instruction->guard.id == HT_NO_REGISTER)
        return known(!instruction->never);
    ht_value value = state->registers[instruction->guard.id];
    value.bits ^= instruction->guard.negated;
    return value;
}

ht_value ht_thread_address(const ht_thread_state *state, ht_address address) {
    ht_value sum = known((uint32_t)address.offset);
    ht_registers parts = ht_address_registers(&address);
    HT_EACH_REGISTER (id, &parts) {
        sum.bits += state->registers[id].bits;
        mix_in(&sum, state->registers[id]);
    }
    return sum;
}

void ht_thread_run(ht_thread_state *state, const ht_instruction *instruction) {
    ht_value guard = ht_thread_guard(state, instruction), result = {0};
    if (guard.is_known && !guard.bits)
        return;
    ht_formula formula = instruction->opcode.formula;
    bool gives_predicate = formula == HT_FORMULA_COMPARE || formula == HT_FORMULA_PREDICATE_LOGIC;
    if (formula)
        result = result_of(instruction, read_sources(state, instruction, gives_predicate));
    result.is_of_thread |= guard.is_known && guard.is_of_thread;
    HT_EACH_REGISTER (id, &instruction->writes)
        state->registers[id] = (ht_value){0};
    unsigned first = ht_registers_next(&instruction->writes, 0);
    if (first < HT_P)
        state->registers[first] = result;
    unsigned predicate = ht_operand_predicate(instruction, 0).id;
    result.bits = result.bits != 0;
    if (predicate != HT_NO_REGISTER && (gives_predicate || formula == HT_FORMULA_LOGIC))
        state->registers[predicate] = result;
}
