// Stages, steps and tiles of habits that no recording has, as synthetic traces of one CTA.
//
// A warp's script is a letter below for each event. "(...)9" repeats,
// and "." is other work. A warp whose script is "=" is muted.
#include "format/check.h"
#include "format/sample.h"

#include <math.h>
#include <stdlib.h>

#include "diagnose/analysis.h"
#include "model/tile_phases.h"

enum {
    MOST_EVENTS = 2000,
    RUN = 96, // tensor cycles
    SPAN = 40 * RUN,
    WORK = 1000,
    PASS = 20,
    GROUP_FLOPS = 4096, // in a cycle of all four tensor cores
};

#define RUN_OF(cycles) .mma_count = 12, .tensor_cycles = (cycles), .flops = (cycles)*GROUP_FLOPS / 4

static const char LETTERS[] = "012bmncS";
static ht_site sites[] = {
    {.kind = HT_SITE_COPY_WAIT, .argument = 0},
    {.kind = HT_SITE_COPY_WAIT, .argument = 1},
    {.kind = HT_SITE_COPY_WAIT, .argument = 2},
    {.kind = HT_SITE_BARRIER_SYNC},
    {.kind = HT_SITE_MMA_RUN, RUN_OF(RUN), .accumulators = 1},
    {.kind = HT_SITE_MMA_RUN, RUN_OF(RUN / 3), .accumulators = 1},
    {.kind = HT_SITE_COPY_COMMIT, .flags = HT_SITE_COMMITS_LOADS},
    // An outline's span.
    {.kind = HT_SITE_WGMMA_COMMIT,
     .mma_count = 1,
     .tensor_cycles = RUN,
     .flops = RUN * GROUP_FLOPS},
};

typedef struct runner {
    ht_event events[MOST_EVENTS];
    uint32_t count;
    uint64_t now;
} runner;

static void run_letter(runner *run, char letter) {
    uint16_t site = (uint16_t)(strchr(LETTERS, letter) - LETTERS);
    ht_event *event = &run->events[run->count++];
    *event = (ht_event){.begin = run->now += PASS, .site = site};
    if (letter == 'S') {
        event->flags = HT_EVENT_MATH_SPAN | HT_EVENT_HAS_VALUE;
        event->value = SPAN;
        run->now += 3 * SPAN;
    } else if (letter != 'c') {
        run->now += PASS + 2 * sites[site].tensor_cycles;
    }
    event->end = run->now;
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
            run_letter(run, *at);
        }
    }
}

// `scripts` ends with NULL.
static ht_analysis *analyse(const char *const *scripts) {
    uint32_t count = 0;
    while (scripts[count])
        count++;
    for (uint32_t i = 0; i < HT_COUNT(sites); i++) {
        sites[i].offset = 16 * i;
        sites[i].flags |= HT_SITE_PROBED;
    }
    ht_writer *writer = sample_open("synthetic.htrace", 7);
    ht_launch launch = sample_launch(1, 1, count, 0);
    launch.available_sms = 1;
    launch.detail = strchr(scripts[0], 'S') ? HT_DETAIL_OUTLINE : HT_DETAIL_PIPELINE;
    launch.kernel = ht_writer_kernel(
        writer, &(ht_kernel){"synthetic", .sites = sites, .site_count = HT_COUNT(sites)});
    ht_writer_launch_begin(writer, &launch);
    for (uint32_t i = 0; i < count; i++) {
        runner run = {0};
        run_script(&run, scripts[i]);
        ht_warp warp = {.warp = (uint16_t)i, .event_count = run.count, .exit_clock = run.now};
        warp.flags = HT_WARP_STARTED | HT_WARP_EXITED | (*scripts[i] == '=' ? HT_WARP_MUTED : 0);
        ht_writer_warp(writer, &warp, run.events);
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

static void with_no_copies_a_step_is_a_turn_of_the_loop(void **state) {
    (void)state;
    ht_analysis *analysis = ANALYSE(GROUP("(b m . n b)20 ."));
    assert_true(analysis->steps_per_tile == 20);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_of_mma_sync_have_their_buffers_as_stages),
        cmocka_unit_test(each_warp_on_mma_sync_has_a_quarter_of_the_cores),
        cmocka_unit_test(with_no_copies_a_step_is_a_turn_of_the_loop),
        cmocka_unit_test(idle_time_inside_a_run_of_mma_sync_is_explained),
        cmocka_unit_test(an_outline_has_tiles_and_tensor_time),
        cmocka_unit_test(an_outline_has_the_phases_of_its_spans),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
