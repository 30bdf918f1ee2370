#include "patch/emit/scheduler.h"

#include <string.h>

enum {
    BRANCH_CYCLES = 5,      // the least that a taken branch lasts
    STORE_READ_CYCLES = 24, // from a store's issue until it has read its data, typically
    BARRIER_CYCLES = 6,     // a barrier takes this long to stop the warp
    STORE_CYCLES = 2,
    LOOK_AHEAD = 16,
    WGMMA_LATENCY = 48, // at least, beyond the time that it keeps the tensor cores busy
};

static void append(ht_scheduler *scheduler, ht_sass word, uint32_t origin) {
    ht_woven_code *code = &scheduler->code;
    uint32_t count = code->count;
    *HT_PUSH(scheduler->arena, code->origins, count) = origin;
    *HT_PUSH(scheduler->arena, code->words, code->count) = word;
}

// Sets the last word's stall count so that the next one issues at `cycle`.
static void wait_until(ht_scheduler *scheduler, int64_t cycle) {
    ht_woven_code *code = &scheduler->code;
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
    ht_woven_code *code = &scheduler->code;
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
    if (ht_sass_get(word, HT_WAIT_MASK) & scheduler->own_scoreboard)
        scheduler->being_stored = (ht_registers){0};
}

static void note_writes(ht_scheduler *scheduler, const ht_registers *writes, ht_unit unit) {
    HT_EACH_REGISTER (id, writes) {
        scheduler->written_at[id] = scheduler->last_issue;
        scheduler->written_by[id] = unit;
    }
}

static bool awaits_store(const ht_scheduler *scheduler, const ht_operation *operation) {
    return operation->starts_record &&
           ht_registers_overlap(&operation->writes, &scheduler->being_stored);
}

static int64_t earliest(const ht_scheduler *scheduler, const ht_operation *operation) {
    int64_t cycle = scheduler->next_free;
    ht_reader reader = ht_reader_of(operation->word, operation->unit == HT_UNIT_UNIFORM);
    HT_EACH_REGISTER (id, &operation->reads) {
        // On another way into the block, it may have been written just before the branch.
        bool is_own = id >= HT_UR && id < HT_UR + HT_PROBE_UNIFORM_REGISTERS;
        int64_t elsewhere = scheduler->block_start - BRANCH_CYCLES - 1 +
                            ht_latency(is_own ? HT_UNIT_UNIFORM : HT_UNIT_OTHER, id, reader);
        int64_t here =
            scheduler->written_at[id] + ht_latency(scheduler->written_by[id], id, reader);
        cycle = HT_MAX(cycle, HT_MAX(here, elsewhere));
    }
    // A slower write to the same register must not land after this one.
    HT_EACH_REGISTER (id, &operation->writes)
        if (id < HT_UR || (id >= HT_P && id < HT_UP))
            cycle = HT_MAX(cycle, scheduler->written_at[id] + BRANCH_CYCLES);
    if (operation->follows_barrier)
        cycle = HT_MAX(cycle, scheduler->barrier_holds);
    if (ht_sass_get(operation->word, HT_WAIT_MASK) || awaits_store(scheduler, operation))
        cycle = HT_MAX(cycle, scheduler->scoreboard_set + HT_SCOREBOARD_LATENCY);
    return cycle;
}

void ht_scheduler_queue(ht_scheduler *scheduler, const ht_snippet *snippet) {
    if (scheduler->issued == scheduler->queued)
        scheduler->issued = scheduler->queued = scheduler->hurried = 0;
    for (uint32_t i = 0; i < snippet->count; i++)
        *HT_PUSH(scheduler->arena, scheduler->queue, scheduler->queued) = snippet->items[i];
}

// Issues the next operation, even if the warp has to wait for it.
static void step(ht_scheduler *scheduler) {
    do {
        const ht_operation *operation = &scheduler->queue[scheduler->issued++];
        ht_sass word = operation->word;
        if (awaits_store(scheduler, operation))
            ht_sass_set(&word, HT_WAIT_MASK,
                        ht_sass_get(word, HT_WAIT_MASK) | scheduler->own_scoreboard);
        issue(scheduler, word, HT_NOWHERE, earliest(scheduler, operation));
        note_writes(scheduler, &operation->writes, operation->unit);
        if (ht_sass_scoreboard_bit(word, HT_READ_SCOREBOARD)) {
            ht_registers_merge(&scheduler->being_stored, &operation->reads);
            scheduler->next_free = scheduler->last_issue + STORE_CYCLES;
            scheduler->stores_done = scheduler->last_issue + STORE_READ_CYCLES;
        }
    } while (scheduler->issued < scheduler->queued &&
             scheduler->queue[scheduler->issued].is_pinned);
}

// Clock reads keep their order too.
static bool must_follow(const ht_operation *later, const ht_operation *earlier) {
    return ht_registers_overlap(&later->writes, &earlier->reads) ||
           ht_registers_overlap(&later->writes, &earlier->writes) ||
           ht_registers_overlap(&later->reads, &earlier->writes) ||
           (later->follows_barrier && earlier->follows_barrier);
}

void ht_scheduler_hurry(ht_scheduler *scheduler, const ht_snippet *snippet, bool at_once) {
    ht_scheduler_queue(scheduler, snippet);
    ht_operation *queue = scheduler->queue;
    uint32_t head = HT_MAX(scheduler->issued, scheduler->hurried);
    uint32_t place = at_once ? scheduler->issued : head, first = 0;
    for (uint32_t i = 0; i < snippet->count; i++) {
        uint32_t from = scheduler->queued - snippet->count + i, to = from;
        while (to > place && !must_follow(&snippet->items[i], &queue[to - 1]))
            to--;
        while (to < from && queue[to].is_pinned)
            to++;
        memmove(&queue[to + 1], &queue[to], (from - to) * sizeof *queue);
        queue[to] = snippet->items[i];
        head += to <= head;
        first = i ? first : to;
        place = to + 1;
    }
    scheduler->hurried = head;
    while (at_once && scheduler->issued <= first)
        step(scheduler);
}

static int64_t likely(const ht_scheduler *scheduler, const ht_operation *operation) {
    return HT_MAX(earliest(scheduler, operation),
                  awaits_store(scheduler, operation) ? scheduler->stores_done : 0);
}

// Brings to the head an operation that can issue while the head would wait. Returns when the head
// is likely to issue.
static int64_t choose_next(ht_scheduler *scheduler) {
    ht_operation *head = &scheduler->queue[scheduler->issued];
    uint32_t count = HT_MIN(scheduler->queued - scheduler->issued, LOOK_AHEAD), best = 0;
    int64_t soonest = likely(scheduler, head);
    for (uint32_t i = 1; i < count && head->may_move && head[i].may_move; i++) {
        bool is_free = !awaits_store(scheduler, &head[i]);
        for (uint32_t earlier = 0; earlier < i && is_free; earlier++)
            is_free = !must_follow(&head[i], &head[earlier]);
        if (is_free && likely(scheduler, &head[i]) < soonest) {
            soonest = likely(scheduler, &head[i]);
            best = i;
        }
    }
    ht_operation chosen = head[best];
    memmove(head + 1, head, best * sizeof *head);
    *head = chosen;
    return soonest;
}

static void issue_until(ht_scheduler *scheduler, int64_t cycle) {
    while (scheduler->issued < scheduler->queued && choose_next(scheduler) < cycle)
        step(scheduler);
}

void ht_scheduler_flush(ht_scheduler *scheduler) {
    issue_until(scheduler, INT64_MAX);
}

void ht_scheduler_fill(ht_scheduler *scheduler, bool only_free) {
    while (scheduler->issued < scheduler->queued) {
        int64_t cycle = choose_next(scheduler);
        const ht_operation *operation = &scheduler->queue[scheduler->issued];
        // How long a store takes to read is only a guess, and the pipeline must not wait on it.
        if (only_free && awaits_store(scheduler, operation) &&
            scheduler->stores_done > scheduler->block_start)
            return;
        bool is_free = cycle < scheduler->next_original;
        if (!is_free && (only_free || cycle > scheduler->next_free))
            return;
        step(scheduler);
    }
}

// A block takes every register to have been written by an ordinary instruction, just before the
// branch to it. A slower result must have had a head start.
static int64_t earliest_branch(const ht_scheduler *scheduler) {
    int64_t cycle = 0;
    for (unsigned id = HT_R; id < HT_UR; id++) {
        int64_t slower = (int64_t)ht_latency(scheduler->written_by[id], id, HT_READ_BY_VECTOR) -
                         ht_latency(HT_UNIT_OTHER, id, HT_READ_BY_VECTOR);
        if (slower > 0)
            cycle = HT_MAX(cycle, scheduler->written_at[id] + 1 + slower);
    }
    return cycle;
}

static int64_t next_original_cycle(const ht_scheduler *scheduler) {
    return HT_MAX(scheduler->next_free, scheduler->next_original);
}

static bool queue_reads(const ht_scheduler *scheduler, const ht_registers *registers) {
    for (uint32_t i = scheduler->issued; i < scheduler->queued; i++)
        if (ht_registers_overlap(&scheduler->queue[i].reads, registers))
            return true;
    return false;
}

void ht_scheduler_original(ht_scheduler *scheduler, const ht_instruction *instruction,
                           uint32_t index) {
    for (; queue_reads(scheduler, &instruction->writes); step(scheduler))
        choose_next(scheduler);
    if (ht_is(instruction, HT_WGMMA_WAIT) && ht_operand_number(instruction, 1) == 0)
        issue_until(scheduler, scheduler->tensor_done);
    int64_t cycle = next_original_cycle(scheduler);
    // The instruction before may have been given the probes' scoreboard, and a wait that comes too
    // soon does not see it.
    if (ht_sass_get(instruction->word, HT_WAIT_MASK) & scheduler->own_scoreboard)
        cycle = HT_MAX(cycle, scheduler->scoreboard_set + HT_SCOREBOARD_LATENCY);
    if (ht_is(instruction, HT_ENDS_BLOCK))
        cycle = HT_MAX(cycle, earliest_branch(scheduler));
    issue(scheduler, instruction->word, index, cycle);
    note_writes(scheduler, &instruction->writes, instruction->opcode.unit);
    scheduler->next_original = scheduler->next_free;
    if (ht_is(instruction, HT_ARITHMETIC) && instruction->opcode.unit != HT_UNIT_COUNTER)
        scheduler->next_free = scheduler->last_issue + 1;
    if (ht_is(instruction, HT_BARRIER))
        scheduler->barrier_holds = scheduler->last_issue + BARRIER_CYCLES;
    unsigned n, k;
    if (ht_is(instruction, HT_WGMMA) && ht_wgmma_shape(instruction, &n, &k))
        scheduler->tensor_done =
            HT_MAX(scheduler->tensor_done, scheduler->last_issue + WGMMA_LATENCY) + n / 2;
    if (ht_is(instruction, HT_WGMMA_WAIT))
        scheduler->tensor_done = 0;
}

uint32_t ht_scheduler_branch(ht_scheduler *scheduler, ht_sass branch, ht_predicate guard) {
    ht_scheduler_flush(scheduler);
    ht_operation operation = {.word = branch};
    ht_registers_add(&operation.reads, guard.id);
    int64_t cycle = HT_MAX(earliest(scheduler, &operation), earliest_branch(scheduler));
    issue(scheduler, branch, HT_NOWHERE, HT_MAX(cycle, scheduler->next_original));
    return scheduler->code.count - 1;
}

uint32_t ht_scheduler_label(ht_scheduler *scheduler) {
    ht_scheduler_flush(scheduler);
    scheduler->next_free = scheduler->next_original = next_original_cycle(scheduler);
    scheduler->block_start = scheduler->next_free;
    memset(&scheduler->being_stored, 0xff, sizeof scheduler->being_stored);
    wait_until(scheduler, scheduler->block_start);
    return scheduler->label = scheduler->code.count;
}
