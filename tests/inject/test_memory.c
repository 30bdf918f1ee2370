// The program gets the buffer pool's memory when it needs it. On the mock driver.
#include "scenario.h"

#define SMALL_GPU "MOCK_QUIRK=nearly-full-gpu"

enum {
    NEARLY_ALL = 15 << 20, // of its 16 MiB, of which the pool takes 2
};

static void take_all_memory(void) {
    CUdeviceptr address;
    scenario_repeat(1);
    REQUIRE(cuMemAlloc(&address, 17 << 20) == CUDA_ERROR_OUT_OF_MEMORY);
    scenario_repeat(1);
    CALL(cuMemAlloc(&address, NEARLY_ALL));
    scenario_repeat(1);
}

TEST(the_program_gets_the_pools_memory_if_it_needs_it) {
    const outcome *result = RUN(take_all_memory, SMALL_GPU);
    assert_int_equal(result->trace->launch_count, 2);
    assert_int_equal(notes(result, HT_NOTE_UNTRACED, "too little free memory"), 1);
}

static void allocate_behind_a_kernel(void) {
    mock_job job = {.module = scenario_module(2), .milliseconds = 300};
    CUstream stream = scenario_stream();
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, stream);
    CALL(cuMemAllocAsync(&(CUdeviceptr){0}, NEARLY_ALL, stream));
}

static void allocate_rows(void) {
    size_t pitch = 0;
    scenario_repeat(1);
    CALL(cuMemAllocPitch(&(CUdeviceptr){0}, &pitch, 1024, NEARLY_ALL / 1024, 4));
    REQUIRE(pitch == 1024);
}

static void allocate_during_a_capture(void) {
    CUstream stream = scenario_stream();
    scenario_repeat(1);
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CALL(cuMemAllocAsync(&(CUdeviceptr){0}, NEARLY_ALL, NULL));
    CALL(cuStreamEndCapture(stream, &(CUgraph){0}));
}

static void launch_with_large_stacks(void) {
    mock_job job = {.module = scenario_module(2), .stack_bytes = NEARLY_ALL};
    scenario_repeat(1);
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuCtxSynchronize());
    REQUIRE(job.runs == 1);
}

TEST(so_does_every_other_call_that_takes_memory) {
    assert_int_equal(RUN(allocate_behind_a_kernel, SMALL_GPU)->trace->launch_count, 1);
    assert_int_equal(RUN(allocate_rows, SMALL_GPU)->trace->launch_count, 1);
    assert_int_equal(RUN(allocate_during_a_capture, SMALL_GPU)->trace->launch_count, 1);
    assert_int_equal(RUN(launch_with_large_stacks, SMALL_GPU)->trace->launch_count, 1);
}

static CUgraphExec allocating_graph(void) {
    CUgraph source;
    CUgraphExec graph;
    CUstream stream = scenario_stream();
    scenario_repeat(1);
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CALL(cuMemAllocAsync(&(CUdeviceptr){0}, NEARLY_ALL, stream));
    CALL(cuStreamEndCapture(stream, &source));
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
    return graph;
}

static void launch_an_allocation(void) {
    CALL(cuGraphLaunch(allocating_graph(), NULL));
}

static void upload_an_allocation(void) {
    CALL(cuGraphUpload(allocating_graph(), NULL));
}

TEST(so_does_a_graph_that_allocates) {
    assert_int_equal(RUN(launch_an_allocation, SMALL_GPU)->trace->launch_count, 1);
    assert_int_equal(RUN(upload_an_allocation, SMALL_GPU)->trace->launch_count, 1);
}

static void leave_a_little(void) {
    size_t free_bytes, total_bytes;
    mock_job job = {.module = scenario_module(2)};
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuMemGetInfo(&free_bytes, &total_bytes));
    CALL(cuMemAllocAsync(&(CUdeviceptr){0}, free_bytes + 1, NULL));
    scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuCtxSynchronize());
}

TEST(tracing_goes_on_with_a_smaller_pool) {
    assert_string_equal(traced(RUN(leave_a_little, HT_ENV_LAUNCH_SKIP "=0"), "first"), "0 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(the_program_gets_the_pools_memory_if_it_needs_it),
        SCENARIO(so_does_every_other_call_that_takes_memory),
        SCENARIO(so_does_a_graph_that_allocates),
        SCENARIO(tracing_goes_on_with_a_smaller_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
