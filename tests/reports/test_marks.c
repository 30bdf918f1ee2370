// From a slow stretch to its marks, and from those to its lines, on a synthetic trace. A step is a
// batch, its wait, a loop of unknown turns, some global loads, and a little arithmetic.
#include "format/check.h"
#include "format/sample.h"

#include "diagnose/analysis.h"
#include "format/code.h"
#include "twin/marks.h"

enum {
    MMA_LINE = 10,
    LOOP_LINE = 20,
    LOAD_LINE = 30,
    MATH_LINE = 40,
    STEPS = 50,
    STRETCH = 8000, // cycles
    QUICK = 150,
    MOST_PARTS = 16,
};

static ht_arena arena;
static ht_source_file file = {.path = "synthetic.cu"};
static ht_loop loops[] = {{0}, {1}};

typedef struct builder {
    ht_kernel kernel;
    ht_marks marks;
    uint32_t offset;
    bool in_block;
} builder;

static ht_frame *frame_at(uint32_t line) {
    ht_frame *frame = HT_NEW(&arena, ht_frame, 1);
    frame->line = line;
    return frame;
}

static void lead_to(ht_block *block, uint32_t next) {
    HT_PUSH(&arena, block->next, block->next_count)->block = next;
}

static void end_with_site(builder *code, ht_site site) {
    site.offset = code->offset - HT_CODE_INSTRUCTION_BYTES;
    site.loop = site.kind != HT_SITE_EXIT;
    site.flags |= site.loop ? HT_SITE_PROBED | HT_SITE_IN_LOOP : 0;
    site.sass = "SASS";
    *HT_PUSH(&arena, code->kernel.sites, code->kernel.site_count) = site;
    code->in_block = false;
}

static ht_block *add(builder *code, uint32_t count, uint32_t loop, ht_work_kind kind, uint32_t line,
                     ht_listed listed) {
    ht_kernel *kernel = &code->kernel;
    while (count--) {
        if (!code->in_block && kernel->block_count)
            lead_to(&kernel->blocks[kernel->block_count - 1], kernel->block_count);
        if (!code->in_block)
            *HT_PUSH(&arena, kernel->blocks, kernel->block_count) =
                (ht_block){code->offset, .loop = loop};
        code->in_block = true;
        ht_block *block = &kernel->blocks[kernel->block_count - 1];
        listed.work = block->instructions++;
        *HT_PUSH(&arena, block->listing, block->listing_count) = listed;
        *HT_PUSH(&arena, block->work, block->work_count) =
            (ht_work){kind, .count = 1, .bytes = 4, .frames = frame_at(line), .frame_count = 1};
        code->offset += HT_CODE_INSTRUCTION_BYTES;
        for (uint32_t i = 0; i < code->marks.count; i++)
            if (code->marks.offsets[i] + HT_CODE_INSTRUCTION_BYTES == code->offset)
                end_with_site(code, (ht_site){.kind = HT_SITE_MARK});
    }
    return &kernel->blocks[kernel->block_count - 1];
}

// With `hoisted`, the loads are issued before the loop, and used after it.
static ht_kernel kernel_with(ht_marks marks, bool hoisted) {
    const ht_listed plain = {.stall = 1}, load = {.stall = 1, .sets = 1};
    builder code = {
        {.name = "synthetic", .files = &file, .file_count = 1, .loops = loops, .loop_count = 2},
        .marks = marks};
    add(&code, 1, 1, HT_WORK_OTHER, MMA_LINE, (ht_listed){.executor = HT_ON_TENSOR});
    end_with_site(&code, (ht_site){.kind = HT_SITE_WGMMA_COMMIT,
                                   .mma_count = 4,
                                   .tensor_cycles = 512,
                                   .flops = 1 << 21,
                                   .frames = frame_at(MMA_LINE),
                                   .frame_count = 1});
    add(&code, 1, 1, HT_WORK_OTHER, MMA_LINE, plain);
    end_with_site(&code, (ht_site){.kind = HT_SITE_WGMMA_WAIT});
    add(&code, hoisted ? 8 : 0, 1, HT_WORK_GLOBAL_LOAD, LOAD_LINE, load);
    add(&code, 2, 1, HT_WORK_INTEGER, LOOP_LINE, plain);
    code.in_block = false;
    ht_block *loop = add(&code, 40, 2, HT_WORK_FP32, LOOP_LINE, plain);
    lead_to(loop, code.kernel.block_count - 1);
    code.in_block = false;
    add(&code, 2, 1, HT_WORK_INTEGER, LOAD_LINE, plain);
    add(&code, hoisted ? 0 : 8, 1, HT_WORK_GLOBAL_LOAD, LOAD_LINE, load);
    add(&code, 1, 1, HT_WORK_FP32, MATH_LINE, (ht_listed){.stall = 1, .awaits = 1});
    add(&code, 100, 1, HT_WORK_FP32, MATH_LINE, plain);
    lead_to(add(&code, 1, 1, HT_WORK_OTHER, MATH_LINE, plain), 0);
    code.in_block = false;
    add(&code, 1, 0, HT_WORK_OTHER, MATH_LINE, plain);
    end_with_site(&code, (ht_site){.kind = HT_SITE_EXIT});
    return code.kernel;
}

// The stretch takes `cycles`, nearly all of them in the piece before the site `slow`.
static ht_warp run_warp(const ht_kernel *kernel, uint64_t cycles, uint32_t slow, ht_event *events) {
    ht_warp warp = {.flags = HT_WARP_STARTED | HT_WARP_EXITED, .entry_clock = 1000};
    uint64_t now = warp.entry_clock, marks = kernel->site_count - 3;
    for (int step = 0; step < STEPS; step++)
        for (uint32_t site = 0; site + 1 < kernel->site_count; site++) {
            if (site != 1)
                now += site == slow && (site || step) ? cycles - marks * QUICK : QUICK;
            uint64_t begin = now;
            now += site == 0 ? 20 : site == 1 ? 540 : 0;
            events[warp.event_count++] = (ht_event){begin, now, .site = (uint16_t)site};
        }
    warp.exit_clock = now + QUICK;
    warp.exit_timer = (warp.exit_clock - warp.entry_clock) * 2 / 3;
    return warp;
}

static ht_marks marks_for(const ht_kernel *kernel, uint64_t cycles) {
    ht_event events[STEPS * MOST_PARTS];
    ht_warp warp = run_warp(kernel, cycles, 0, events);
    ht_stretch_times times = {0};
    ht_stretch_times_add(&times, kernel, &warp, events);
    ht_marks marks = ht_marks_choose(kernel, &times);
    ht_stretch_times_free(&times);
    return marks;
}

static void write_launch(ht_writer *writer, const ht_kernel *kernel, uint32_t flags,
                         uint64_t cycles, uint32_t slow) {
    ht_launch launch = {.kernel = ht_writer_kernel(writer, kernel),
                        .device = sample_device.ordinal,
                        .flags = flags,
                        .grid = {1, 1, 1},
                        .block = {128, 1, 1},
                        .shape = 7,
                        .available_sms = 1};
    ht_event events[STEPS * MOST_PARTS];
    ht_warp warp = run_warp(kernel, cycles, slow, events);
    ht_writer_launch_begin(writer, &launch);
    for (; warp.warp < 4; warp.warp++)
        ht_writer_warp(writer, &warp, events);
    ht_writer_launch_end(writer);
}

typedef struct recording {
    bool hoisted;
    uint32_t marked_flags;  // 0 for no such launch
    uint64_t marked_cycles; // of its stretch
    uint32_t slow;
} recording;

static ht_trace *record(recording wanted) {
    ht_kernel plain = kernel_with((ht_marks){0}, wanted.hoisted);
    ht_kernel marked = kernel_with(marks_for(&plain, STRETCH), wanted.hoisted);
    ht_writer *writer = sample_open("marks.htrace", 1);
    if (wanted.marked_flags)
        write_launch(writer, &marked, wanted.marked_flags, wanted.marked_cycles, wanted.slow);
    write_launch(writer, &plain, 0, STRETCH, 0);
    sample_close(writer);
    return sample_read("marks.htrace");
}

static void expect_first(recording wanted, uint32_t line, bool measured, ht_because because) {
    ht_trace *trace = record(wanted);
    assert_int_equal(trace->launch_count, 1);
    assert_int_equal(trace->launches->id, 1);
    ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
    const ht_finding *finding = analysis->verdict_finding;
    assert_int_equal(finding->cause, HT_CAUSE_EXPOSED_COMPUTE);
    assert_int_equal(finding->lines.items->frame.line, line);
    assert_int_equal(finding->lines.items->measured, measured);
    assert_int_equal(finding->because, because);
    assert_in_range(finding->lines.items->share_pct, 88, 100);
    assert_in_range(finding->lines.attributed_pct, 98, 100);
    ht_analysis_free(analysis);
    ht_trace_close(trace);
}

static void marks_go_after_the_loop_and_after_the_first_use_of_the_loads(void **state) {
    (void)state;
    ht_kernel kernel = kernel_with((ht_marks){0}, false);
    ht_marks marks = marks_for(&kernel, STRETCH);
    assert_int_equal(marks.count, 2);
    assert_int_equal(marks.offsets[0], 44 * HT_CODE_INSTRUCTION_BYTES);
    assert_int_equal(marks.offsets[1], 54 * HT_CODE_INSTRUCTION_BYTES);
}

static void there_are_none_without_slowness_lines_or_a_second_suspect(void **state) {
    (void)state;
    ht_kernel kernel = kernel_with((ht_marks){0}, false);
    assert_int_equal(marks_for(&kernel, 800).count, 0);
    kernel.file_count = 0;
    assert_int_equal(marks_for(&kernel, STRETCH).count, 0);
    kernel.file_count = 1;
    kernel.blocks[3].loop = 1;
    assert_int_equal(marks_for(&kernel, STRETCH).count, 0);
}

static void the_marks_overrule_the_estimate(void **state) {
    (void)state;
    expect_first((recording){0}, LOOP_LINE, false, HT_BECAUSE_FP32_MATH);
    expect_first((recording){false, HT_LAUNCH_MARKED, STRETCH + 60, 3}, LOAD_LINE, true,
                 HT_BECAUSE_GLOBAL_ACCESS);
    expect_first((recording){false, HT_LAUNCH_MARKED, STRETCH + 60, 2}, LOOP_LINE, true,
                 HT_BECAUSE_FP32_MATH);
}

static void a_wait_after_a_mark_goes_to_the_load_before_it(void **state) {
    (void)state;
    expect_first((recording){true, HT_LAUNCH_MARKED, STRETCH, 4}, LOAD_LINE, true,
                 HT_BECAUSE_GLOBAL_ACCESS);
}

static void a_marked_launch_that_took_another_time_says_nothing(void **state) {
    (void)state;
    expect_first((recording){false, HT_LAUNCH_MARKED, STRETCH / 2, 3}, LOOP_LINE, false,
                 HT_BECAUSE_FP32_MATH);
}

static void a_marked_launch_that_hung_is_shown(void **state) {
    (void)state;
    ht_trace *trace = record(
        (recording){false, HT_LAUNCH_MARKED | HT_LAUNCH_UNFINISHED | HT_LAUNCH_STUCK, STRETCH, 3});
    assert_int_equal(trace->launch_count, 2);
    assert_null(trace->launches[1].marked);
    ht_analysis *analysis = ht_analyse(trace, trace->launches, NULL);
    assert_true(analysis->hung);
    ht_analysis_free(analysis);
    ht_trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_go_after_the_loop_and_after_the_first_use_of_the_loads),
        cmocka_unit_test(there_are_none_without_slowness_lines_or_a_second_suspect),
        cmocka_unit_test(the_marks_overrule_the_estimate),
        cmocka_unit_test(a_wait_after_a_mark_goes_to_the_load_before_it),
        cmocka_unit_test(a_marked_launch_that_took_another_time_says_nothing),
        cmocka_unit_test(a_marked_launch_that_hung_is_shown),
    };
    int failed = cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
    ht_arena_free(&arena);
    return failed;
}
