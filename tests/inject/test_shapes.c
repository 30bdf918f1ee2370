// Which launches are one shape, which shapes are traced, and where they come from. On the mock
// driver.
#include "scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <string.h>

static mock_job job;

static void launch(const char *kernel, int steps, int count) {
    job.module = job.module ? job.module : scenario_module(2);
    for (int i = 0; i < count; i++)
        scenario_launch(scenario_function(job.module, kernel), &job, steps, NULL);
}

static void launch_and_wait(const char *kernel, int steps, int count) {
    launch(kernel, steps, count);
    CALL(cuCtxSynchronize());
}

static size_t shape_count(const outcome *result) {
    return result->trace->parts->shape_count;
}

static void assert_every_kernel_has_its_shape(const outcome *result) {
    const ht_part *part = result->trace->parts;
    for (const ht_shape *shape = part->shapes; shape < part->shapes + part->shape_count; shape++) {
        uint64_t launches = 0;
        for (size_t i = 0; i < result->activity_count; i++)
            launches += result->activities[i].kind == HT_ACTIVITY_KERNEL &&
                        result->activities[i].size_or_shape == shape->id;
        assert_int_equal(launches, shape->launches);
    }
    for (size_t i = 0; i < result->activity_count; i++)
        if (result->activities[i].kind == HT_ACTIVITY_KERNEL)
            assert_non_null(ht_part_shape(part, result->activities[i].size_or_shape));
}

static void warm_up_small(void) {
    launch_and_wait("first", 10, 31);
    launch_and_wait("first", STEPS, 200);
    launch_and_wait("plain", STEPS, 3);
}

TEST(a_shape_that_comes_late_is_traced_as_the_first_was) {
    const outcome *result = RUN(warm_up_small, NULL);
    assert_string_equal(traced(result, "first"), "0 2 7 20 31 33 38 51");
    assert_every_kernel_has_its_shape(result);
    const ht_shape *late = shape_of(result, "first", STEPS);
    assert_int_equal(result->trace->launches[4].launch.shape, late->id);
    assert_int_equal(late->flags, HT_SHAPE_HAS_PIPELINE);
    assert_int_equal(late->grid[0] * late->block[0], CTAS * WARPS * 32);
    assert_int_equal(late->traced, 4);
    assert_int_equal(shape_of(result, "plain", STEPS)->flags, 0);
    uint64_t id = late->id;
    result = RUN(warm_up_small, HT_ENV_LAUNCH_SKIP "=29", HT_ENV_LAUNCH_COUNT "=2");
    assert_string_equal(traced(result, "first"), "29 30");
    late = shape_of(result, "first", STEPS);
    assert_non_null(strstr(late->not_traced, "--launch-skip"));
    assert_int_equal(late->id, id);
}

static void count_up(void) {
    for (int i = 0; i < 300; i++)
        launch("plain", 1000 * i, 1);
    CALL(cuCtxSynchronize());
}

static void count_up_and_stay(void) {
    count_up();
    launch_and_wait("plain", 77, 50);
}

TEST(an_argument_that_changes_with_every_launch_makes_no_new_shape) {
    const outcome *result = RUN(count_up, NULL);
    assert_int_equal(shape_count(result), 1);
    assert_every_kernel_has_its_shape(result);
    result = RUN(count_up_and_stay, NULL);
    assert_int_equal(shape_count(result), 2);
    assert_every_kernel_has_its_shape(result);
}

static void grow_a_cache(void) {
    for (int length = 2048; length < 2078; length++)
        launch_and_wait("plain", length, 4);
    launch_and_wait("plain", 4096, 4);
}

static void try_neighbours(void) {
    for (int length = 4096; length < 4100; length++)
        launch_and_wait("plain", length, 4);
}

TEST(sizes_that_creep_are_one_shape_but_a_few_close_ones_are_not) {
    const outcome *result = RUN(grow_a_cache, NULL);
    assert_int_equal(shape_count(result), 2);
    assert_int_equal(shape_of(result, "plain", 4096)->flags, 0);
    const ht_part *part = result->trace->parts;
    assert_int_equal(part->shapes[0].flags | part->shapes[1].flags, HT_SHAPE_VARIES);
    assert_every_kernel_has_its_shape(result);
    assert_int_equal(shape_count(RUN(try_neighbours, NULL)), 4);
}

static void launch_grid(unsigned ctas) {
    mock_job *argument = &job;
    CALL(cuLaunchKernel(scenario_function(job.module, "first"), ctas, 1, 1, 32, 1, 1, 0, NULL,
                        (void *[]){&argument, &(int){2}}, NULL));
    CALL(cuCtxSynchronize());
}

static void never_repeat_until_the_end(void) {
    job.module = scenario_module(2);
    for (unsigned ctas = 1; ctas <= 200; ctas++)
        launch_grid(ctas);
    for (int i = 0; i < 30; i++)
        launch_grid(300);
}

TEST(shapes_that_never_repeat_have_a_budget_and_leave_room_for_one_that_does) {
    const outcome *result = RUN(never_repeat_until_the_end, NULL);
    assert_every_kernel_has_its_shape(result);
    const ht_part *part = result->trace->parts;
    int traced_once = 0, mixed = 0;
    for (const ht_shape *shape = part->shapes; shape < part->shapes + part->shape_count; shape++) {
        assert_true(shape->traced || shape->not_traced);
        assert_true(shape->traced > 1 || shape->grid[0] != 300);
        traced_once += shape->traced == 1;
        mixed += !!(shape->flags & HT_SHAPE_MIXED);
    }
    assert_int_equal(traced_once, 16);
    assert_int_equal(mixed, 1);
    assert_int_equal(part->shape_count, 128 + 1 + 1);
}

static void capture_in_a_range(void) {
    CUstream stream = scenario_stream();
    CUgraph source;
    CUgraphExec graph;
    nvtxRangePushA("model");
    nvtxRangePushA("warm-up");
    launch_and_wait("plain", STEPS, 1);
    launch_and_wait("plain", 7, 1);
    nvtxRangePop();
    nvtxRangePushA("layer");
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, stream);
    scenario_launch(scenario_function(job.module, "plain"), &job, STEPS, stream);
    CALL(cuStreamEndCapture(stream, &source));
    nvtxRangePop();
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
    for (int i = 0; i < 70; i++)
        CALL(cuGraphLaunch(graph, stream));
    launch_and_wait("plain", 7, 7);
    nvtxRangePop();
}

TEST(an_origin_is_that_of_the_capture_or_of_a_late_launch) {
    const outcome *result = RUN(capture_in_a_range, NULL);
    assert_every_kernel_has_its_shape(result);
    assert_string_equal(result->trace->launches[1].launch.origin.nvtx, "model/layer");
    assert_string_equal(shape_of(result, "plain", STEPS)->origin.nvtx, "model/layer");
    assert_int_equal(shape_of(result, "plain", STEPS)->flags, HT_SHAPE_IN_GRAPH);
    assert_string_equal(shape_of(result, "plain", 7)->origin.nvtx, "model");
}

TEST(a_range_has_the_correlations_of_its_launches) {
    const outcome *result = RUN(capture_in_a_range, NULL);
    const ht_activity *end = result->activities + result->activity_count;
    int inside = 0;
    for (const ht_activity *range = result->activities; range < end; range++)
        for (const ht_activity *item = result->activities; item < end; item++)
            inside += !strcmp(range->name, "warm-up") && item->kind == HT_ACTIVITY_KERNEL &&
                      item->correlation > range->correlation &&
                      item->correlation <= range->size_or_shape;
    assert_int_equal(inside, 2);
}

static void write_much(void) {
    for (int shape = 0; shape < 6; shape++)
        for (int i = 0; i < 2; i++) {
            job.module = job.module ? job.module : scenario_module(2);
            mock_job *argument = &job;
            CALL(cuLaunchKernel(scenario_function(job.module, "first"), 16 + shape, 1, 1, 32, 1, 1,
                                0, NULL, (void *[]){&argument, &(int){60000}}, NULL));
            CALL(cuCtxSynchronize());
        }
}

TEST(with_many_shapes_large_launches_keep_the_events_of_some_sms) {
    const char *large = HT_ENV_BUFFER "=8000000", *quirk = "MOCK_QUIRK=many-sms";
    ht_trace *trace = RUN(write_much, large, quirk)->trace;
    assert_int_equal(trace->launches[0].event_count, 16 * 60000);
    const ht_traced_launch *last = &trace->launches[trace->launch_count - 1];
    const ht_warp *warps = ht_trace_warps(trace, last, NULL);
    assert_int_equal(last->warp_count, 21);
    assert_in_range(last->event_count, 4 * 60000, 8 * 60000);
    for (size_t i = 0; i < last->warp_count; i++)
        assert_int_equal(warps[i].event_count, warps[i].flags & HT_WARP_UNSELECTED ? 0 : 60000);
    assert_int_equal(last->lost_records, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(a_shape_that_comes_late_is_traced_as_the_first_was),
        SCENARIO(an_argument_that_changes_with_every_launch_makes_no_new_shape),
        SCENARIO(sizes_that_creep_are_one_shape_but_a_few_close_ones_are_not),
        SCENARIO(shapes_that_never_repeat_have_a_budget_and_leave_room_for_one_that_does),
        SCENARIO(an_origin_is_that_of_the_capture_or_of_a_late_launch),
        SCENARIO(a_range_has_the_correlations_of_its_launches),
        SCENARIO(with_many_shapes_large_launches_keep_the_events_of_some_sms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
