#include "patch/sass/instruction.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREDICATES = 7,
};

unsigned ht_predicate_bits(ht_predicate predicate) {
    if (predicate.id == HT_NO_REGISTER)
        return HT_TRUE;
    return (predicate.id - HT_P) % 8U + (predicate.negated ? HT_NEGATED : 0);
}

ht_registers ht_address_registers(const ht_address *address) {
    ht_registers set = {0};
    ht_registers_add(&set, address->base);
    ht_registers_add(&set, address->uniform);
    return set;
}

bool ht_has_modifier(const ht_instruction *instruction, const char *modifier) {
    size_t length = strlen(modifier);
    for (const char *dot = strchr(instruction->mnemonic, '.'); dot; dot = strchr(dot + 1, '.'))
        if (strncmp(dot + 1, modifier, length) == 0 && (!dot[length + 1] || dot[length + 1] == '.'))
            return true;
    return false;
}

bool ht_wgmma_shape(const ht_instruction *instruction, unsigned *n, unsigned *k) {
    const char *shape = strstr(instruction->mnemonic, ".64x");
    if (!shape)
        return false;
    char *end;
    *n = (unsigned)strtoul(shape + strlen(".64x"), &end, 10);
    *k = *end == 'x' ? (unsigned)strtoul(end + 1, NULL, 10) : 0;
    return *n && *n <= 256 && *k && *k <= 256;
}

unsigned ht_register_at(const char *text) {
    bool uniform = *text == 'U';
    char file = text[uniform];
    if ((file != 'R' && file != 'P') || !isdigit((unsigned char)text[uniform + 1]))
        return HT_NO_REGISTER;
    unsigned long number = strtoul(text + uniform + 1, NULL, 10);
    if (file == 'P')
        return number < PREDICATES ? (uniform ? HT_UP : HT_P) + (unsigned)number : HT_NO_REGISTER;
    return number < (uniform ? HT_URZ : HT_RZ) ? (uniform ? HT_UR : HT_R) + (unsigned)number
                                               : HT_NO_REGISTER;
}

static ht_predicate parse_predicate(const char *text) {
    unsigned id = ht_register_at(text + (*text == '!'));
    return (ht_predicate){id >= HT_P ? (uint16_t)id : HT_NO_REGISTER, *text == '!'};
}

static bool is_predicate_operand(const char *operand) {
    return parse_predicate(operand).id != HT_NO_REGISTER || strcmp(operand, "PT") == 0 ||
           strcmp(operand, "UPT") == 0;
}

uint32_t ht_operand_number(const ht_instruction *instruction, uint32_t index) {
    const char *operand = index < instruction->operand_count ? instruction->operands[index] : "";
    bool is_number = isdigit((unsigned char)operand[*operand == '-']);
    return is_number ? (uint32_t)strtoll(operand, NULL, 0) : HT_NO_ARGUMENT;
}

bool ht_wgmma_commits(const ht_instruction *wgmma) {
    return wgmma->operand_count && strcmp(wgmma->operands[wgmma->operand_count - 1], "gsb0") == 0;
}

bool ht_is_empty_commit(const ht_instruction *wgmma) {
    uint32_t count = wgmma->operand_count;
    return !count || strcmp(wgmma->operands[0], "RZ") == 0 ||
           (count > 2 && strcmp(wgmma->mnemonic, "HGMMA.64x8x16.F16") == 0 &&
            ht_wgmma_commits(wgmma) && strcmp(wgmma->operands[count - 2], "!UPT") == 0);
}

ht_address ht_store_source(const ht_instruction *store) {
    unsigned id = ht_operand_register(store, ht_is(store, HT_USES_TENSOR_MAP) ? 0 : 1);
    return (ht_address){HT_NO_REGISTER, id < HT_UR ? HT_NO_REGISTER : (uint16_t)id, 0};
}

ht_predicate ht_operand_predicate(const ht_instruction *instruction, uint32_t index) {
    return parse_predicate(index < instruction->operand_count ? instruction->operands[index] : "");
}

unsigned ht_operand_register(const ht_instruction *instruction, uint32_t index) {
    const char *operand = index < instruction->operand_count ? instruction->operands[index] : "";
    return ht_register_at(operand + (*operand == '['));
}

bool ht_operand_is_zero(const ht_instruction *instruction, uint32_t index) {
    const char *operand = index < instruction->operand_count ? instruction->operands[index] : "";
    return strcmp(operand + (*operand == 'U'), "RZ") == 0;
}

bool ht_is_copy(const ht_instruction *instruction) {
    if (!ht_is(instruction, HT_COPIES))
        return false;
    return instruction->operand_count == 4
               ? ht_operand_is_zero(instruction, 1)
               : instruction->operand_count == 2 && !strchr(instruction->mnemonic, '.');
}

bool ht_is_sum(const ht_instruction *instruction) {
    return ht_is(instruction, HT_ADDS) && !strchr(instruction->mnemonic, '.');
}

static void add_registers(ht_registers *set, const char *operand, unsigned width) {
    bool all_uniform = strcmp(operand, "UPR") == 0;
    if (all_uniform || strcmp(operand, "PR") == 0)
        for (unsigned i = 0; i < PREDICATES; i++)
            ht_registers_add(set, (all_uniform ? HT_UP : HT_P) + i);
    // A backquote starts a label and a parenthesis a relocation: names, not registers.
    for (const char *at = operand; *at && *at != '`' && *at != '('; at++) {
        bool starts_word = at == operand || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        unsigned id = starts_word ? ht_register_at(at) : HT_NO_REGISTER;
        unsigned end = id < HT_UR ? HT_UR : id < HT_P ? HT_P : id + 1;
        for (unsigned i = id; i < HT_MIN(id + width, end); i++)
            ht_registers_add(set, i);
    }
}

static unsigned destination_width(const ht_instruction *instruction) {
    unsigned n, k;
    if (ht_is(instruction, HT_WGMMA) && ht_wgmma_shape(instruction, &n, &k))
        return n / 2;
    if (instruction->opcode.destination_width)
        return instruction->opcode.destination_width;
    bool by_count = ht_is(instruction, HT_MATRIX_LOAD);
    if (ht_has_modifier(instruction, by_count ? "4" : "128"))
        return 4;
    bool pair = ht_has_modifier(instruction, by_count ? "2" : "64") ||
                ht_has_modifier(instruction, "WIDE") ||
                (ht_is(instruction, HT_GLOBAL_ATOMIC) && strstr(instruction->mnemonic, "64"));
    return pair ? 2 : 1;
}

// Destinations come first: a register and the predicates after it, or predicates and a register.
static uint32_t destination_count(const ht_instruction *instruction) {
    const char *const *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    if (!count || strchr(operands[0], '[') || ht_is(instruction, HT_NO_DESTINATION))
        return 0;
    if (is_predicate_operand(operands[0]) && count > 1 && ht_is(instruction, HT_PREDICATE_FIRST))
        return 2;
    uint32_t limit = is_predicate_operand(operands[0]) ? 2 : 3;
    if (ht_is(instruction, HT_VOTES))
        limit = count - 1;
    uint32_t found = 1;
    while (found < HT_MIN(limit, count) && is_predicate_operand(operands[found]))
        found++;
    return found;
}

ht_address ht_address_parse(const char *text) {
    ht_address address = HT_NO_ADDRESS;
    for (const char *term = text; term && *term != ']'; term = strpbrk(term + 1, "+]")) {
        unsigned id = ht_register_at(term + 1);
        if (id < HT_UR)
            address.base = (uint16_t)id;
        else if (id < HT_P)
            address.uniform = (uint16_t)id;
        else
            address.offset += (int32_t)strtol(term + 1, NULL, 0);
    }
    return address;
}

static ht_constant parse_constant(const char *operands) {
    const char *start = strstr(operands, "c[");
    while (start && isalpha((unsigned char)start[-1])) // as in desc[UR4]
        start = strstr(start + 1, "c[");
    if (!start)
        return (ht_constant){.bank = HT_NO_BANK};
    char *end;
    unsigned long bank = strtoul(start + strlen("c["), &end, 16);
    if (*end != ']' || !(end = strchr(end, '[')))
        return (ht_constant){.bank = HT_NAMED_BANK};
    ht_address place = ht_address_parse(end);
    return (ht_constant){(uint8_t)bank,
                         place.base != HT_NO_REGISTER || place.uniform != HT_NO_REGISTER,
                         (uint32_t)place.offset};
}

static void parse_operands(const char *at, ht_arena *arena, ht_instruction *instruction) {
    for (at += strspn(at, " "); *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        *HT_PUSH(arena, instruction->operands, instruction->operand_count) =
            ht_must(ht_arena_strndup(arena, at, length));
        at += length;
    }
    uint32_t destinations = destination_count(instruction);
    const char *address = NULL;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const char *operand = instruction->operands[i];
        if (i < destinations)
            add_registers(&instruction->writes, operand, destination_width(instruction));
        else
            add_registers(&instruction->reads, operand, 1);
        if (!address)
            address = strrchr(operand, '[');
    }
    instruction->address = ht_address_parse(address);
}

void ht_instruction_parse(const char *text, ht_arena *arena, ht_instruction *instruction) {
    instruction->text = text;
    instruction->guard = HT_ALWAYS;
    if (*text == '@') {
        instruction->guard = parse_predicate(text + 1);
        instruction->never = instruction->guard.negated && instruction->guard.id == HT_NO_REGISTER;
        ht_registers_add(&instruction->reads, instruction->guard.id);
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    size_t length = strcspn(text, " ");
    instruction->mnemonic = ht_must(ht_arena_strndup(arena, text, length));
    instruction->opcode = ht_opcode_of(instruction->mnemonic);
    instruction->constant = parse_constant(text + length);
    parse_operands(text + length, arena, instruction);
}
