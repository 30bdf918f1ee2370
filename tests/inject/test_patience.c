// When the program is kept waiting for the patcher, and when it is not. On the mock driver.
#include "scenario.h"

#include <string.h>
#include <unistd.h>

static void launch(mock_job *job, const char *kernel, int count) {
    for (int i = 0; i < count; i++)
        scenario_launch(scenario_function(job->module, kernel), job, STEPS, NULL);
}

// Returns with the patcher held. Had a launch waited for it, this would not have returned.
static void meet_a_new_kernel_in_a_loop(mock_job *late) {
    static mock_job early;
    early.module = scenario_module(1);
    late->module = scenario_module(2);
    launch(&early, "first", 1);
    launch(&early, "second", 1);
    launch(&early, "first", 1);
    scenario_hold_patcher(true);
    launch(late, "first", 5);
}

static void wait_and_go_round_again(void) {
    static mock_job late;
    meet_a_new_kernel_in_a_loop(&late);
    scenario_hold_patcher(false);
    CALL(cuCtxSynchronize());
    REQUIRE(late.runs == 5 && !late.twin_runs);
    launch(&late, "first", 1);
    CALL(cuCtxSynchronize());
    REQUIRE(late.twin_runs == 1);
}

static const ht_shape *late_shape(const outcome *result) {
    const ht_shape *shape = result->trace->parts->shapes;
    while (shape->launches < 5)
        shape++;
    return shape;
}

TEST(a_loop_runs_the_original_while_its_kernel_is_patched_and_has_it_next_time_round) {
    const outcome *result = RUN(wait_and_go_round_again, NULL);
    assert_string_equal(traced(result, "first"), "0 5");
    assert_int_equal(late_shape(result)->dropped, 1);
    assert_true(result->trace->parts->stall_count > 0);
}

static void end_at_once(void) {
    static mock_job late;
    meet_a_new_kernel_in_a_loop(&late);
    scenario_hold_patcher(false);
}

TEST(a_kernel_that_was_still_being_patched_says_so_and_is_cached_for_the_next_run) {
    const outcome *result = RUN(end_at_once, NULL);
    assert_non_null(strstr(late_shape(result)->not_traced, "still being patched"));
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "still being patched"), 1);
    assert_int_equal(RUN(end_at_once, NULL)->patches, 0);
}

static void launch_each_kernel_in_turn(void) {
    mock_job jobs[] = {{.module = scenario_module(1)}, {.module = scenario_module(2)}};
    launch(&jobs[0], "first", 2);
    launch(&jobs[0], "second", 1);
    launch(&jobs[1], "first", 1);
    CALL(cuCtxSynchronize());
}

TEST(a_program_that_does_not_loop_has_each_first_launch_traced) {
    assert_int_equal(RUN(launch_each_kernel_in_turn, NULL)->trace->launch_count, 3);
}

static void loop_for_long(void) {
    mock_job early = {.module = scenario_module(1)}, late = {.module = scenario_module(2)};
    for (int step = 0; step < 120; step++) {
        if (step == 110)
            scenario_hold_patcher(true);
        launch(&late, "first", step >= 110);
        for (int i = 0; i < 3; i++)
            launch(&early, i % 2 ? "second" : "first", 1);
        CALL(cuCtxSynchronize());
    }
    scenario_hold_patcher(false);
    while (!late.twin_runs) {
        launch(&late, "first", 1);
        CALL(cuCtxSynchronize());
    }
}

TEST(a_loop_that_has_come_round_often_never_waits) {
    assert_int_equal(RUN(loop_for_long, NULL)->trace->parts->note_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(a_loop_runs_the_original_while_its_kernel_is_patched_and_has_it_next_time_round),
        SCENARIO(a_kernel_that_was_still_being_patched_says_so_and_is_cached_for_the_next_run),
        SCENARIO(a_program_that_does_not_loop_has_each_first_launch_traced),
        SCENARIO(a_loop_that_has_come_round_often_never_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
