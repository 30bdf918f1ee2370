// How a stretch's time is shared among its lines, on synthetic kernels: an entry, some blocks and
// an exit. Instructions of one kind come from one line, whose number is the kind's.
#include "format/check.h"
#include "format/sample.h"

#include <math.h>
#include <string.h>

#include "diagnose/analysis.h"
#include "format/sources.h"

enum {
    MOST_BLOCKS = 4,
    CALLER = 99, // the line that all code is inlined at, where a test asks for that
};

static ht_arena arena;
static ht_block blocks[MOST_BLOCKS];
static ht_site exit_site;
static ht_source_file file = {.path = "synthetic.cu"};
static ht_loop loop;
static ht_kernel kernel;
static uint32_t frame_count;

static int start(void **state) {
    (void)state;
    ht_arena_free(&arena);
    memset(blocks, 0, sizeof blocks);
    kernel = (ht_kernel){.sites = &exit_site,
                         .site_count = 1,
                         .files = &file,
                         .file_count = 1,
                         .blocks = blocks,
                         .loops = &loop,
                         .loop_count = 1};
    frame_count = 1;
    return 0;
}

static void add(uint32_t index, ht_work_kind kind, uint32_t count) {
    static const ht_executor EXECUTORS[HT_WORK_KIND_COUNT] = {
        [HT_WORK_FP32] = HT_ON_FLOAT, [HT_WORK_SPECIAL] = HT_ON_SPECIAL};
    ht_block *block = &blocks[index];
    uint32_t work = 0;
    while (work < block->work_count && block->work[work].kind != kind)
        work++;
    if (work == block->work_count) {
        ht_frame *frames = HT_NEW(&arena, ht_frame, 2);
        frames[0].line = kind;
        frames[1].line = CALLER;
        *HT_PUSH(&arena, block->work, block->work_count) =
            (ht_work){kind, .frames = frames, .frame_count = frame_count};
    }
    block->work[work].count += count;
    block->work[work].bytes += 4 * count;
    block->instructions += count;
    while (count--)
        *HT_PUSH(&arena, block->listing, block->listing_count) =
            (ht_listed){work, 1, .sass = "SASS", .executor = EXECUTORS[kind]};
    kernel.block_count = HT_MAX(kernel.block_count, index + 1);
}

static void lead_to(uint32_t from, uint32_t to) {
    HT_PUSH(&arena, blocks[from].next, blocks[from].next_count)->block = to;
}

// One warp took so many cycles, and the tensor cores idled from that part of them on.
static ht_stretch run_of(int first_part, uint64_t cycles) {
    ht_stretch stretch = {.cause = HT_CAUSE_EXPOSED_COMPUTE,
                          .from = HT_NONE,
                          .to = HT_NONE,
                          .runs = 1,
                          .cycles = cycles,
                          .crowd = HT_CROWD_SAMPLES};
    for (int part = first_part; part < HT_STRETCH_PARTS; part++)
        stretch.exposed += stretch.exposed_in[part] =
            cycles * HT_PARTS_OF_A_CYCLE / HT_STRETCH_PARTS;
    return stretch;
}

static ht_lines lines_in(ht_stretch *stretches, uint32_t count, ht_evidence evidence) {
    uint32_t offset = 0;
    for (uint32_t i = 0; i < kernel.block_count; offset += 16 * blocks[i++].instructions)
        blocks[i].offset = offset;
    exit_site = (ht_site){offset - 16, .kind = HT_SITE_EXIT};
    ht_exposure exposure = {stretches, .count = count};
    for (uint32_t i = 0; i < count; i++)
        exposure.totals[stretches->cause] += stretches[i].exposed;
    return ht_lines_find(&kernel, &exposure, stretches->cause, evidence, &arena);
}

static ht_lines lines_after(int first_part, uint64_t cycles, bool banks_conflict) {
    ht_stretch run = run_of(first_part, cycles);
    return lines_in(&run, 1, (ht_evidence){1, .banks_conflict = banks_conflict});
}

static ht_lines lines_of(uint64_t cycles) {
    return lines_after(0, cycles, false);
}

static void expect_first(ht_lines lines, uint32_t line, double share_pct, ht_because because) {
    assert_true(lines.count);
    assert_int_equal(lines.items->frame.line, line);
    if (fabs(lines.items->share_pct - share_pct) > 4)
        fail_msg("%.1f%%, not %.1f%%", lines.items->share_pct, share_pct);
    assert_int_equal(lines.because, because);
}

// The exponentials take 8 cycles each, and the sums run beside them.
static void a_line_gets_what_its_removal_saves(void **state) {
    (void)state;
    for (int i = 0; i < 400; i++) {
        add(0, HT_WORK_SPECIAL, 1);
        add(0, HT_WORK_FP32, 2);
    }
    ht_lines lines = lines_of(3200);
    expect_first(lines, HT_WORK_SPECIAL, 75, HT_BECAUSE_SPECIAL_FUNCTION);
    assert_false(lines.items->measured);
    assert_int_equal(lines.items->sass_count, 400);
    assert_true(lines.attributed_pct > 99);
}

static void hidden_work_costs_nothing(void **state) {
    (void)state;
    add(0, HT_WORK_SPECIAL, 400);
    add(0, HT_WORK_FP32, 1000);
    expect_first(lines_of(4200), HT_WORK_SPECIAL, 76, HT_BECAUSE_SPECIAL_FUNCTION);
    expect_first(lines_after(26, 4200, false), HT_WORK_FP32, 100, HT_BECAUSE_FP32_MATH);
}

static void the_time_tells_which_branch_ran(void **state) {
    (void)state;
    add(0, HT_WORK_MOVE, 200);
    add(1, HT_WORK_SPECIAL, 400);
    add(2, HT_WORK_FP32, 800);
    add(3, HT_WORK_MOVE, 1);
    for (uint32_t block = 1; block < 3; block++) {
        lead_to(0, block);
        lead_to(block, 3);
    }
    lead_to(0, 3);
    expect_first(lines_of(220), HT_WORK_MOVE, 100, HT_BECAUSE_UNKNOWN);
    expect_first(lines_of(1020), HT_WORK_FP32, 80, HT_BECAUSE_FP32_MATH);
    expect_first(lines_of(3400), HT_WORK_SPECIAL, 94, HT_BECAUSE_SPECIAL_FUNCTION);
}

static void a_loop_turns_for_as_long_as_was_measured(void **state) {
    (void)state;
    add(0, HT_WORK_MOVE, 1000);
    add(1, HT_WORK_FP32, 100);
    add(2, HT_WORK_MOVE, 1);
    blocks[1].loop = 1;
    lead_to(0, 1);
    lead_to(1, 1);
    lead_to(1, 2);
    expect_first(lines_of(5000), HT_WORK_FP32, 80, HT_BECAUSE_FP32_MATH);
}

static void a_loops_counting_goes_with_its_body(void **state) {
    (void)state;
    add(0, HT_WORK_MOVE, 1000);
    add(1, HT_WORK_FP32, 60);
    add(1, HT_WORK_INTEGER, 3);
    add(2, HT_WORK_MOVE, 1);
    for (uint32_t i = 59; i < 63; i++)
        blocks[1].listing[i].stall = 6;
    blocks[1].loop = 1;
    lead_to(0, 1);
    lead_to(1, 1);
    lead_to(1, 2);
    expect_first(lines_of(5000), HT_WORK_FP32, 80, HT_BECAUSE_FP32_MATH);
}

static void a_slow_step_is_not_taken_for_an_epilogue(void **state) {
    (void)state;
    add(0, HT_WORK_MOVE, 600);
    add(1, HT_WORK_FP32, 500);
    add(2, HT_WORK_MOVE, 1);
    blocks[1].reads_out = kernel.recorded_read_outs = 1;
    lead_to(0, 1);
    lead_to(0, 2);
    lead_to(1, 2);
    expect_first(lines_of(1100), HT_WORK_MOVE, 100, HT_BECAUSE_UNKNOWN);
}

static void a_producers_line_can_save_all_of_its_lateness(void **state) {
    (void)state;
    add(0, HT_WORK_FP32, 3000);
    add(0, HT_WORK_MOVE, 1000);
    ht_stretch turn = run_of(0, 4000);
    turn.cause = HT_CAUSE_SLOW_PRODUCER;
    expect_first(lines_in(&turn, 1, (ht_evidence){.resident_share = 1}), HT_WORK_FP32, 75,
                 HT_BECAUSE_FP32_MATH);
    turn.exposed /= 2;
    expect_first(lines_in(&turn, 1, (ht_evidence){.resident_share = 1}), HT_WORK_FP32, 100,
                 HT_BECAUSE_FP32_MATH);
}

// By their rates, the loads take 2,000 cycles.
static void loads_get_the_time_that_varies(void **state) {
    (void)state;
    add(0, HT_WORK_GLOBAL_LOAD, 280);
    add(0, HT_WORK_FP32, 1500);
    expect_first(lines_of(4400), HT_WORK_GLOBAL_LOAD, 65, HT_BECAUSE_GLOBAL_ACCESS);
    ht_stretch run = run_of(0, 3500);
    expect_first(lines_in(&run, 1, (ht_evidence){1, .slower_share = 0.5}), HT_WORK_GLOBAL_LOAD, 78,
                 HT_BECAUSE_GLOBAL_ACCESS);
}

// No code explains the second run.
static void conflicts_hold_up_the_code_after_them(void **state) {
    (void)state;
    add(0, HT_WORK_MOVE, 10);
    add(1, HT_WORK_SHARED_STORE, 64);
    add(2, HT_WORK_MOVE, 1);
    lead_to(0, 1);
    lead_to(1, 2);
    ht_stretch runs[] = {run_of(0, 5000), run_of(0, 3000)};
    runs[1].from = 0; // the exit, from which no path leads
    expect_first(lines_in(runs, 2, (ht_evidence){1, .banks_conflict = true}), HT_WORK_SHARED_STORE,
                 100, HT_BECAUSE_BANK_CONFLICTS);
    expect_first(lines_in(runs, 2, (ht_evidence){.resident_share = 1}), HT_WORK_SHARED_STORE, 62,
                 HT_BECAUSE_UNKNOWN);
}

static void bank_conflicts_are_claimed_only_if_counted(void **state) {
    (void)state;
    add(0, HT_WORK_FP32, 1000);
    add(0, HT_WORK_SHARED_STORE, 64);
    expect_first(lines_after(0, 5000, true), HT_WORK_SHARED_STORE, 80, HT_BECAUSE_BANK_CONFLICTS);
    expect_first(lines_of(5000), HT_WORK_SHARED_STORE, 80, HT_BECAUSE_UNKNOWN);
}

static void time_that_nothing_can_take_has_no_line(void **state) {
    (void)state;
    add(0, HT_WORK_FP32, 100);
    ht_lines lines = lines_of(10000);
    assert_true(lines.attributed_pct < 5);
    assert_int_equal(lines.because, HT_BECAUSE_UNKNOWN);
}

static void inlined_code_lies_under_its_caller(void **state) {
    (void)state;
    frame_count = 2;
    add(0, HT_WORK_FP32, 800);
    add(0, HT_WORK_SPECIAL, 300);
    ht_lines lines = lines_of(3200);
    expect_first(lines, CALLER, 100, HT_BECAUSE_SPECIAL_FUNCTION);
    assert_true(lines.items->measured);
    assert_int_equal(lines.items->inlined_count, 2);
    assert_int_equal(lines.items->inlined->frame.line, HT_WORK_SPECIAL);
    assert_false(lines.items->inlined->measured);
}

static void a_path_cannot_lead_out_of_the_source_dir(void **state) {
    (void)state;
    add(0, HT_WORK_FP32, 1);
    ht_source_file outside = {.path = "/../reports/test_lines.c"};
    kernel.files = &outside;
    ht_sources_find(&kernel, HT_SOURCE_DIR "/tests/format", &arena);
    assert_int_equal(outside.line_count, 0);
    ht_sources_find(&kernel, HT_SOURCE_DIR "/tests", &arena);
    assert_true(outside.line_count);
}

// As if its exponentials had been stores to shared memory, and had taken as long.
static void make_stores_of_exponentials(const ht_kernel *real) {
    for (ht_block *block = real->blocks; block < real->blocks + real->block_count; block++)
        for (ht_listed *at = block->listing; at < block->listing + block->listing_count; at++)
            if (at->executor == HT_ON_SPECIAL) {
                block->work[at->work].kind = HT_WORK_SHARED_STORE;
                *at = (ht_listed){.work = at->work};
                at[-1].stall = 1;
            }
}

// A real recording, altered, and given a count that it did not have.
static void counted_conflicts_reach_the_verdict_if_the_code_can_have_them(void **state) {
    (void)state;
    ht_trace *trace = sample_read(HT_SOURCE_DIR "/tests/recordings/lines/turns.htrace");
    ht_metric count = {.name = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
                       .value = 1.9e6};
    trace->launches->metrics = &count;
    trace->launches->metric_count = 1;
    for (int stores = 0; stores < 2; stores++) {
        if (stores)
            make_stores_of_exponentials(trace->launches->kernel);
        ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
        assert_int_equal(!!strstr(analysis->headline, "bank conflicts"), stores);
        assert_int_equal(!!strstr(analysis->verdict_finding->fix, "conflicts at attention.cu:86"),
                         stores);
        ht_analysis_free(analysis);
    }
    ht_trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_line_gets_what_its_removal_saves, start),
        cmocka_unit_test_setup(hidden_work_costs_nothing, start),
        cmocka_unit_test_setup(the_time_tells_which_branch_ran, start),
        cmocka_unit_test_setup(a_loop_turns_for_as_long_as_was_measured, start),
        cmocka_unit_test_setup(a_loops_counting_goes_with_its_body, start),
        cmocka_unit_test_setup(a_slow_step_is_not_taken_for_an_epilogue, start),
        cmocka_unit_test_setup(a_producers_line_can_save_all_of_its_lateness, start),
        cmocka_unit_test_setup(loads_get_the_time_that_varies, start),
        cmocka_unit_test_setup(conflicts_hold_up_the_code_after_them, start),
        cmocka_unit_test_setup(bank_conflicts_are_claimed_only_if_counted, start),
        cmocka_unit_test_setup(time_that_nothing_can_take_has_no_line, start),
        cmocka_unit_test_setup(inlined_code_lies_under_its_caller, start),
        cmocka_unit_test_setup(a_path_cannot_lead_out_of_the_source_dir, start),
        cmocka_unit_test(counted_conflicts_reach_the_verdict_if_the_code_can_have_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
