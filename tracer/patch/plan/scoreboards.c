#include "patch/plan/scoreboards.h"

#include <string.h>

enum {
    LOOP_WEIGHT = 8,
    MAIN_LOOP_WEIGHT = 64,
    SLOW_WEIGHT = 32,
    WAIT_WEIGHT_DIVISOR = 4,
};

typedef struct question {
    const ht_program *program;
    unsigned (*sets)(const ht_instruction *);
    unsigned first, count; // registers
    uint32_t start;
} question;

static uint32_t pending_after(const void *context, uint32_t index, uint32_t before) {
    const question *ask = context;
    const ht_instruction *instruction = &ask->program->code[index];
    uint32_t after = before & ~(uint32_t)ht_sass_get(instruction->word, HT_WAIT_MASK);
    for (unsigned id = ask->first; id < ask->first + ask->count && index >= ask->start; id++)
        after |= ht_scoreboard_guarding(instruction, id);
    return after | (ask->sets ? ask->sets(instruction) : 0);
}

const uint32_t *ht_scoreboards_pending(const ht_program *program,
                                       unsigned (*sets)(const ht_instruction *), ht_arena *arena) {
    return ht_program_flow(program, pending_after, &(question){program, .sets = sets}, arena);
}

const uint32_t *ht_scoreboards_guarding(const ht_program *program, unsigned first, unsigned count,
                                        uint32_t start, ht_arena *arena) {
    return ht_program_flow(program, pending_after, &(question){program, NULL, first, count, start},
                           arena);
}

unsigned ht_scoreboard_guarding(const ht_instruction *instruction, unsigned id) {
    unsigned written = ht_sass_scoreboard_bit(instruction->word, HT_WRITE_SCOREBOARD);
    unsigned read = ht_sass_scoreboard_bit(instruction->word, HT_READ_SCOREBOARD);
    if (written && ht_registers_have(&instruction->writes, id))
        return written;
    if (!ht_registers_have(&instruction->reads, id) || id >= HT_P) // a guard is read at issue
        return 0;
    return read || !ht_is(instruction, HT_READS_LATE) ? read : written;
}

static unsigned sets_any(const ht_instruction *instruction) {
    return ht_sass_scoreboard_bit(instruction->word, HT_WRITE_SCOREBOARD) |
           ht_sass_scoreboard_bit(instruction->word, HT_READ_SCOREBOARD);
}

static unsigned sets_slow(const ht_instruction *instruction) {
    bool slow =
        ht_is(instruction, HT_GLOBAL_LOAD | HT_GLOBAL_ATOMIC | HT_MBARRIER_POLL | HT_UNIFORM);
    return slow ? sets_any(instruction) : 0;
}

// One that DEPBAR compares with a count must count nothing else.
static unsigned counted_scoreboards(const ht_program *program) {
    unsigned counted = 0;
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *instruction = &program->code[i];
        if (ht_is(instruction, HT_COMMITS_COPIES))
            counted |= sets_any(instruction);
        if (ht_is(instruction, HT_AWAITS_COUNT) && instruction->operand_count &&
            strncmp(instruction->operands[0], "SB", 2) == 0)
            counted |= 1U << (instruction->operands[0][2] & 7);
    }
    return counted;
}

static uint64_t *loop_weights(const ht_program *program, ht_arena *arena) {
    uint64_t *by_cycle = HT_NEW(arena, uint64_t, program->count + 1);
    for (uint32_t i = 0; i < program->count; i++) {
        uint64_t weight = ht_is(&program->code[i], HT_MULTIPLIES) ? MAIN_LOOP_WEIGHT : LOOP_WEIGHT;
        by_cycle[program->nodes[i].cycle] = HT_MAX(by_cycle[program->nodes[i].cycle], weight);
    }
    by_cycle[0] = 1;
    return by_cycle;
}

unsigned ht_scoreboard_choose(const ht_program *program, const ht_probes *probes, ht_arena *arena) {
    const uint32_t *any = ht_scoreboards_pending(program, sets_any, arena);
    const uint32_t *slow = ht_scoreboards_pending(program, sets_slow, arena);
    const uint64_t *weights = loop_weights(program, arena);
    unsigned counted = counted_scoreboards(program), best = HT_NO_SCOREBOARD;
    uint64_t best_cost = UINT64_MAX;
    for (unsigned scoreboard = 0; scoreboard < HT_SCOREBOARDS; scoreboard++) {
        unsigned bit = 1U << scoreboard;
        uint64_t cost = 0;
        for (uint32_t i = 0; i < probes->count; i++) {
            uint32_t at = probes->items[i].point.at;
            const ht_instruction *instruction = &program->code[at];
            cost += WAIT_WEIGHT_DIVISOR * weights[program->nodes[at].cycle] *
                    ((slow[at] | sets_slow(instruction)) & bit
                         ? SLOW_WEIGHT
                         : ((any[at] | sets_any(instruction)) & bit) != 0);
        }
        for (uint32_t i = 0; i < program->count; i++)
            if (ht_sass_get(program->code[i].word, HT_WAIT_MASK) & bit)
                cost += weights[program->nodes[i].cycle];
        if (!(counted & bit) && cost <= best_cost) {
            best = scoreboard;
            best_cost = cost;
        }
    }
    return best;
}
