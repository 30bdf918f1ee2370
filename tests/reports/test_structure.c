// Stages, steps and tiles of habits that no recording has, as synthetic traces of one CTA.
//
// A warp's script has a letter below for each event, and after an mbarrier's site a digit that
// names the barrier. "(...)9" repeats, and "." is other work. A warp whose script is "=" is muted.
// The kernel's flow graph is the ways that its warps take.
#include "format/check.h"
#include "format/sample.h"

#include <math.h>
#include <stdlib.h>

#include "diagnose/analysis.h"
#include "model/tile_phases.h"

enum {
    MOST_WARPS = 8,
    MOST_EVENTS = 2000,
    RUN = 96, // tensor cycles
    SPAN = 40 * RUN,
    WORK = 1000,
    PASS = 20,
    BOX_BYTES = 8192,
    GROUP_FLOPS = 4096, // in a cycle of all four tensor cores
};

#define RUN_OF(cycles) .mma_count = 12, .tensor_cycles = (cycles), .flops = (cycles)*GROUP_FLOPS / 4

#define WGMMA(sums, more)                                                                          \
    HT_SITE_WGMMA_COMMIT, .flags = (more), .mma_count = 1, .tensor_cycles = RUN,                   \
                          .flops = RUN * GROUP_FLOPS, .accumulators = (sums)
#define LOAD(map)                                                                                  \
    HT_SITE_TMA_LOAD, .flags = HT_SITE_MAP_IN_PARAMETER, .parameter = (map), .bytes = BOX_BYTES

static const struct {
    char letter;
    ht_site site;
} SITES[] = {
    {'0', {.kind = HT_SITE_COPY_WAIT, .argument = 0}},
    {'1', {.kind = HT_SITE_COPY_WAIT, .argument = 1}},
    {'2', {.kind = HT_SITE_COPY_WAIT, .argument = 2}},
    {'b', {.kind = HT_SITE_BARRIER_SYNC}},
    {'m', {.kind = HT_SITE_MMA_RUN, RUN_OF(RUN), .accumulators = 1}},
    {'n', {.kind = HT_SITE_MMA_RUN, RUN_OF(RUN / 3), .accumulators = 1}},
    {'c', {.kind = HT_SITE_COPY_COMMIT, .flags = HT_SITE_COMMITS_LOADS}},
    {'S', {.kind = WGMMA(1, 0)}},                  // an outline's span
    {'q', {.kind = WGMMA(0, HT_SITE_STARTS_SUM)}}, // scores
    {'r', {.kind = WGMMA(0, 0)}},                  // more of them
    {'s', {.kind = WGMMA(2, 0)}},                  // scores that a loop of their own turns over
    {'f', {.kind = HT_SITE_BARRIER_SYNC, .argument = 3}}, // after their read-out
    {'p', {.kind = WGMMA(1, 0)}},
    {'o', {.kind = WGMMA(1, 0)}},
    {'d', {.kind = HT_SITE_WGMMA_WAIT, .argument = 0}},
    {'D', {.kind = HT_SITE_WGMMA_WAIT, .argument = 0}},   // a slow one
    {'e', {.kind = HT_SITE_BARRIER_SYNC, .argument = 1}}, // after a read-out
    {'y', {.kind = HT_SITE_BARRIER_SYNC, .argument = 2}},
    {'z', {.kind = HT_SITE_BARRIER_ARRIVE, .argument = 2}},
    {'k', {.kind = LOAD(1)}},
    {'l', {.kind = LOAD(1)}},
    {'j', {.kind = LOAD(1)}},
    {'i', {.kind = LOAD(1)}},
    {'Q', {.kind = LOAD(2)}},
    {'w', {.kind = HT_SITE_MBARRIER_WAIT}},
    {'v', {.kind = HT_SITE_MBARRIER_WAIT}},
    {'u', {.kind = HT_SITE_MBARRIER_WAIT}},
    {'t', {.kind = HT_SITE_MBARRIER_WAIT}},
    {'a', {.kind = HT_SITE_MBARRIER_ARRIVE}},
    {'x', {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_EXPECTS_TX, .bytes = BOX_BYTES}},
};

enum {
    SITE_COUNT = HT_COUNT(SITES)
};

typedef struct runner {
    ht_event events[MOST_EVENTS];
    uint32_t count;
    uint64_t now;
} runner;

// Returns the last character that it has used.
static const char *run_letter(runner *run, const char *at) {
    uint16_t index = 0;
    while (SITES[index].letter != *at)
        index++;
    const ht_site *site = &SITES[index].site;
    ht_event *event = &run->events[run->count++];
    *event = (ht_event){.begin = run->now += PASS, .site = index};
    if (*at == 'S') {
        event->flags = HT_EVENT_MATH_SPAN | HT_EVENT_HAS_VALUE;
        event->value = SPAN;
        run->now += (uint64_t)3 * SPAN;
    } else if (*at == 'D') {
        run->now += WORK;
    } else if (!strchr("ckljiQaxz", *at)) {
        run->now += PASS + 2 * site->tensor_cycles;
    }
    event->end = run->now;
    if (site->kind == HT_SITE_TMA_LOAD || site->kind == HT_SITE_MBARRIER_WAIT ||
        site->kind == HT_SITE_MBARRIER_ARRIVE)
        event->operand = 1024 + 8 * (*++at - '0');
    return at;
}

static void run_script(runner *run, const char *script) {
    long turns = 0;
    for (const char *at = script, *loop = script; *at; at++) {
        char *after;
        if (*at == '(') {
            loop = at;
            turns = 0;
        } else if (*at == ')') {
            at = ++turns < strtol(at + 1, &after, 10) ? loop : after - 1;
        } else if (*at == '.') {
            run->now += WORK;
        } else if (*at != ' ' && *at != '=') {
            at = run_letter(run, at);
        }
    }
}

static void (*alter)(ht_kernel *kernel, ht_arena *arena); // the next kernel that is written

// Block 0 is the entry, and each site ends a block of its own.
static uint32_t write_kernel(ht_writer *writer, const runner *runs, uint32_t count) {
    ht_site sites[SITE_COUNT];
    ht_arena arena = {0};
    ht_block *blocks = HT_NEW(&arena, ht_block, 1 + SITE_COUNT);
    blocks->instructions = 1;
    ht_successor next[1 + SITE_COUNT][SITE_COUNT];
    for (uint32_t i = 0; i < SITE_COUNT; i++) {
        sites[i] = SITES[i].site;
        sites[i].offset = 16 * (1 + i);
        sites[i].flags |= HT_SITE_PROBED;
        blocks[1 + i] = (ht_block){sites[i].offset, 1,
                                   .reads_out = SITES[i].letter == 'e'   ? 1
                                                : SITES[i].letter == 'f' ? 2
                                                                         : 0};
    }
    for (const runner *run = runs; run < runs + count; run++)
        for (uint32_t i = 0, from = 0; i < run->count; from = 1 + run->events[i++].site) {
            uint32_t to = 1 + run->events[i].site, at = 0;
            while (at < blocks[from].next_count && next[from][at].block != to)
                at++;
            next[from][at].block = to;
            blocks[from].next = next[from];
            blocks[from].next_count += at == blocks[from].next_count;
        }
    ht_kernel code = {"synthetic", .sites = sites, .site_count = SITE_COUNT, .blocks = blocks,
                      .block_count = 1 + SITE_COUNT};
    if (alter)
        alter(&code, &arena);
    alter = NULL;
    uint32_t kernel = ht_writer_kernel(writer, &code);
    ht_arena_free(&arena);
    return kernel;
}

// `scripts` ends with NULL.
static ht_analysis *analyse(const char *const *scripts) {
    static runner runs[MOST_WARPS];
    uint32_t count = 0;
    for (; scripts[count]; count++) {
        runs[count] = (runner){0};
        run_script(&runs[count], scripts[count]);
    }
    ht_writer *writer = sample_open("synthetic.htrace", 7);
    ht_launch launch = sample_launch(1, 1, count, 0);
    launch.available_sms = 1;
    launch.detail = strchr(scripts[0], 'S') ? HT_DETAIL_OUTLINE : HT_DETAIL_PIPELINE;
    launch.kernel = write_kernel(writer, runs, count);
    ht_writer_launch_begin(writer, &launch);
    for (uint32_t i = 0; i < count; i++) {
        ht_warp warp = {
            .warp = (uint16_t)i, .event_count = runs[i].count, .exit_clock = runs[i].now};
        warp.flags = HT_WARP_STARTED | HT_WARP_EXITED | (*scripts[i] == '=' ? HT_WARP_MUTED : 0);
        ht_writer_warp(writer, &warp, runs[i].events);
    }
    ht_writer_launch_end(writer);
    sample_close(writer);
    ht_trace *trace = sample_read("synthetic.htrace");
    ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
    assert_non_null(analysis);
    return analysis;
}

#define ANALYSE(...) analyse((const char *const[]){__VA_ARGS__, NULL})
#define GROUP(script) script, script, script, script
#define LEAD(script) script, "=", "=", "="

static void finish(ht_analysis *analysis) {
    ht_trace *trace = analysis->trace;
    ht_analysis_free(analysis);
    ht_trace_close(trace);
}

static void expect_ring(const char *script, uint32_t stages, uint32_t steps) {
    ht_analysis *analysis = ANALYSE(GROUP(script));
    assert_int_equal(analysis->ring_count, 1);
    assert_int_equal(analysis->rings->stages, stages);
    assert_int_equal(analysis->tiles, 1);
    assert_true(analysis->steps_per_tile == steps);
    finish(analysis);
}

static void rings_of_mma_sync_have_their_buffers_as_stages(void **state) {
    (void)state;
    expect_ring("(c 0 b m b)20 .", 1, 20);
    expect_ring("c (0 b c m)20 .", 2, 20);
    expect_ring("ccc (2 b c m)20 .", 4, 20);
    // A second barrier frees the stage before the next copies.
    expect_ring("ccc (2 b m b c)20 .", 3, 20);
    // The wait for the next stage comes before the last of this one's math.
    expect_ring("ccc 2 b (m c 2 b n)20 0 b .", 4, 20);
}

static void expect_busy(ht_analysis *analysis, double cycles) {
    assert_int_equal(llround(analysis->tensor_busy_cycles), cycles);
    assert_int_equal(llround(analysis->roofline.flops), cycles * GROUP_FLOPS);
    finish(analysis);
}

static void each_warp_on_mma_sync_has_a_quarter_of_the_cores(void **state) {
    (void)state;
    const char *loop = "(c 0 b m b)20 .";
    expect_busy(ANALYSE(GROUP(loop)), 20 * RUN);
    expect_busy(ANALYSE(GROUP(loop), GROUP(loop)), 40 * RUN);
    expect_busy(ANALYSE(loop, "=", "=", "="), 20 * RUN);
    expect_busy(ANALYSE(loop), 5 * RUN);
    expect_busy(ANALYSE(loop, loop, "(c 0 b b)20"), 10 * RUN);
    expect_busy(ANALYSE(loop, "(c 0 b m b)5 (c 0 b b)15", "="), 7.5 * RUN);
}

static void expect_tiles(ht_analysis *analysis, uint32_t tiles, double steps) {
    assert_int_equal(analysis->tiles, tiles);
    assert_int_equal(llround(100 * analysis->steps_per_tile), 100 * steps);
    finish(analysis);
}

static void idle_time_inside_a_run_of_mma_sync_is_explained(void **state) {
    (void)state;
    ht_analysis *analysis = ANALYSE(GROUP("ccc (2 b c mmmm)40 ."));
    assert_string_equal(analysis->verdict, "issue_gap");
    assert_non_null(strstr(analysis->headline, "mma.sync"));
    assert_non_null(strstr(analysis->verdict_finding->fix, "Use WGMMA"));
    assert_true(analysis->verdict_finding->range.least == 1);
    finish(analysis);
}

static void with_no_ring_a_step_is_a_turn_of_the_loop(void **state) {
    (void)state;
    expect_tiles(ANALYSE(GROUP("(b m . n b)20 .")), 1, 20);
    expect_tiles(ANALYSE(LEAD("(b p d o d)20 e")), 1, 20);     // serialized
    expect_tiles(ANALYSE(LEAD("(b p d b o d)10 e")), 1, 20);   // unrolled
    expect_tiles(ANALYSE(LEAD("(b q d . b p d)20 e")), 1, 20); // attention
}

static void tiles_end_where_the_sum_is_read_out_however_long_a_step_takes(void **state) {
    (void)state;
    expect_tiles(ANALYSE(LEAD("(b p d)3 ..... (b p d)3 e (b p d)2 e (b p d)4 e")), 3, 4);
}

static uint32_t block_of(char letter) {
    uint32_t index = 0;
    while (SITES[index].letter != letter)
        index++;
    return 1 + index;
}

static void loop_all_but_the_epilogue(ht_kernel *kernel, ht_arena *arena) {
    kernel->loops = HT_NEW(arena, ht_loop, kernel->loop_count = 1);
    for (uint32_t i = 0; i < SITE_COUNT; i++)
        kernel->blocks[1 + i].loop = kernel->sites[i].loop = SITES[i].letter != 'e';
}

static void scores_that_look_like_a_sum_are_no_tile(void **state) {
    (void)state;
    alter = loop_all_but_the_epilogue;
    expect_tiles(ANALYSE(LEAD("(b s d . f p d)8 e (b s d . f p d)8 e")), 2, 8);
}

// From the drain, one way to the loop's barrier reads the sum out, and leaves no event.
static void add_silent_epilogue(ht_kernel *kernel, ht_arena *arena) {
    ht_block *drain = &kernel->blocks[block_of('d')], *epilogue = &kernel->blocks[block_of('e')];
    kernel->sites[block_of('e') - 1].flags &= ~HT_SITE_PROBED;
    drain->next[drain->next_count++].block = block_of('e');
    HT_PUSH(arena, epilogue->next, epilogue->next_count)->block = block_of('b');
}

static void a_read_out_with_no_record_shows_by_its_time(void **state) {
    (void)state;
    alter = add_silent_epilogue;
    expect_tiles(ANALYSE(LEAD("(b p d)6 ... (b p d)6 ... (b p d)6 ...")), 3, 6);
}

static void fill_issue_slots(ht_kernel *kernel, ht_arena *arena) {
    ht_block *block = &kernel->blocks[block_of('x')];
    *HT_PUSH(arena, block->work, block->work_count) =
        (ht_work){HT_WORK_FP32, .count = WORK, .cycles = WORK};
    block->instructions = WORK;
    kernel->sites[SITE_COUNT - 1].offset = block->offset + 16 * (WORK - 1);
}

static void dense_code_is_blamed_for_the_wgmmas_that_it_holds_up(void **state) {
    (void)state;
    for (int is_dense = 0; is_dense < 2; is_dense++) {
        alter = is_dense ? fill_issue_slots : NULL;
        ht_analysis *analysis = ANALYSE(LEAD("(p D b)8 e"), LEAD("(p d . x0)8 e"));
        assert_int_equal(analysis->findings->cause,
                         is_dense ? HT_CAUSE_EXPOSED_COMPUTE : HT_CAUSE_UNEXPLAINED);
        finish(analysis);
    }
}

// A step's scores are used during the next step.
static void scores_and_their_use_are_one_step(void **state) {
    (void)state;
    const char *two_tiles = "k0 . w0 q d (k0 . w0 q Q1 . v1 p d)7 Q1 . v1 p d e "
                            "k0 . w0 q d (k0 . w0 q Q1 . v1 p d)3 Q1 . v1 p d e";
    expect_tiles(ANALYSE(LEAD(two_tiles)), 2, 6);
}

static void keys_and_values_in_one_buffer_are_one_step(void **state) {
    (void)state;
    ht_analysis *analysis = ANALYSE(LEAD("(k0 . w0 q d l0 . v0 p d)10 e"));
    assert_int_equal(analysis->ring_count, 1);
    assert_true(analysis->loads_per_step == 2);
    expect_tiles(analysis, 1, 10);
}

// Each stage has two slices. The first consumer loads the other's first stage, and each then its
// own.
static void consumers_that_take_every_other_stage_share_a_ring_and_a_tile(void **state) {
    (void)state;
    ht_analysis *analysis =
        ANALYSE(LEAD("k0 l1 j2 i3 (. x0 w0 q x1 v1 r d p d k0 l1 .)4 . x0 w0 q x1 v1 r d p d e"),
                LEAD("(.. x2 u2 q x3 t3 r d p d j2 i3)4 .. x2 u2 q x3 t3 r d p d e"));
    assert_int_equal(analysis->ring_count, 1);
    assert_int_equal(analysis->rings->stages, 2);
    assert_int_equal(analysis->rings->fills, 10);
    assert_int_equal(analysis->model->structure.rings->stage_bytes, 2 * BOX_BYTES);
    assert_true(analysis->loads_per_step == 2);
    expect_tiles(analysis, 1, 10);
}

// As under a causal mask, where the last tiles have one step. A named barrier frees that buffer.
static void a_buffer_loaded_after_a_stage_is_no_part_of_its_ring(void **state) {
    (void)state;
    const char *producer = "u2 k0 b Q4 ... u3 k1 ... u2 k0 ... u3 k1 b Q4 ... "
                           "u2 k0 b Q4 ... u3 k1 b Q4";
    const char *consumer = ". v4 w0 p d a2 .. w1 p d a3 .. w0 p d a2 e ... v4 w1 p d a3 e "
                           "... v4 w0 p d a2 e .. v4 w1 p d a3 e";
    ht_analysis *analysis = ANALYSE(producer, "", "", "", LEAD(consumer));
    assert_int_equal(analysis->ring_count, 2);
    assert_int_equal(analysis->rings[0].stages, 2);
    assert_int_equal(analysis->rings[1].stages, 1);
    expect_tiles(analysis, 4, 1.5);
}

static void consumers_take_turns_only_if_a_signal_lets_math_begin(void **state) {
    (void)state;
    // The second group's signal comes while the first waits for it.
    ht_analysis *turns = ANALYSE(LEAD("pd (y pd z.)9 e"), LEAD("pd (z pd ..)9 e"));
    assert_true(turns->traits & HT_TRAIT(TAKES_TURNS));
    finish(turns);
    ht_analysis *buffers = ANALYSE(LEAD("pd (y z pd.)9 e"), LEAD("pd (z pd ..)9 e"));
    assert_false(buffers->traits & HT_TRAIT(TAKES_TURNS));
    finish(buffers);
}

static void an_outline_has_tiles_and_tensor_time(void **state) {
    (void)state;
    ht_analysis *together = ANALYSE(GROUP(".(S.)5"), GROUP(".(S.)5"));
    assert_int_equal(together->tiles, 5);
    assert_int_equal(together->ring_count, 0);
    assert_true(isnan(together->steps_per_tile));
    expect_busy(together, 10 * SPAN);
    ht_analysis *in_turn = ANALYSE(GROUP("(S............)5"), GROUP("(............S)5 ."));
    assert_int_equal(in_turn->tiles, 10);
    expect_busy(in_turn, 10 * SPAN);
}

static void an_outline_has_the_phases_of_its_spans(void **state) {
    (void)state;
    ht_analysis *analysis = ANALYSE(GROUP("..(S.)5"));
    ht_scene scene;
    assert_true(ht_scene_read(&scene, analysis->model, &analysis->sms->sm, 1, false, NULL));
    double cycles[HT_TILE_PHASE_COUNT] = {0};
    ht_tile_phases_add(&scene, scene.sms, cycles);
    assert_int_equal(cycles[HT_PHASE_PROLOGUE], 2 * WORK + PASS);
    assert_int_equal(cycles[HT_PHASE_MAIN_LOOP], 5 * 3 * SPAN);
    assert_int_equal(cycles[HT_PHASE_EPILOGUE], 5 * WORK + 4 * PASS);
    assert_int_equal(cycles[HT_PHASE_TAIL], 0);
    ht_scene_free(&scene);
    finish(analysis);
}

// A real recording, taken for one at the default detail.
static void waits_that_gave_up_are_left_to_the_faults(void **state) {
    (void)state;
    ht_trace *trace = sample_read(HT_SOURCE_DIR "/tests/recordings/faults/gave_up.htrace");
    trace->launches->launch.detail = HT_DETAIL_PIPELINE;
    ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
    assert_contains(analysis->headline, "gave up");
    for (size_t i = 0; i < analysis->caveat_count; i++)
        assert_null(strstr(analysis->caveats[i], "--detail full"));
    ht_analysis_free(analysis);
    ht_trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_that_gave_up_are_left_to_the_faults),
        cmocka_unit_test(rings_of_mma_sync_have_their_buffers_as_stages),
        cmocka_unit_test(each_warp_on_mma_sync_has_a_quarter_of_the_cores),
        cmocka_unit_test(idle_time_inside_a_run_of_mma_sync_is_explained),
        cmocka_unit_test(with_no_ring_a_step_is_a_turn_of_the_loop),
        cmocka_unit_test(tiles_end_where_the_sum_is_read_out_however_long_a_step_takes),
        cmocka_unit_test(scores_that_look_like_a_sum_are_no_tile),
        cmocka_unit_test(a_read_out_with_no_record_shows_by_its_time),
        cmocka_unit_test(dense_code_is_blamed_for_the_wgmmas_that_it_holds_up),
        cmocka_unit_test(scores_and_their_use_are_one_step),
        cmocka_unit_test(keys_and_values_in_one_buffer_are_one_step),
        cmocka_unit_test(consumers_that_take_every_other_stage_share_a_ring_and_a_tile),
        cmocka_unit_test(a_buffer_loaded_after_a_stage_is_no_part_of_its_ring),
        cmocka_unit_test(consumers_take_turns_only_if_a_signal_lets_math_begin),
        cmocka_unit_test(an_outline_has_tiles_and_tensor_time),
        cmocka_unit_test(an_outline_has_the_phases_of_its_spans),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
