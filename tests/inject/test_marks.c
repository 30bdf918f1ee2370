// When a twin with marks is made, and which launches run it. On the mock driver.
#include "scenario.h"

#include <unistd.h>

#define DEFAULTS HT_ENV_DETAIL "="
#define SLOW "MOCK_STEP_CYCLES=5000"

enum {
    USUAL_TWIN_RUNS = 6,
    USUAL_PATCHES = 2,
};

static mock_job job;

static void launch_and_wait(int count) {
    job.module = job.module ? job.module : scenario_module(2);
    for (int i = 0; i < count; i++) {
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
        CALL(cuCtxSynchronize());
    }
}

static void run_briefly(void) {
    launch_and_wait(30);
}

static void run_until_marked(void) {
    for (int i = 0; i < 20000 && job.twin_runs < USUAL_TWIN_RUNS + 2; i++, usleep(1000))
        launch_and_wait(1);
    launch_and_wait(10);
    REQUIRE(job.twin_runs == USUAL_TWIN_RUNS + 2);
}

// Had anything waited for the patcher, the trace would have a stall of 30 s.
static void run_with_the_patcher_held(void) {
    launch_and_wait(1);
    scenario_hold_patcher(true);
    launch_and_wait(40);
    REQUIRE(job.twin_runs == USUAL_TWIN_RUNS);
    scenario_hold_patcher(false);
    run_until_marked();
}

TEST(an_unexplained_stretch_gets_two_later_launches_that_nothing_waits_for) {
    const outcome *result = RUN(run_with_the_patcher_held, DEFAULTS, SLOW);
    assert_int_equal(result->patches, USUAL_PATCHES + 1);
    assert_string_equal(traced(result, "first"), "0 2 4 6 7 20");
    const ht_part *part = result->trace->parts;
    assert_int_equal(part->note_count, 0);
    for (size_t i = 0; i < part->stall_count; i++)
        assert_true(part->stalls[i].end_ns - part->stalls[i].start_ns < 20e9);

    const ht_traced_launch *marked = result->trace->launches[1].marked;
    assert_non_null(marked);
    assert_int_equal(marked->launch.flags, HT_LAUNCH_MARKED);
    assert_true(marked->launch.ordinal > 40);
    assert_int_equal(marked->kernel->sites[1].kind, HT_SITE_MARK);
    assert_int_equal(marked->event_count, CTAS * WARPS * STEPS);
    int twins = 0; // so that they are no one's baseline
    for (size_t i = 0; i < result->activity_count; i++)
        twins += !!(result->activities[i].flags & HT_ACTIVITY_TRACED);
    assert_int_equal(twins, USUAL_TWIN_RUNS + 2);
}

TEST(a_short_program_leaves_the_twin_in_the_cache) {
    assert_int_equal(RUN(run_briefly, DEFAULTS, SLOW)->patches, USUAL_PATCHES + 1);
    assert_int_equal(RUN(run_until_marked, DEFAULTS, SLOW)->patches, 0);
}

TEST(a_stretch_that_its_code_explains_costs_no_patch) {
    assert_int_equal(RUN(run_briefly, DEFAULTS, "MOCK_STEP_CYCLES=300")->patches, USUAL_PATCHES);
}

TEST(launches_or_a_detail_that_the_user_chose_get_no_marks) {
    assert_int_equal(RUN(run_briefly, DEFAULTS, SLOW, HT_ENV_LAUNCH_COUNT "=9")->patches, 1);
    assert_int_equal(RUN(run_briefly, SLOW, HT_ENV_DETAIL "=pipeline")->patches, 0);
}

static void run_for_a_while(void) {
    for (int i = 0; i < 100; i++, usleep(1000))
        launch_and_wait(1);
    REQUIRE(job.twin_runs == USUAL_TWIN_RUNS);
}

TEST(a_twin_whose_marks_are_refused_never_runs) {
    const outcome *result = RUN(run_for_a_while, DEFAULTS, SLOW, "MOCK_QUIRK=no-marks");
    assert_int_equal(result->patches, USUAL_PATCHES + 1);
    assert_int_equal(result->trace->parts->note_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(an_unexplained_stretch_gets_two_later_launches_that_nothing_waits_for),
        SCENARIO(a_short_program_leaves_the_twin_in_the_cache),
        SCENARIO(a_stretch_that_its_code_explains_costs_no_patch),
        SCENARIO(launches_or_a_detail_that_the_user_chose_get_no_marks),
        SCENARIO(a_twin_whose_marks_are_refused_never_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
