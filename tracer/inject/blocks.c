#include "inject/blocks.h"

#include "inject/collect/activity.h"
#include "inject/collect/counting.h"
#include "inject/collect/cupti_sharing.h"
#include "inject/collect/graph_spans.h"
#include "inject/collect/windows.h"
#include "inject/collect/worker.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/kernels/target.h"

#define EXPORTED __attribute__((visibility("default")))

// A kernel may wait for something that the program does after the block.
static const uint64_t GPU_PATIENCE = 10 * HT_SECOND;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static ht_error start_failure, part_failure;

void ht_blocks_start(bool (*start)(ht_error *error)) {
    pthread_mutex_lock(&lock);
    started = true;
    if (start(&start_failure))
        *start_failure.message = 0;
    pthread_mutex_unlock(&lock);
}

static bool wait_for_gpus(void) {
    bool idle = true;
    for (ht_context *context = ht_contexts(); context; context = context->next) {
        if (context->parent || context->destroyed || !context->is_hopper)
            continue;
        pthread_mutex_lock(&context->lock);
        ht_scope scope = ht_scope_enter(context->handle);
        idle &= ht_context_wait_idle(context, GPU_PATIENCE);
        ht_scope_leave(scope);
        pthread_mutex_unlock(&context->lock);
    }
    return idle;
}

// These two run on the worker.
static void open_part(void) {
    *part_failure.message = 0;
    ht_output_switch(ht_options()->parts, &part_failure);
    ht_targets_forget_written();
}

static void close_part(void) {
    ht_graph_spans_post(true);
    ht_cupti_sharing_note_gap();
    ht_targets_note_untraced();
    ht_shapes_write(true);
    ht_windows_end();
    ht_output_switch(NULL, NULL);
}

static const char *resume(void) {
    if (*start_failure.message)
        return start_failure.message;
    if (!ht_worker_is_running())
        return "this process was forked after CUDA had started, and so cannot record. Start it "
               "with the `spawn` method";
    wait_for_gpus(); // what was launched earlier is not the block's, and delays its patched kernels
    if (!ht_worker_run(open_part))
        return "the tracer is still held up by an earlier block's kernel";
    if (*part_failure.message)
        return part_failure.message;
    ht_contexts_describe_devices();
    ht_counting_renew();
    ht_targets_renew();
    ht_windows_begin();
    ht_options_pause(false);
    ht_cupti_sharing_resume();
    return NULL;
}

// `settings` are the NAME=value strings of base/settings.h, up to a NULL. Call it before cuInit.
EXPORTED void hopper_trace_expect_blocks(char *const *settings) {
    ht_options_replace(settings);
}

// Returns NULL, or why the block cannot be traced.
EXPORTED const char *hopper_trace_begin_block(char *const *settings) {
    pthread_mutex_lock(&lock);
    ht_in_tracer = true;
    ht_options_replace(settings);
    const char *problem = NULL;
    if (started)
        problem = resume();
    else
        ht_options_pause(false);
    ht_in_tracer = false;
    pthread_mutex_unlock(&lock);
    return problem;
}

// Returns once the block's part is closed.
EXPORTED void hopper_trace_end_block(void) {
    pthread_mutex_lock(&lock);
    ht_in_tracer = true;
    ht_options_pause(true);
    if (ht_worker_is_running()) {
        if (!wait_for_gpus())
            ht_post_note(
                HT_NOTE_GAP, NULL,
                "the GPU was still busy when the block ended, so its last work is missing");
        ht_worker_catch_up(NULL);
        ht_activity_stop();
        ht_worker_run(close_part);
        ht_targets_renew();
    }
    ht_in_tracer = false;
    pthread_mutex_unlock(&lock);
}
