// What a Python program on the mock driver calls in place of a framework.
#include "inject/scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))

static mock_job job;
static CUstream stream;
static CUgraphExec graph;

static void start(void) {
    if (job.module)
        return;
    CALL(cuInit(0));
    job.module = scenario_module(1);
    stream = scenario_stream();
}

// Does not wait for them.
EXPORTED void launch(const char *kernel, int count) {
    start();
    for (int i = 0; i < count; i++)
        scenario_launch(scenario_function(job.module, kernel), &job, STEPS, stream);
}

static void *launch_once(void *kernel) {
    launch(kernel, 1);
    return NULL;
}

// As PyTorch's backward pass, from a thread that Python does not know.
EXPORTED void launch_from_native_thread(char *kernel) {
    pthread_t thread;
    CALL(pthread_create(&thread, NULL, launch_once, kernel));
    CALL(pthread_join(thread, NULL));
}

EXPORTED void push_range(const char *name) {
    nvtxRangePushA(name);
}

EXPORTED void capture(const char *kernel) {
    CUgraph source;
    start();
    CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(kernel, 1);
    CALL(cuStreamEndCapture(stream, &source));
    CALL(cuGraphInstantiateWithFlags(&graph, source, 0));
}

EXPORTED void replay(int count) {
    for (int i = 0; i < count; i++)
        CALL(cuGraphLaunch(graph, stream));
}

EXPORTED int runs(void) {
    CALL(cuCtxSynchronize());
    return job.runs;
}

EXPORTED int twin_runs(void) {
    CALL(cuCtxSynchronize());
    return job.twin_runs;
}

EXPORTED int mebibytes_used(void) {
    size_t free_bytes, total_bytes;
    CALL(cuMemGetInfo(&free_bytes, &total_bytes));
    return (int)((total_bytes - free_bytes) >> 20);
}
