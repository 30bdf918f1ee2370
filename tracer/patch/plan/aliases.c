#include "patch/plan/aliases.h"

#include <string.h>

// A constant plus an unknown: what an instruction left in a register, or what the block began with.
typedef struct term {
    uint32_t made_at;
    unsigned id; // HT_NO_REGISTER for a plain constant
    uint32_t offset;
} term;

// Adds an operand to a sum that can hold one register.
static bool add_operand(const ht_instruction *instruction, uint32_t index, term *sum) {
    uint32_t number = ht_operand_number(instruction, index);
    unsigned id = ht_operand_register(instruction, index);
    if (number != HT_NO_ARGUMENT)
        sum->offset += number;
    else if (id < HT_P && sum->id == HT_NO_REGISTER && !strchr(instruction->operands[index], '['))
        sum->id = id;
    else
        return ht_operand_is_zero(instruction, index);
    return true;
}

// Rewrites a term in terms of the instruction's sources, if it only copies or adds a constant.
static bool see_through(const ht_instruction *instruction, term *value) {
    bool copies = ht_is_copy(instruction);
    if (instruction->guard.id != HT_NO_REGISTER || instruction->never ||
        !(copies || ht_is_sum(instruction)))
        return false;
    term sum = {value->made_at, HT_NO_REGISTER, value->offset};
    for (uint32_t i = copies ? instruction->operand_count - 1 : 1; i < instruction->operand_count;
         i++)
        if (!add_operand(instruction, i, &sum))
            return false;
    *value = sum;
    return true;
}

static term resolve(const ht_program *program, const ht_point *point, unsigned id) {
    term value = {HT_NOWHERE, id, 0};
    // A site does not write its own address, so before it and after it are alike.
    for (uint32_t i = point->at; value.id != HT_NO_REGISTER && !ht_starts_lanes_block(program, i);)
        if (ht_registers_have(&program->code[--i].writes, value.id) &&
            !see_through(&program->code[i], &value)) {
            value.made_at = i;
            break;
        }
    return value;
}

static bool same_unknown(term a, term b) {
    return a.id == b.id && a.made_at == b.made_at;
}

bool ht_addresses_differ_by(const ht_program *program, const ht_probe *first,
                            const ht_probe *second, uint32_t *difference) {
    term a = resolve(program, &first->point, first->address.base);
    term b = resolve(program, &first->point, first->address.uniform);
    term c = resolve(program, &second->point, second->address.base);
    term d = resolve(program, &second->point, second->address.uniform);
    *difference = c.offset + d.offset + (uint32_t)second->address.offset -
                  (a.offset + b.offset + (uint32_t)first->address.offset);
    return (same_unknown(a, c) && same_unknown(b, d)) || (same_unknown(a, d) && same_unknown(b, c));
}
