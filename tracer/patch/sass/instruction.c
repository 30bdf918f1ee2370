#include "patch/sass/instruction.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREDICATES = 7,
};

bool ht_registers_have(const ht_registers *set, unsigned id) {
    return id < HT_REGISTER_COUNT && (set->bits[id / 64] >> (id % 64) & 1);
}

bool ht_registers_have_any(const ht_registers *set, unsigned first, unsigned count) {
    return ht_registers_next(set, first) < first + count;
}

bool ht_registers_overlap(const ht_registers *a, const ht_registers *b) {
    for (size_t i = 0; i < HT_COUNT(a->bits); i++)
        if (a->bits[i] & b->bits[i])
            return true;
    return false;
}

void ht_registers_add(ht_registers *set, unsigned id) {
    if (id < HT_REGISTER_COUNT)
        set->bits[id / 64] |= UINT64_C(1) << (id % 64);
}

void ht_registers_merge(ht_registers *set, const ht_registers *more) {
    for (size_t i = 0; i < HT_COUNT(set->bits); i++)
        set->bits[i] |= more->bits[i];
}

void ht_registers_remove(ht_registers *set, const ht_registers *gone) {
    for (size_t i = 0; i < HT_COUNT(set->bits); i++)
        set->bits[i] &= ~gone->bits[i];
}

unsigned ht_registers_next(const ht_registers *set, unsigned id) {
    for (; id < HT_REGISTER_COUNT; id = (id / 64 + 1) * 64)
        if (set->bits[id / 64] >> (id % 64))
            return id + (unsigned)__builtin_ctzll(set->bits[id / 64] >> (id % 64));
    return HT_REGISTER_COUNT;
}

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

bool ht_is(const ht_instruction *instruction, const char *names) {
    const char *mnemonic = instruction->mnemonic;
    while (*names) {
        size_t length = strcspn(names, " ");
        if (*names == *mnemonic && strncmp(mnemonic, names, length) == 0 &&
            (!mnemonic[length] || mnemonic[length] == '.'))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

bool ht_has_modifier(const ht_instruction *instruction, const char *modifier) {
    size_t length = strlen(modifier);
    for (const char *dot = strchr(instruction->mnemonic, '.'); dot; dot = strchr(dot + 1, '.'))
        if (strncmp(dot + 1, modifier, length) == 0 && (!dot[length + 1] || dot[length + 1] == '.'))
            return true;
    return false;
}

bool ht_is_wgmma(const ht_instruction *instruction) {
    return ht_is(instruction, "HGMMA QGMMA IGMMA BGMMA");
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

bool ht_feeds_pipeline(const ht_instruction *instruction) {
    return ht_is_wgmma(instruction) || ht_is(instruction, "UTMALDG UBLKCP.S SYNCS.ARRIVE");
}

bool ht_is_arithmetic(const ht_instruction *instruction) {
    return ht_is(instruction,
                 "MOV IMAD IADD3 VIADD LEA LOP3 SHF SEL PRMT ISETP PLOP3 VIMNMX IABS P2R R2P CS2R "
                 "FADD FMUL FFMA FMNMX FSEL FSETP F2FP HADD2 HMUL2 HFMA2 R2UR NOP UMOV UIMAD "
                 "UIADD3 ULEA ULOP3 USHF USEL UPRMT UISETP UPLOP3 ULDC");
}

bool ht_is_uniform(const ht_instruction *instruction) {
    return instruction->mnemonic[0] == 'U';
}

bool ht_reads_late(const ht_instruction *instruction) {
    return ht_is(instruction, "ST STG STS STL STSM STAS LD LDG LDS LDL LDSM LDGSTS LDC RED REDG "
                              "REDAS ATOM ATOMG ATOMS SYNCS ARRIVES CCTL CCTLL SUST SURED SUATOM "
                              "BMOV");
}

bool ht_may_yield(const ht_instruction *instruction) {
    return ht_is(instruction, "BAR WARPSYNC BSYNC BREAK YIELD NANOSLEEP UCGABAR_WAIT ACQBULK "
                              "USETMAXREG EXIT BPT");
}

ht_target_form ht_target_form_of(const ht_instruction *instruction) {
    if (ht_is(instruction, "BRA BRX BRXU CALL.REL RET.REL WARPSYNC.COLLECTIVE"))
        return HT_TARGET_BRANCH;
    if (ht_is(instruction, "BSSY"))
        return HT_TARGET_RECONVERGE;
    return ht_is(instruction, "LEPC") ? HT_TARGET_LOAD_ADDRESS : HT_TARGET_NONE;
}

// The register that `text` starts with, or HT_NO_REGISTER. RZ, URZ, PT and UPT are not registers.
static unsigned register_at(const char *text) {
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
    unsigned id = register_at(text + (*text == '!'));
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

ht_predicate ht_operand_predicate(const ht_instruction *instruction, uint32_t index) {
    return parse_predicate(index < instruction->operand_count ? instruction->operands[index] : "");
}

unsigned ht_operand_register(const ht_instruction *instruction, uint32_t index) {
    const char *operand = index < instruction->operand_count ? instruction->operands[index] : "";
    return register_at(operand + (*operand == '['));
}

static void add_registers(ht_registers *set, const char *operand, unsigned width) {
    bool all_uniform = strcmp(operand, "UPR") == 0;
    if (all_uniform || strcmp(operand, "PR") == 0)
        for (unsigned i = 0; i < PREDICATES; i++)
            ht_registers_add(set, (all_uniform ? HT_UP : HT_P) + i);
    // A backquote starts a label and a parenthesis a relocation: names, not registers.
    for (const char *at = operand; *at && *at != '`' && *at != '('; at++) {
        bool starts_word = at == operand || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        unsigned id = starts_word ? register_at(at) : HT_NO_REGISTER;
        unsigned end = id < HT_UR ? HT_UR : id < HT_P ? HT_P : id + 1;
        for (unsigned i = id; i < HT_MIN(id + width, end); i++)
            ht_registers_add(set, i);
    }
}

static unsigned destination_width(const ht_instruction *instruction) {
    unsigned n, k;
    if (ht_is_wgmma(instruction) && ht_wgmma_shape(instruction, &n, &k))
        return n / 2;
    if (ht_has_modifier(instruction, "128") || ht_is(instruction, "HMMA IMMA BMMA TEX TLD TLD4") ||
        (ht_is(instruction, "LDSM") && ht_has_modifier(instruction, "4")))
        return 4;
    if (ht_is(instruction, "DMMA"))
        return 8;
    if (ht_is(instruction, "F2F F2I I2F FRND")) // the destination's type comes first
        return ht_is(instruction, "F2F.F64 F2I.U64 F2I.S64 I2F.F64 FRND.F64") ? 2 : 1;
    bool pair = ht_has_modifier(instruction, "64") || ht_has_modifier(instruction, "WIDE") ||
                ht_is(instruction, "DADD DMUL DFMA LEPC ULEPC SYNCS.ARRIVE") ||
                (ht_is(instruction, "LDSM") && ht_has_modifier(instruction, "2")) ||
                (ht_is(instruction, "ATOM ATOMG") && strstr(instruction->mnemonic, "64")) ||
                (ht_is(instruction, "CS2R") && !ht_has_modifier(instruction, "32"));
    return pair ? 2 : 1;
}

// Destinations come first: a register and the predicates after it, or predicates and a register.
static uint32_t destination_count(const ht_instruction *instruction) {
    const char *const *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    if (!count || strchr(operands[0], '[') ||
        ht_is(instruction, "BAR BRA BRX BRXU CALL RET EXIT WARPSYNC NANOSLEEP BSSY BSYNC BREAK"))
        return 0;
    if (is_predicate_operand(operands[0]) && count > 1 &&
        ht_is(instruction, "LOP3 ULOP3 SHFL ATOM ATOMG MATCH ELECT R2UR QSPC"))
        return 2;
    uint32_t limit = is_predicate_operand(operands[0]) ? 2 : 3;
    if (ht_is(instruction, "VOTE VOTEU"))
        limit = count - 1;
    uint32_t found = 1;
    while (found < HT_MIN(limit, count) && is_predicate_operand(operands[found]))
        found++;
    return found;
}

static ht_address parse_address(const char *text) {
    ht_address address = HT_NO_ADDRESS;
    for (const char *term = text; term && *term != ']'; term = strpbrk(term + 1, "+]")) {
        unsigned id = register_at(term + 1);
        if (id < HT_UR)
            address.base = (uint16_t)id;
        else if (id < HT_P)
            address.uniform = (uint16_t)id;
        else
            address.offset += (int32_t)strtol(term + 1, NULL, 0);
    }
    return address;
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
    instruction->address = parse_address(address);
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
    parse_operands(text + length, arena, instruction);
}
