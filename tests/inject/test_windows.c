// --timeline sampled and off. On the mock driver.
#include "scenario.h"

#include <unistd.h>

static mock_job job;

static void launch(int steps, int count) {
    job.module = job.module ? job.module : scenario_module(2);
    for (int i = 0; i < count; i++)
        scenario_launch(scenario_function(job.module, "first"), &job, steps, NULL);
    CALL(cuCtxSynchronize());
}

static void step_until_timeline_is(bool on) {
    while (mock_records_kernels() != on) {
        launch(STEPS, 1);
        usleep(2000);
    }
}

static void meet_a_shape_while_it_is_off(void) {
    step_until_timeline_is(false);
    launch(STEPS, 500);
    launch(2 * STEPS, 30);
}

TEST(with_no_timeline_traced_launches_and_their_neighbours_are_still_timed) {
    const outcome *result = RUN(meet_a_shape_while_it_is_off, HT_ENV_TIMELINE "=off");
    const ht_part *part = result->trace->parts;
    assert_int_equal(part->process.timeline, HT_TIMELINE_OFF);
    assert_int_equal(part->window_count, 2);
    assert_int_equal(result->trace->launch_count, 8);
    for (size_t i = 0; i < result->trace->launch_count; i++)
        assert_true(result->trace->launches[i].untraced_count > 0);
    assert_true(result->activity_count + 500 <= shape_of(result, "first", STEPS)->launches + 30);
}

static void run_until_the_next_sample(void) {
    step_until_timeline_is(false);
    step_until_timeline_is(true);
    launch(STEPS, 5);
}

TEST(a_sampled_timeline_comes_back_by_itself) {
    const outcome *result = RUN(run_until_the_next_sample, HT_ENV_TIMELINE "=sampled");
    const ht_part *part = result->trace->parts;
    const ht_activity *last = &result->activities[result->activity_count - 1];
    assert_int_equal(part->window_count, 2);
    assert_in_range(last->start_ns, part->windows[1].start_ns, part->windows[1].end_ns);
    assert_int_equal(last->size_or_shape, shape_of(result, "first", STEPS)->id);
}

static void linger(void) {
    launch(STEPS, 30);
    usleep(500000);
    REQUIRE(mock_records_kernels());
}

TEST(a_cupti_that_could_deadlock_keeps_its_timeline) {
    const outcome *result = RUN(linger, HT_ENV_TIMELINE "=off", "MOCK_QUIRK=cupti-13.0");
    assert_int_equal(result->trace->parts->window_count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(with_no_timeline_traced_launches_and_their_neighbours_are_still_timed),
        SCENARIO(a_sampled_timeline_comes_back_by_itself),
        SCENARIO(a_cupti_that_could_deadlock_keeps_its_timeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
