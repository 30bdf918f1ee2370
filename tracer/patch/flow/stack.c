#include "patch/flow/stack.h"

#include <string.h>

static const ht_stack_value UNKNOWN = {HT_STACK_UNKNOWN, 0, 0, 0};

bool ht_uses_stack_pointer(const ht_instruction *instruction) {
    return ht_is(instruction, HT_CALL | HT_RETURN) ||
           ht_registers_have(&instruction->reads, HT_STACK_POINTER) ||
           ht_registers_have(&instruction->writes, HT_STACK_POINTER);
}

bool ht_stack_values_equal(const ht_stack_value *a, const ht_stack_value *b) {
    return a->state == b->state && a->before == b->before && a->mask == b->mask &&
           a->after == b->after;
}

static bool operand_is(const ht_instruction *instruction, uint32_t index, const char *text) {
    const char *operand = index < instruction->operand_count ? instruction->operands[index] : "";
    size_t length = strlen(text);
    return strncmp(operand, text, length) == 0 &&
           (!operand[length] || strcmp(operand + length, ".reuse") == 0);
}

static ht_stack_value after_write(const ht_instruction *instruction, ht_stack_value value) {
    if (instruction->guard.id != HT_NO_REGISTER || !operand_is(instruction, 0, "R1"))
        return UNKNOWN;
    if (ht_is_copy(instruction) &&
        operand_is(instruction, instruction->operand_count - 1, "c[0x0][0x28]"))
        return (ht_stack_value){HT_STACK_KNOWN, 0, UINT32_MAX, 0};
    uint32_t constant = ht_operand_number(instruction, 2);
    if (value.state != HT_STACK_KNOWN || !operand_is(instruction, 1, "R1") ||
        constant == HT_NO_ARGUMENT)
        return UNKNOWN;
    bool aligned = value.mask != UINT32_MAX;
    if (ht_is_sum(instruction) &&
        (instruction->operand_count == 3 || operand_is(instruction, 3, "RZ")))
        *(aligned ? &value.after : &value.before) += constant;
    else if (ht_is(instruction, HT_BIT_LOGIC) && operand_is(instruction, 4, "0xc0") && !aligned)
        value.mask = constant;
    else
        return UNKNOWN;
    return value;
}

static bool merge(ht_stack_value *into, ht_stack_value value) {
    if (into->state == HT_STACK_UNKNOWN || ht_stack_values_equal(into, &value))
        return false;
    *into = into->state == HT_STACK_UNREACHED ? value : UNKNOWN;
    return true;
}

const ht_stack_value *ht_stack_values(const ht_program *program, ht_arena *arena) {
    ht_stack_value *values = HT_NEW(arena, ht_stack_value, program->count);
    values[0] = UNKNOWN;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < program->count; i++) {
            const ht_instruction *instruction = &program->code[i];
            ht_stack_value value = values[i];
            if (value.state == HT_STACK_UNREACHED)
                continue;
            if (ht_registers_have(&instruction->writes, HT_STACK_POINTER))
                value = after_write(instruction, value);
            // A callee leaves R1 as it found it, so the value comes from the call, not the return.
            bool steps_over = ht_is(instruction, HT_CALL) || program->nodes[i].falls_through;
            if (steps_over && i + 1 < program->count)
                changed |= merge(&values[i + 1], value);
            HT_EACH (next, program->nodes[i].successors)
                changed |= !ht_is(instruction, HT_RETURN) && merge(&values[next], value);
        }
    }
    return values;
}
