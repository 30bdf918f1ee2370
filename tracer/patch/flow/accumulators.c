// One element stands for a whole accumulator: the first. The last is followed too, since an
// instruction that both reach is a reduction, and so a read-out.
#include "patch/flow/accumulators.h"

#include <string.h>

enum {
    STACK_POINTER = HT_R + 1,
    FIRST_SLOT = HT_REGISTER_COUNT, // a location is a register, or a word of the stack from here
    NO_LOCATION = -1,
    MOST_ACCUMULATORS = 32,
    MOST_VALUES = 1 << 14,
};

// What an instruction leaves in a location.
typedef struct value {
    uint32_t at;
    int32_t location;
    uint32_t web;       // a value of the same accumulator, or itself
    ht_indexes feeds;   // values
    ht_indexes readers; // instructions
} value;

typedef struct follower {
    const ht_program *program;
    ht_arena *arena;
    const bool *is_reduction; // or NULL
    value *values;
    uint32_t count;
    ht_indexes *made_by; // by instruction
    uint32_t *visitor, *queue;
} follower;

static uint32_t width_of(const ht_instruction *instruction) {
    unsigned n, k;
    if (ht_is(instruction, HT_WARP_MMA)) // halves come in pairs, and 8 rows are half of 16
        return ht_has_modifier(instruction, "F16") || strstr(instruction->mnemonic, ".88") ? 2 : 4;
    if (!ht_is(instruction, HT_WGMMA))
        return ht_has_modifier(instruction, "128") ? 4 : ht_has_modifier(instruction, "64") ? 2 : 1;
    if (!ht_wgmma_shape(instruction, &n, &k))
        return 0;
    const char *type = strchr(strstr(instruction->mnemonic, ".64x") + 1, '.');
    return type && strncmp(type, ".F16", strlen(".F16")) == 0 ? n / 4 : n / 2;
}

static int32_t register_of(const ht_instruction *instruction, uint32_t operand) {
    unsigned id = ht_operand_register(instruction, operand);
    return id < HT_UR ? (int32_t)id : NO_LOCATION;
}

// The register operand, or the stack slot if it is in brackets.
static int32_t location_of(const ht_instruction *instruction, uint32_t operand) {
    if (operand >= instruction->operand_count || *instruction->operands[operand] != '[')
        return register_of(instruction, operand);
    const ht_address *address = &instruction->address;
    bool is_slot = address->base == STACK_POINTER && address->offset >= 0;
    return is_slot ? FIRST_SLOT + address->offset / (int32_t)sizeof(uint32_t) : NO_LOCATION;
}

static bool covers(int32_t first, uint32_t width, int32_t location) {
    return first != NO_LOCATION && location >= first && location - first < (int64_t)width;
}

// "HGMMA R24, R4, gdesc[UR8], R24, !UPT": what it adds to follows the descriptors, or B.
static int32_t addend_of(const ht_instruction *wgmma) {
    uint32_t at = wgmma->operand_count > 1 && *wgmma->operands[1] == 'R' ? 3 : 2;
    for (uint32_t i = at; i < wgmma->operand_count; i++)
        if (strcmp(wgmma->operands[i], "!UPT") == 0)
            return NO_LOCATION;
    return register_of(wgmma, at);
}

static bool moves_ranges(const ht_instruction *instruction) {
    return ht_is(instruction, HT_MULTIPLIES | HT_LOCAL_ACCESS);
}

static bool overwrites(const ht_instruction *instruction, int32_t location) {
    if (instruction->guard.id != HT_NO_REGISTER)
        return false;
    if (moves_ranges(instruction))
        return covers(location_of(instruction, 0), width_of(instruction), location);
    return ht_registers_have(&instruction->writes, (unsigned)location);
}

static uint32_t value_of(follower *follow, uint32_t at, int32_t location) {
    HT_EACH (made, follow->made_by[at])
        if (follow->values[made].location == location)
            return made;
    uint32_t index = follow->count;
    follow->values[follow->count++] = (value){at, location, .web = index};
    ht_indexes_add(&follow->made_by[at], follow->arena, index);
    return index;
}

static void note_use(follower *follow, uint32_t index, uint32_t at) {
    const ht_instruction *user = &follow->program->code[at];
    int32_t location = follow->values[index].location, result = NO_LOCATION;
    if (moves_ranges(user)) {
        int32_t source = ht_is(user, HT_MULTIPLIES) ? addend_of(user) : location_of(user, 1);
        if (!covers(source, width_of(user), location))
            return;
        if (location_of(user, 0) != NO_LOCATION)
            result = location_of(user, 0) + location - source;
    } else if (!ht_registers_have(&user->reads, (unsigned)location)) {
        return;
    } else if ((ht_is(user, HT_KEEPS_SUMS) || ht_is_copy(user)) &&
               !(follow->is_reduction && follow->is_reduction[at])) {
        result = register_of(user, 0);
    }
    if (result != NO_LOCATION && follow->count < MOST_VALUES) {
        uint32_t made = value_of(follow, at, result);
        ht_indexes_add(&follow->values[index].feeds, follow->arena, made);
    } else if (!ht_is(user, HT_MULTIPLIES)) {
        ht_indexes_add(&follow->values[index].readers, follow->arena, at);
    }
}

static void find_uses(follower *follow, uint32_t index) {
    const ht_program *program = follow->program;
    int32_t location = follow->values[index].location;
    uint32_t count = 0;
    follow->queue[count++] = follow->values[index].at;
    for (uint32_t i = 0; i < count; i++)
        HT_EACH (next, program->nodes[follow->queue[i]].successors) {
            if (follow->visitor[next] == index + 1)
                continue;
            follow->visitor[next] = index + 1;
            if (!program->code[next].never)
                note_use(follow, index, next);
            if (program->code[next].never || !overwrites(&program->code[next], location))
                follow->queue[count++] = next;
        }
}

static follower follow_element(const ht_program *program, bool last, const bool *is_reduction,
                               ht_arena *arena) {
    follower follow = {program,
                       arena,
                       is_reduction,
                       .values = HT_NEW(arena, value, MOST_VALUES),
                       .made_by = HT_NEW(arena, ht_indexes, program->count),
                       .visitor = HT_NEW(arena, uint32_t, program->count),
                       .queue = HT_NEW(arena, uint32_t, program->count + 1)};
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *wgmma = &program->code[i];
        if (program->nodes[i].reachable && !wgmma->never && ht_is(wgmma, HT_MULTIPLIES) &&
            width_of(wgmma) && register_of(wgmma, 0) != NO_LOCATION && follow.count < MOST_VALUES)
            value_of(&follow, i, register_of(wgmma, 0) + (last ? (int32_t)width_of(wgmma) - 1 : 0));
    }
    for (uint32_t i = 0; i < follow.count; i++)
        find_uses(&follow, i);
    return follow;
}

static uint32_t web_of(value *values, uint32_t index) {
    while (values[index].web != index)
        index = values[index].web = values[values[index].web].web;
    return index;
}

// What is left after taking away, again and again, the values that nothing feeds.
static bool *find_carried(const follower *follow) {
    uint32_t *feeders = HT_NEW(follow->arena, uint32_t, follow->count + 1), count = 0;
    uint32_t *unfed = HT_NEW(follow->arena, uint32_t, follow->count + 1);
    for (uint32_t i = 0; i < follow->count; i++)
        HT_EACH (fed, follow->values[i].feeds)
            feeders[fed]++;
    for (uint32_t i = 0; i < follow->count; i++)
        if (!feeders[i])
            unfed[count++] = i;
    for (uint32_t i = 0; i < count; i++)
        HT_EACH (fed, follow->values[unfed[i]].feeds)
            if (!--feeders[fed])
                unfed[count++] = fed;
    bool *is_carried = HT_NEW(follow->arena, bool, follow->count + 1);
    for (uint32_t i = 0; i < follow->count; i++)
        is_carried[i] = feeders[i] || count == follow->count;
    return is_carried;
}

// An mma.sync's sum is a few registers, and those that one block adds to are one accumulator.
static void join_fragments(follower *follow, const bool *is_carried) {
    uint32_t first = HT_NOWHERE;
    for (uint32_t at = 0; at < follow->program->count; at++) {
        first = at && !ht_starts_block(follow->program, at) ? first : HT_NOWHERE;
        HT_EACH (made, follow->made_by[at]) {
            if (!ht_is(&follow->program->code[at], HT_WARP_MMA) || !is_carried[made])
                continue;
            first = first == HT_NOWHERE ? made : first;
            follow->values[web_of(follow->values, made)].web = web_of(follow->values, first);
        }
    }
}

// By web: its accumulator's bit, or 0.
static uint32_t *number_accumulators(follower *follow) {
    for (uint32_t i = 0; i < follow->count; i++)
        HT_EACH (fed, follow->values[i].feeds)
            follow->values[web_of(follow->values, fed)].web = web_of(follow->values, i);
    const bool *is_carried = find_carried(follow);
    join_fragments(follow, is_carried);
    uint32_t *bits = HT_NEW(follow->arena, uint32_t, follow->count + 1), count = 0;
    for (uint32_t i = 0; i < follow->count; i++)
        if (is_carried[i] && !bits[web_of(follow->values, i)])
            bits[web_of(follow->values, i)] = 1U << count++ % MOST_ACCUMULATORS;
    return bits;
}

ht_accumulator_use *ht_accumulators_follow(const ht_program *program, ht_arena *arena) {
    ht_arena scratch = {0};
    follower last = follow_element(program, true, NULL, &scratch);
    bool *is_reduction = HT_NEW(&scratch, bool, program->count);
    for (uint32_t i = 0; i < last.count; i++)
        is_reduction[last.values[i].at] = !ht_is_copy(&program->code[last.values[i].at]);
    follower first = follow_element(program, false, is_reduction, &scratch);
    const uint32_t *bits = number_accumulators(&first);
    ht_accumulator_use *uses = HT_NEW(arena, ht_accumulator_use, program->count);
    for (uint32_t i = 0; i < first.count; i++) {
        const value *sum = &first.values[i];
        uint32_t bit = bits[web_of(first.values, i)];
        bool is_product = ht_is(&program->code[sum->at], HT_MULTIPLIES);
        uses[sum->at].adds_to |= is_product ? bit : 0;
        uses[sum->at].handles = !is_product;
        HT_EACH (fed, sum->feeds)
            uses[first.values[fed].at].continues = true;
        HT_EACH (reader, sum->readers)
            uses[reader].reads_out |= bit;
    }
    ht_arena_free(&scratch);
    return uses;
}
