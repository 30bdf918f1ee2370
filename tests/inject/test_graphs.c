// CUDA graphs. On the mock driver.
#include "scenario.h"

#include <string.h>

static CUgraph capture(CUstream stream, mock_job *job, int steps) {
    CUgraph graph;
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scenario_launch(scenario_function(job->module, "first"), job, steps, stream);
    scenario_launch(scenario_function(job->module, "plain"), job, steps, stream);
    scenario_launch(scenario_function(job->module, "second"), job, steps, stream);
    CALL(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void replay(CUgraphExec graph, CUstream stream, int count) {
    for (int i = 0; i < count; i++)
        CALL(cuGraphLaunch(graph, stream));
    CALL(cuStreamSynchronize(stream));
}

static void replay_and_update(void) {
    mock_job before = {.module = scenario_module(1)}, after = {.module = before.module};
    CUstream stream = scenario_stream();
    CUgraph source = capture(stream, &before, STEPS);
    CUgraphExec graph;
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
    CALL(cuGraphDestroy(source));
    replay(graph, stream, 100);
    CALL(cuGraphExecUpdate(graph, capture(stream, &after, 2 * STEPS), NULL));
    replay(graph, stream, 100);
    REQUIRE(before.runs == 300 && after.runs == 300);
    CALL(cuGraphExecDestroy(graph));
    REQUIRE(mock_graph_is_destroyed(source));
}

TEST(chosen_replays_are_traced_before_and_after_an_update) {
    const outcome *result = RUN(replay_and_update, NULL);
    assert_string_equal(traced(result, "first"), "0 2 7 20 100 102 107 120");
    assert_string_equal(traced(result, "second"), "0 2 7 20 100 102 107 120");
    assert_int_equal(result->activity_count, 200 * (3 + 1)); // the nodes, and the whole replay
    for (size_t i = 0; i < result->trace->launch_count; i++) {
        const ht_traced_launch *launch = &result->trace->launches[i];
        assert_int_equal(launch->event_count, CTAS * WARPS * STEPS * (i < 8 ? 1 : 2));
        assert_true(launch->launch.graph_node && launch->duration_ns && launch->untraced_count);
    }
}

TEST(other_replays_have_outlines) {
    const outcome *result = RUN(replay_and_update, HT_ENV_DETAIL "=");
    assert_string_equal(traced(result, "second"), "0 2 4 6 7 20 100 102 104 106 107 120");
    assert_int_equal(result->trace->launches[4].launch.detail, HT_DETAIL_OUTLINE);
}

TEST(named_launches_count_nodes_by_kernel) {
    const outcome *result = RUN(replay_and_update, HT_ENV_KERNEL "=second",
                                HT_ENV_LAUNCH_SKIP "=136", HT_ENV_LAUNCH_COUNT "=2");
    assert_string_equal(traced(result, "first"), "");
    assert_string_equal(traced(result, "second"), "136 137");
}

TEST(a_node_that_cannot_be_swapped_runs_as_it_is) {
    const outcome *result = RUN(replay_and_update, "MOCK_QUIRK=twins-fail");
    assert_int_equal(result->trace->launch_count, 0);
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "graph node"), 2);
}

TEST(a_node_that_reads_constants_is_traced_only_if_nothing_comes_before_it) {
    const outcome *result = RUN(replay_and_update, "MOCK_QUIRK=reads-constants");
    assert_string_equal(traced(result, "first"), "0 2 7 20 100 102 107 120");
    assert_string_equal(traced(result, "second"), "");
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "__constant__"), 1);
}

static void set_one_node(void) {
    mock_job before = {.module = scenario_module(1)}, after = {.module = scenario_module(2)};
    CUstream stream = scenario_stream();
    CUgraph source = capture(stream, &before, STEPS);
    CUgraphExec graph;
    CUgraphNode nodes[3];
    CUDA_KERNEL_NODE_PARAMS kernel;
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
    CALL(cuGraphGetNodes(source, nodes, &(size_t){3}));
    CALL(cuGraphKernelNodeGetParams(nodes[1], &kernel));
    mock_job *job = &after;
    int steps = 3;
    kernel.func = scenario_function(after.module, "first");
    kernel.kernelParams = (void *[]){&job, &steps};
    CALL(cuGraphExecKernelNodeSetParams(graph, nodes[1], &kernel));
    job = NULL; // the driver has its own copy of the arguments
    replay(graph, stream, 2);
    REQUIRE(before.runs == 4 && after.runs == 2 && after.twin_runs == 1);
}

TEST(a_node_that_the_program_sets_keeps_its_new_kernel) {
    const ht_trace *trace = RUN(set_one_node, NULL)->trace;
    assert_int_equal(trace->launch_count, 3);
    assert_int_equal(trace->launches[1].event_count, CTAS * WARPS * 3);
}

static CUgraph capture_in_clusters(CUstream stream, mock_job *job, unsigned size) {
    CUgraph graph;
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {size, 1, 1}};
    CUlaunchConfig config = {CTAS, 1, 1, 32 * WARPS, 1, 1, 0, stream, &cluster, 1};
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CALL(cuLaunchKernelEx(&config, scenario_function(job->module, "first"),
                          (void *[]){&job, &(int){STEPS}}, NULL));
    CALL(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void update_the_cluster_size(void) {
    mock_job job = {.module = scenario_module(2)};
    CUstream stream = scenario_stream();
    CUgraphExec graph;
    CALL(cuGraphInstantiateWithFlags(&graph, capture_in_clusters(stream, &job, 2), 0));
    for (unsigned size = 2; size <= 3; size++) {
        CALL(cuGraphExecUpdate(graph, capture_in_clusters(stream, &job, size), NULL));
        replay(graph, stream, 1);
        REQUIRE(job.cluster == 2);
    }
}

TEST(a_swap_does_not_bring_in_a_cluster_size_that_the_driver_ignored) {
    assert_string_equal(traced(RUN(update_the_cluster_size, NULL), "first"), "0");
    const outcome *result = RUN(update_the_cluster_size, HT_ENV_LAUNCH_EVERY "=1");
    assert_int_equal(notes(result, HT_NOTE_GAP, "1 of the 2 launches"), 1);
    assert_int_equal(notes(result, HT_NOTE_GAP, "cluster size"), 1);
}

enum {
    REPLAYS = 12,
};

// A pipeline, then two plain kernels of different lengths.
static void replay_plain_kernels(void) {
    CUmodule module = scenario_module(2);
    mock_job jobs[] = {
        {.module = module}, {module, .milliseconds = 2}, {module, .milliseconds = 20}};
    CUstream stream = scenario_stream();
    CUgraph source;
    CUgraphExec graph;
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < 3; i++)
        scenario_launch(scenario_function(module, i ? "plain" : "first"), &jobs[i], (i + 1) * STEPS,
                        stream);
    CALL(cuStreamEndCapture(stream, &source));
    if (getenv("FOR_THE_GPU"))
        CALL(
            cuGraphInstantiateWithFlags(&graph, source, CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH));
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
    if (getenv("UPDATES"))
        CALL(cuGraphExecUpdate(graph, source, NULL));
    CALL(cuGraphDestroy(source));
    for (int i = 1; i <= REPLAYS; i++) {
        replay(graph, stream, 1);
        REQUIRE(jobs[0].runs == i && jobs[1].runs == i && jobs[2].runs == i);
        REQUIRE(!mock_holds_counters());
    }
}

TEST(each_hot_node_with_no_pipeline_is_counted_alone_and_all_still_run_once) {
    const outcome *result = RUN(replay_plain_kernels, HT_ENV_METRICS "=");
    for (uint32_t node = 1; node <= 2; node++) {
        const ht_shape *shape = shape_of(result, "plain", (node + 1) * STEPS);
        assert_int_equal(shape->metric_count, 9);
        assert_true(shape->metrics->value == 1 && shape->counted_ns >= 2000000);
    }
    assert_string_equal(traced(result, "first"), "0 2 7");
    assert_int_equal(result->activity_count, REPLAYS * (3 + 1));
}

static void expect_uncounted(const char *setting, const char *words) {
    const outcome *result = RUN(replay_plain_kernels, HT_ENV_METRICS "=", setting);
    const ht_shape *shape = shape_of(result, "plain", 3 * STEPS);
    assert_int_equal(shape->metric_count, 0);
    assert_non_null(strstr(shape->not_counted, words));
}

TEST(a_graph_that_cannot_be_cut_runs_whole_and_says_why) {
    expect_uncounted("MOCK_QUIRK=two-roots", "can run beside it");
    expect_uncounted("MOCK_QUIRK=three-graphs", "did not make a copy");
    expect_uncounted("FOR_THE_GPU=1", "launched from the GPU");
    expect_uncounted("UPDATES=1", "was changed");
    expect_uncounted(HT_ENV_METRICS "=off", "turned off");
}

// One node waits for the host, which goes on only after the launch.
static void replay_and_raise(int waiting) {
    atomic_int flag = 1;
    CUmodule module = scenario_module(2);
    mock_job jobs[] = {{.module = module}, {module, .milliseconds = 2}};
    jobs[waiting].awaits = &flag;
    CUstream stream = scenario_stream();
    CUgraph source;
    CUgraphExec graph;
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    scenario_launch(scenario_function(module, "first"), &jobs[0], STEPS, stream);
    scenario_launch(scenario_function(module, "plain"), &jobs[1], STEPS, stream);
    CALL(cuStreamEndCapture(stream, &source));
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
    for (int i = 1; i <= REPLAYS; i++) {
        flag = 0;
        CALL(cuGraphLaunch(graph, stream));
        flag = 1;
        CALL(cuStreamSynchronize(stream));
        REQUIRE(jobs[0].runs == i && jobs[1].runs == i);
    }
}

static void wait_before_the_counted_node(void) {
    replay_and_raise(0);
}

static void wait_in_the_counted_node(void) {
    replay_and_raise(1);
}

TEST(a_graph_that_waits_for_the_host_is_not_held_up_for_counters) {
    const outcome *result = RUN(wait_before_the_counted_node, HT_ENV_METRICS "=");
    assert_non_null(strstr(shape_of(result, "plain", STEPS)->not_counted, "other work"));
    result = RUN(wait_in_the_counted_node, HT_ENV_METRICS "=");
    assert_non_null(strstr(shape_of(result, "plain", STEPS)->not_counted, "other work"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(chosen_replays_are_traced_before_and_after_an_update),
        SCENARIO(other_replays_have_outlines),
        SCENARIO(named_launches_count_nodes_by_kernel),
        SCENARIO(a_node_that_cannot_be_swapped_runs_as_it_is),
        SCENARIO(a_node_that_reads_constants_is_traced_only_if_nothing_comes_before_it),
        SCENARIO(a_node_that_the_program_sets_keeps_its_new_kernel),
        SCENARIO(a_swap_does_not_bring_in_a_cluster_size_that_the_driver_ignored),
        SCENARIO(each_hot_node_with_no_pipeline_is_counted_alone_and_all_still_run_once),
        SCENARIO(a_graph_that_cannot_be_cut_runs_whole_and_says_why),
        SCENARIO(a_graph_that_waits_for_the_host_is_not_held_up_for_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
