#include "patch/scheduler.h"

enum {
    BRANCH_CYCLES = 5,      // the least that a taken branch lasts
    STORE_READ_CYCLES = 24, // from a store's issue until it has read its data, typically
    BARRIER_CYCLES = 6,     // a barrier takes this long to stop the warp
    STORE_CYCLES = 2,
};

static void append(ht_scheduler *scheduler, ht_sass word, uint32_t origin) {
    ht_code *code = &scheduler->code;
    uint32_t count = code->count;
    *HT_PUSH(scheduler->arena, code->origins, count) = origin;
    *HT_PUSH(scheduler->arena, code->words, code->count) = word;
}

// Sets the last word's stall count so that the next one issues at `cycle`.
static void wait_until(ht_scheduler *scheduler, int64_t cycle) {
    ht_code *code = &scheduler->code;
    while (code->count) {
        int64_t stall = HT_MIN(cycle - scheduler->last_issue, HT_MAX_STALL);
        ht_sass_set_stall(&code->words[code->count - 1], (unsigned)stall);
        if (scheduler->last_issue + stall == cycle)
            return;
        scheduler->last_issue += stall;
        append(scheduler, ht_sass_nop(), HT_NOWHERE);
    }
}

static void issue(ht_scheduler *scheduler, ht_sass word, uint32_t origin, int64_t cycle) {
    ht_code *code = &scheduler->code;
    uint32_t count = code->count;
    // A branch to here skips the word before, so a delay needs a word of its own.
    if (count == scheduler->label && cycle > scheduler->block_start) {
        append(scheduler, ht_sass_nop(), HT_NOWHERE);
        scheduler->last_issue = scheduler->block_start;
    }
    wait_until(scheduler, cycle);
    // An operand kept for the next instruction does not survive another in between.
    if (count && (origin == HT_NOWHERE || code->count > count))
        ht_sass_set(&code->words[count - 1], HT_REUSE, 0);
    append(scheduler, word, origin);
    scheduler->last_issue = cycle;
    scheduler->next_free = cycle + ht_sass_stall(word);
    if (ht_sass_scoreboard_bit(word, HT_READ_SCOREBOARD) ||
        ht_sass_scoreboard_bit(word, HT_WRITE_SCOREBOARD))
        scheduler->scoreboard_set = cycle;
}

static void note_writes(ht_scheduler *scheduler, const ht_registers *writes, ht_unit unit) {
    HT_EACH_REGISTER (id, writes) {
        scheduler->written_at[id] = scheduler->last_issue;
        scheduler->written_by[id] = unit;
    }
}

static int64_t earliest(const ht_scheduler *scheduler, const ht_operation *operation) {
    int64_t cycle = scheduler->next_free;
    bool uniform = operation->unit == HT_UNIT_UNIFORM;
    HT_EACH_REGISTER (id, &operation->reads) {
        // On another way into the block, it may have been written just before the branch.
        bool is_own = id >= HT_UR && id < HT_UR + HT_PROBE_UNIFORM_REGISTERS;
        int64_t elsewhere = scheduler->block_start - BRANCH_CYCLES - 1 +
                            ht_latency(is_own ? HT_UNIT_UNIFORM : HT_UNIT_OTHER, id, uniform);
        int64_t here =
            scheduler->written_at[id] + ht_latency(scheduler->written_by[id], id, uniform);
        cycle = HT_MAX(cycle, HT_MAX(here, elsewhere));
    }
    // A slower write to the same register must not land after this one.
    HT_EACH_REGISTER (id, &operation->writes)
        if (id < HT_UR || (id >= HT_P && id < HT_UP))
            cycle = HT_MAX(cycle, scheduler->written_at[id] + BRANCH_CYCLES);
    if (operation->follows_barrier)
        cycle = HT_MAX(cycle, scheduler->barrier_holds);
    if (ht_sass_get(operation->word, HT_WAIT_MASK))
        cycle = HT_MAX(cycle, scheduler->scoreboard_set + HT_SCOREBOARD_LATENCY);
    return cycle;
}

void ht_scheduler_queue(ht_scheduler *scheduler, const ht_snippet *snippet) {
    if (scheduler->issued == scheduler->queued)
        scheduler->issued = scheduler->queued = 0;
    for (uint32_t i = 0; i < snippet->count; i++)
        *HT_PUSH(scheduler->arena, scheduler->queue, scheduler->queued) = snippet->items[i];
}

void ht_scheduler_step(ht_scheduler *scheduler) {
    do {
        const ht_operation *operation = &scheduler->queue[scheduler->issued++];
        issue(scheduler, operation->word, HT_NOWHERE, earliest(scheduler, operation));
        note_writes(scheduler, &operation->writes, operation->unit);
        if (ht_sass_scoreboard_bit(operation->word, HT_READ_SCOREBOARD)) {
            scheduler->next_free = scheduler->last_issue + STORE_CYCLES;
            scheduler->scratch_free = scheduler->last_issue + STORE_READ_CYCLES;
        }
    } while (scheduler->issued < scheduler->queued &&
             scheduler->queue[scheduler->issued].is_pinned);
}

void ht_scheduler_flush(ht_scheduler *scheduler) {
    while (scheduler->issued < scheduler->queued)
        ht_scheduler_step(scheduler);
}

void ht_scheduler_fill(ht_scheduler *scheduler, bool only_free) {
    while (scheduler->issued < scheduler->queued) {
        const ht_operation *operation = &scheduler->queue[scheduler->issued];
        int64_t cycle = earliest(scheduler, operation);
        if (operation->takes_scratch)
            cycle = HT_MAX(cycle, scheduler->scratch_free);
        // How long a store takes to leave R1 is only a guess, and the pipeline must not wait on it.
        if (only_free && operation->takes_scratch &&
            scheduler->scratch_free > scheduler->block_start)
            return;
        bool is_free = cycle < scheduler->next_original;
        if (!is_free && (only_free || cycle > scheduler->next_free))
            return;
        ht_scheduler_step(scheduler);
    }
}

static int64_t next_original_cycle(const ht_scheduler *scheduler) {
    return HT_MAX(scheduler->next_free, scheduler->next_original);
}

void ht_scheduler_original(ht_scheduler *scheduler, const ht_instruction *instruction,
                           uint32_t index) {
    for (uint32_t i = scheduler->queued; i > scheduler->issued; i--)
        if (ht_registers_overlap(&scheduler->queue[i - 1].reads, &instruction->writes))
            while (scheduler->issued < i)
                ht_scheduler_step(scheduler);
    issue(scheduler, instruction->word, index, next_original_cycle(scheduler));
    note_writes(scheduler, &instruction->writes, ht_unit_of(instruction));
    scheduler->next_original = scheduler->next_free;
    if (ht_is_arithmetic(instruction) && !ht_is(instruction, "CS2R"))
        scheduler->next_free = scheduler->last_issue + 1;
    if (ht_is(instruction, "BAR UCGABAR_WAIT ACQBULK"))
        scheduler->barrier_holds = scheduler->last_issue + BARRIER_CYCLES;
    if (ht_is_wgmma(instruction))
        scheduler->scratch_free -= STORE_READ_CYCLES;
}

uint32_t ht_scheduler_branch(ht_scheduler *scheduler, ht_sass branch, ht_predicate guard) {
    ht_scheduler_flush(scheduler);
    ht_operation operation = {.word = branch};
    ht_registers_add(&operation.reads, guard.id);
    int64_t cycle = earliest(scheduler, &operation);
    issue(scheduler, branch, HT_NOWHERE, HT_MAX(cycle, scheduler->next_original));
    return scheduler->code.count - 1;
}

uint32_t ht_scheduler_label(ht_scheduler *scheduler) {
    ht_scheduler_flush(scheduler);
    scheduler->next_free = scheduler->next_original = next_original_cycle(scheduler);
    scheduler->block_start = scheduler->next_free;
    wait_until(scheduler, scheduler->block_start);
    return scheduler->label = scheduler->code.count;
}
