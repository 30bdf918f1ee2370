// The library that `hopper-trace record` has the driver load into the user's program.
//
//     calls       the program's driver calls, as CUPTI's callbacks show them
//       launch/     a launch: whether to trace it, and swapping it for its twin
//       graph/      the same for the nodes of a graph
//       kernels/    from the cubins that it loads to loaded twins
//       shapes/     which launches are alike, where they come from, and which are to be traced
//     collect/    a flight holds a piece of the buffer pool until the worker thread has written it
//     device/, host/: contexts and their pools; options, the driver's functions, the output
//     nvtx, ending, blocks: the program's ranges, its ways to end, and tracing a stretch of it
//
// It never ends the program or changes its results. When in doubt it runs the original kernel and
// says why in the trace.
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "inject/blocks.h"
#include "inject/callbacks.h"
#include "inject/collect/activity.h"
#include "inject/collect/cupti_sharing.h"
#include "inject/collect/windows.h"
#include "inject/collect/worker.h"
#include "inject/ending.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/host/python.h"
#include "inject/host/spare_stack.h"

static bool is_alone(ht_error *error) {
    static const struct {
        const char *variable, *tool;
    } others[] = {
        {"NSYS_PROFILING_SESSION_ID", "Nsight Systems"},
        {"NV_NSIGHT_INJECTION_PORT_BASE", "Nsight Compute"},
        {"NV_COMPUTE_PROFILER_PERFWORKS_DIR", "Nsight Compute"},
    };
    for (size_t i = 0; i < HT_COUNT(others); i++)
        if (getenv(others[i].variable))
            return HT_FAIL(error,
                           "the program runs under %s, so hopper-trace stood aside. Use one "
                           "profiler at a time",
                           others[i].tool);
    return true;
}

static bool attach(ht_error *error) {
    if (*ht_options()->mistake.message)
        return HT_FAIL(error, "%s", ht_options()->mistake.message);
    if (!is_alone(error) || !ht_cuda_api_load(error) || !ht_callbacks_subscribe(error))
        return false;
    ht_python_find();
    ht_windows_begin();
    if (!ht_activity_start())
        ht_post_note(HT_NOTE_GAP, NULL, "CUPTI gave no kernel times (%s)", ht_cuda_api_failure());
    if (!ht_options()->nvdisasm && !ht_options()->block)
        return HT_FAIL(error, "nvdisasm was not found, so no kernel could be patched. It is part "
                              "of the CUDA Toolkit, and conda-forge has it as cuda-nvdisasm");
    return true;
}

static bool start(ht_error *error) {
    if (!ht_output_open(ht_options_are_paused() ? NULL : ht_options()->parts, error)) {
        HT_SAY("%s", error->message);
        return false;
    }
    ht_in_tracer = true;
    bool attached = attach(error);
    if (!attached)
        ht_post_note(HT_NOTE_PROBLEM, NULL, "%s", error->message);
    ht_in_tracer = false;
    if (ht_worker_start(ht_cupti_sharing_note_gap)) {
        ht_ending_watch();
        return attached;
    }
    ht_error_set(error, "cannot start a thread, so nothing is traced");
    HT_SAY("%s", error->message);
    return false;
}

static void start_if_asked(void *unused) {
    (void)unused;
    if (ht_options()->parts || ht_options()->block)
        ht_blocks_start(start);
}

// The driver calls this from cuInit, because CUDA_INJECTION64_PATH names the library.
__attribute__((visibility("default"))) int InitializeInjection(void) {
    static atomic_flag called = ATOMIC_FLAG_INIT;
    int program_errno = errno;
    if (!atomic_flag_test_and_set(&called))
        ht_spare_stack_call(start_if_asked, NULL);
    errno = program_errno;
    return 1;
}
