#include "patch/emit/weave.h"

#include "cubin/opcodes.h"
#include "patch/emit/recorder.h"
#include "patch/plan/exits.h"
#include "patch/plan/scoreboards.h"

enum {
    URGENT_INSTRUCTIONS = 48,
};

// The probes on some of the edges into an instruction, laid out ahead of it.
typedef struct side_entrance {
    const ht_point *point;
    uint32_t position;
} side_entrance;

typedef struct weaver {
    const ht_program *program;
    const ht_probes *probes;
    uint32_t next_probe;
    ht_loans loans;
    ht_scheduler scheduler;
    ht_woven *woven;
    uint32_t *labels;
    side_entrance *entrances;
    uint32_t entrance_count;
    ht_recorder recorder;
    bool wgmma_since_stamp;
    unsigned maps_read;
} weaver;

static void aim(weaver *weave, uint32_t position, ht_target_form form, uint32_t target) {
    ht_sass_set_displacement(&weave->scheduler.code.words[position], form,
                             ((int64_t)target - position - 1) * HT_INSTRUCTION_BYTES);
}

static const ht_point *next_point(const weaver *weave, uint32_t at, ht_side side) {
    if (weave->next_probe == weave->probes->count)
        return NULL;
    const ht_point *point = &weave->probes->items[weave->next_probe].point;
    return point->at == at && point->side == side ? point : NULL;
}

static void weave_whole(weaver *weave, ht_snippet snippet) {
    ht_scheduler_queue(&weave->scheduler, &snippet);
    ht_scheduler_flush(&weave->scheduler);
}

// Any other probe may have taken the predicate, so each that obeys it computes it anew.
static void combine_exit_conditions(weaver *weave, uint32_t at) {
    const ht_instruction *exit = &weave->program->code[at];
    if (!ht_is(exit, HT_EXIT) || !ht_exit_has_two_conditions(exit))
        return;
    weave_whole(weave, ht_snippet_both(weave->program->nodes[at].leaving.id, exit->guard,
                                       ht_operand_predicate(exit, 0),
                                       (unsigned)ht_sass_get(exit->word, HT_WAIT_MASK)));
    weave->recorder.store_guard = HT_NO_REGISTER;
}

static void weave_record(weaver *weave, unsigned busy) {
    const ht_probe *probe = &weave->probes->items[weave->next_probe];
    if (probe->point.side == HT_BEFORE && probe->guard.id != HT_NO_REGISTER)
        combine_exit_conditions(weave, probe->point.at);
    if (ht_probe_sets_time(probe))
        weave->wgmma_since_stamp = false;
    ht_recorder_probe(&weave->recorder, weave->next_probe++, busy);
}

// Reading a tensor map is slow, so a warp branches round it after the first time. With no predicate
// to spare, it never reads the map.
static void weave_once(weaver *weave, unsigned busy) {
    ht_scheduler *scheduler = &weave->scheduler;
    const ht_probe *first = &weave->probes->items[weave->next_probe];
    ht_predicate done = {ht_free_predicate(&weave->loans, weave->program, first), true};
    bool possible = done.id != HT_NO_REGISTER;
    uint32_t skip = HT_NOWHERE;
    if (possible) {
        weave_whole(weave, ht_snippet_first_time(&weave->loans.resources, first, weave->maps_read++,
                                                 done.id));
        ht_sass branch = ht_sass_with(ht_sass_branch(), HT_GUARD, ht_predicate_bits(done));
        skip = ht_scheduler_branch(scheduler, branch, done);
    }
    while (weave->probes->items[weave->next_probe].once) {
        if (possible)
            weave_record(weave, busy);
        else
            weave->next_probe++;
    }
    if (possible)
        aim(weave, skip, HT_TARGET_BRANCH, ht_scheduler_label(scheduler));
}

// With no predicate to spare there is no delay.
//
//     R1 = the number of turns
//     turn: ISETP.NE P6, R1, 0; IADD3 R1, R1, -1; @!P6 BRA done; BRA turn
//     done:
static void weave_delay(weaver *weave, unsigned busy) {
    ht_scheduler *scheduler = &weave->scheduler;
    const ht_probe *probe = &weave->probes->items[weave->next_probe++];
    ht_predicate is_over = {ht_free_predicate(&weave->loans, weave->program, probe), true};
    if (is_over.id == HT_NO_REGISTER)
        return;
    weave_whole(weave, ht_snippet_pick_delay(&weave->loans.resources, probe, busy));
    uint32_t turn = ht_scheduler_label(scheduler);
    weave_whole(weave, ht_snippet_delay_turn(is_over.id));
    ht_sass branch = ht_sass_with(ht_sass_branch(), HT_GUARD, ht_predicate_bits(is_over));
    uint32_t leave = ht_scheduler_branch(scheduler, branch, is_over);
    aim(weave, ht_scheduler_branch(scheduler, ht_sass_branch(), HT_ALWAYS), HT_TARGET_BRANCH, turn);
    aim(weave, leave, HT_TARGET_BRANCH, ht_scheduler_label(scheduler));
    weave->recorder.store_guard = HT_NO_REGISTER;
}

static void restore_stack(weaver *weave, uint32_t at) {
    weave_whole(weave, ht_snippet_restore_stack(&weave->loans.resources, &weave->loans.stack[at],
                                                weave->loans.scratch_busy[at]));
}

// Queues the probes of the next point, if it is on that side of that instruction.
static void weave_point(weaver *weave, uint32_t at, ht_side side) {
    unsigned busy = side == HT_AFTER ? ht_scratch_busy_after(&weave->loans, weave->program, at)
                                     : weave->loans.scratch_busy[at];
    if (side == HT_BEFORE && ht_is(&weave->program->code[at], HT_EXIT)) // for its predicate
        busy |= ht_sass_get(weave->program->code[at].word, HT_WAIT_MASK);
    uint32_t records = weave->recorder.records;
    const ht_point *first = next_point(weave, at, side), *point = first;
    for (; point && ht_point_same(point, first); point = next_point(weave, at, side)) {
        if (weave->probes->items[weave->next_probe].once)
            weave_once(weave, busy);
        else if (weave->probes->items[weave->next_probe].duty == HT_DELAYS)
            weave_delay(weave, busy);
        else
            weave_record(weave, busy);
    }
    if (weave->loans.restores_at_once && weave->recorder.last_record[HT_STACK_POINTER] > records)
        restore_stack(weave, at);
}

//     BRA at           unless the instruction before leads into the first entrance, or nowhere
//     entrance: probes; BRA at
//     entrance: probes
//     at:
static void weave_entrances(weaver *weave, uint32_t at) {
    ht_scheduler *scheduler = &weave->scheduler;
    ht_indexes skips = {0};
    bool falls_in = at > 0 && weave->program->nodes[at - 1].falls_through;
    for (const ht_point *point; (point = next_point(weave, at, HT_ON_EDGE)); falls_in = true) {
        if (falls_in && !ht_indexes_have(&point->from, at - 1))
            ht_indexes_add(&skips, scheduler->arena,
                           ht_scheduler_branch(scheduler, ht_sass_branch(), HT_ALWAYS));
        *HT_PUSH(scheduler->arena, weave->entrances, weave->entrance_count) =
            (side_entrance){point, ht_scheduler_label(scheduler)};
        weave->recorder.store_guard = HT_NO_REGISTER;
        weave_point(weave, at, HT_ON_EDGE);
    }
    weave->recorder.store_guard = HT_NO_REGISTER;
    weave->labels[at] = ht_scheduler_label(scheduler);
    HT_EACH (skip, skips)
        aim(weave, skip, HT_TARGET_BRANCH, weave->labels[at]);
}

// The lanes that stay must not pay for the probe, nor diverge from those that leave:
//
//     @P0 BRA.U.ANY probe
//     BRA exit
//     probe: @P0 ...
//     exit: @P0 EXIT
static void weave_exit(weaver *weave, uint32_t at) {
    ht_scheduler *scheduler = &weave->scheduler;
    ht_predicate guard = weave->program->nodes[at].leaving;
    uint32_t skip = HT_NOWHERE;
    combine_exit_conditions(weave, at);
    if (guard.id != HT_NO_REGISTER) {
        // The predicate may come from a poll that only the EXIT waits for.
        ht_sass test = ht_sass_with(ht_sass_branch_if_any(ht_predicate_bits(guard)), HT_WAIT_MASK,
                                    ht_sass_get(weave->program->code[at].word, HT_WAIT_MASK));
        uint32_t enter = ht_scheduler_branch(scheduler, test, guard);
        skip = ht_scheduler_branch(scheduler, ht_sass_branch(), HT_ALWAYS);
        aim(weave, enter, HT_TARGET_BRANCH, ht_scheduler_label(scheduler));
    }
    weave_whole(weave, ht_snippet_exit(&weave->loans.resources, guard, weave->loans.exit_busy[at]));
    if (skip != HT_NOWHERE)
        aim(weave, skip, HT_TARGET_BRANCH, ht_scheduler_label(scheduler));
}

static bool ends_run(const ht_instruction *instruction) {
    return ht_is(instruction, HT_MAY_YIELD | HT_ENDS_BLOCK | HT_TAKES_ADDRESS);
}

// Whether the queue should wait for an instruction that others are waiting for. Once a WGMMA has
// gone, the next can wait instead.
static bool pipeline_comes_first(const weaver *weave, uint32_t at) {
    const ht_program *program = weave->program;
    for (uint32_t i = at + 1; i < program->count && !ht_starts_block(program, i); i++) {
        if (ht_is(&program->code[i], HT_FEEDS_PIPELINE))
            return i - at <= URGENT_INSTRUCTIONS &&
                   !(ht_is(&program->code[i], HT_WGMMA) && weave->wgmma_since_stamp);
        if (ends_run(&program->code[i]))
            break;
    }
    return false;
}

static void weave_instruction(weaver *weave, uint32_t at) {
    const ht_instruction *instruction = &weave->program->code[at];
    ht_scheduler *scheduler = &weave->scheduler;
    if (ht_starts_block(weave->program, at) || next_point(weave, at, HT_ON_EDGE))
        weave_entrances(weave, at);
    else
        weave->labels[at] = HT_NOWHERE;
    weave_point(weave, at, HT_BEFORE);
    // What is queued goes out before the warp can block, so that a stuck warp does not hide it.
    if (ends_run(instruction) || ht_is(instruction, HT_AWAITS_COUNT))
        ht_scheduler_flush(scheduler);
    if (weave->loans.restores_stack[at])
        restore_stack(weave, at);
    if (ht_is(instruction, HT_EXIT) && !instruction->never && weave->program->nodes[at].reachable)
        weave_exit(weave, at);
    ht_scheduler_original(scheduler, instruction, at);
    weave->woven->positions[at] = scheduler->code.count - 1;
    if (ht_registers_have(&instruction->writes, weave->recorder.store_guard))
        weave->recorder.store_guard = HT_NO_REGISTER;
    weave->wgmma_since_stamp |= ht_is(instruction, HT_WGMMA);
    if (at == 0)
        weave_whole(weave, ht_snippet_await(ht_scoreboard_guarding(instruction, HT_STACK_POINTER)));
    if (ht_is(instruction, HT_STOPS_AT_BARRIER) && next_point(weave, at, HT_AFTER))
        weave_whole(weave, ht_snippet_stop_at_barrier());
    bool is_site = next_point(weave, at, HT_AFTER);
    weave_point(weave, at, HT_AFTER);
    if (is_site || ht_is(instruction, HT_ARITHMETIC | HT_WGMMA))
        ht_scheduler_fill(scheduler, pipeline_comes_first(weave, at));
}

// Where control must go to get from one original instruction to another.
static uint32_t destination(const weaver *weave, uint32_t from, uint32_t to) {
    for (uint32_t i = 0; i < weave->entrance_count; i++)
        if (weave->entrances[i].point->at == to &&
            ht_indexes_have(&weave->entrances[i].point->from, from))
            return weave->entrances[i].position;
    return weave->labels[to] != HT_NOWHERE ? weave->labels[to] : weave->woven->positions[to];
}

static uint32_t landing(const weaver *weave, uint32_t at) {
    HT_EACH (from, weave->program->nodes[at].predecessors)
        if (ht_is(&weave->program->code[from], HT_MAY_JUMP_INDIRECTLY))
            return destination(weave, from, at);
    return destination(weave, HT_NOWHERE, at);
}

static uint32_t new_target(const weaver *weave, uint32_t at) {
    const ht_instruction *instruction = &weave->program->code[at];
    uint32_t target = weave->program->nodes[at].target;
    if (target == 0 && !ht_is(instruction, HT_BRANCH))
        return 0; // the base of an indirect jump
    if (ht_is(instruction, HT_BRANCH | HT_CALL))
        return destination(weave, at, target);
    // The others name the place after a BSYNC, an ENDCOLLECTIVE or a call.
    if (ht_is(&weave->program->code[target - 1], HT_REJOINS))
        return weave->woven->positions[target - 1] + 1;
    return destination(weave, at, target);
}

static void link(weaver *weave) {
    ht_woven *woven = weave->woven;
    for (uint32_t at = 0; at < weave->program->count; at++) {
        woven->landings[at] = at ? landing(weave, at) : woven->trampolines;
        if (woven->trampolines)
            aim(weave, at, HT_TARGET_BRANCH, woven->landings[at]);
        if (weave->program->nodes[at].target != HT_NOWHERE)
            aim(weave, woven->positions[at], weave->program->code[at].opcode.target,
                new_target(weave, at));
    }
}

ht_refusal ht_weave(ht_program *program, const ht_loops *loops, const ht_probes *probes,
                    ht_resources known, ht_arena *arena, ht_woven *woven) {
    enum {
        WORDS_PER_LINE = 8, // a section of code is a whole number of cache lines
    };
    weaver weave = {program,
                    probes,
                    .loans.resources = known,
                    .scheduler = {.arena = arena},
                    .woven = woven,
                    .labels = HT_NEW(arena, uint32_t, program->count)};
    ht_refusal refusal = ht_borrow(program, probes, arena, &weave.loans);
    if (refusal.kind)
        return refusal;
    weave.scheduler.own_scoreboard = 1U << weave.loans.resources.scoreboard;
    weave.recorder = (ht_recorder){
        program,          probes,
        &weave.loans,     ht_held_records_plan(program, loops, probes, &weave.loans, arena),
        &weave.scheduler, .store_guard = HT_NO_REGISTER};
    *woven = (ht_woven){.trampolines = program->has_indirect_flow ? program->count : 0,
                        .positions = HT_NEW(arena, uint32_t, program->count),
                        .landings = HT_NEW(arena, uint32_t, program->count),
                        .spare_predicate = weave.loans.resources.spare_predicate,
                        .registers = known.registers};
    for (uint32_t i = 0; i < woven->trampolines; i++)
        ht_scheduler_branch(&weave.scheduler, ht_sass_branch(), HT_ALWAYS);
    weave_whole(&weave, ht_snippet_entry(&weave.loans.resources));
    for (uint32_t at = 0; at < program->count; at++)
        weave_instruction(&weave, at);
    while (weave.scheduler.code.count % WORDS_PER_LINE)
        ht_scheduler_branch(&weave.scheduler, ht_sass_nop(), HT_ALWAYS);
    link(&weave);
    woven->code = weave.scheduler.code;
    return HT_ACCEPTED;
}
