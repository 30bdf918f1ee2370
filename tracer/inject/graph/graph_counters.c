#include "inject/graph/graph_counters.h"

#include <stdlib.h>

#include "inject/collect/activity.h"
#include "inject/collect/counting.h"
#include "inject/collect/worker.h"
#include "inject/host/host.h"
#include "inject/launch/counters.h"
#include "inject/shapes/family.h"
#include "inject/shapes/gate.h"

#define ADVICE "; launch it once outside the graph, and name it with -k"

enum {
    MOST_NODES = 12, // in one replay
};

// Even pieces lie between the chosen nodes. The last is empty.
typedef struct plan {
    ht_graph *graph;
    CUstream stream;
    uint32_t correlation;
    size_t node_count, piece_count;
    ht_graph_node *nodes[MOST_NODES];
    size_t ends[2 * MOST_NODES + 2]; // of the pieces, in parts
    CUgraphExec pieces[2 * MOST_NODES + 2];
    uint64_t *ids; // by part
} plan;

static bool is_unpatched(const ht_graph_node *node) {
    return node->shape && ht_target_never_runs_twin(node->target);
}

// Untraced replays number 1, 2, 4, 8 and so on, since a kernel's share can grow.
static bool is_due(ht_graph *graph) {
    if (!ht_gate_is_open() || ht_options_are_paused())
        return false;
    if (graph->counting.block != ht_options()->block)
        graph->counting.replays = 0;
    graph->counting.block = ht_options()->block;
    uint64_t number = ++graph->counting.replays;
    return !(number & (number - 1));
}

static const char *obstacle(const ht_graph *graph) {
    // One that a node launches may be due at the end of this graph, and would come after its piece.
    if (graph->context->counters.has_device_graphs)
        return "the program has graphs that are launched from the GPU" ADVICE;
    if (graph->counting.obstacle || graph->copy.graph)
        return graph->counting.obstacle;
    return "its graph is more than plain kernels, copies and memsets" ADVICE;
}

// Kernels are chosen by their times, which otherwise come a fifth of a second late. That is
// hundreds of replays.
static void await_times(ht_graph *graph, CUstream stream) {
    ht_context *context = graph->context;
    bool lacks_times = false;
    for (const ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        lacks_times |= is_unpatched(node) && !node->shape->progress.timed_launches;
    if (!lacks_times || graph->counting.replays > 1 || obstacle(graph) ||
        !ht_counters_may_wait(context, stream))
        return;
    uint64_t start = ht_steady_ns();
    ht_stall_begin();
    if (ht_context_wait_idle(context, ht_counting_patience_ns())) {
        pthread_mutex_unlock(&context->lock);
        ht_worker_catch_up(NULL);
        pthread_mutex_lock(&context->lock);
    }
    ht_counting_waits.spent_ns += ht_steady_ns() - start;
}

static bool is_covered(const plan *made, const ht_known_shape *shape) {
    for (size_t i = 0; i < made->node_count; i++)
        if (ht_shapes_share_counters(shape, made->nodes[i]->shape))
            return true;
    return false;
}

static void choose_nodes(plan *made) {
    ht_graph *graph = made->graph;
    const char *why_not = obstacle(graph);
    for (ht_graph_node *node = graph->nodes;
         node < graph->nodes + graph->node_count && made->node_count < MOST_NODES; node++) {
        node->request.stream = made->stream;
        if (!is_unpatched(node) || is_covered(made, node->shape))
            continue;
        bool is_wanted = ht_counters_wanted_untraced(node->shape, &node->request);
        bool can_cut = !why_not && graph->copy.parts[node->place].is_alone;
        if (!can_cut && ht_options()->metrics != HT_METRICS_OFF)
            node->shape->progress.not_counted =
                why_not ? why_not : "other nodes of its graph can run beside it" ADVICE;
        if (!is_wanted || !can_cut)
            continue;
        made->nodes[made->node_count++] = node;
        made->ends[made->piece_count++] = node->place;
        made->ends[made->piece_count++] = node->place + 1;
    }
    made->ends[made->piece_count++] = graph->copy.count;
    made->ends[made->piece_count++] = graph->copy.count;
}

// All of them, before any runs: making one may wait for the GPU, and a kernel for the host.
static bool make_pieces(plan *made) {
    ht_graph *graph = made->graph;
    uint64_t start = ht_steady_ns();
    bool is_idle = ht_context_wait_idle(graph->context, ht_counting_patience_ns());
    bool ok = is_idle && (made->ids = calloc(graph->copy.count, sizeof *made->ids)) &&
              HT_CU(cuEventCreate, &graph->last_piece, CU_EVENT_DISABLE_TIMING);
    for (size_t i = 0; ok && i < made->piece_count; i++) {
        made->pieces[i] = ht_piece_make(&graph->copy, i ? made->ends[i - 1] : 0, made->ends[i],
                                        graph->flags, made->stream, made->ids);
        ok = made->pieces[i];
    }
    if (is_idle && !ok)
        graph->counting.obstacle = "the driver did not make a copy of its graph" ADVICE;
    for (size_t i = 0; !ok && i < made->node_count; i++)
        made->nodes[i]->shape->progress.not_counted =
            is_idle ? graph->counting.obstacle : "the GPU was never idle before its graph";
    ht_counting_waits.spent_ns += ht_steady_ns() - start;
    return ok;
}

static uint32_t tag(const plan *made, const ht_graph_node *node, uint32_t flags) {
    uint32_t number = ht_activity_graph_node(made->ids[node->place]);
    ht_activity_tag(made->correlation, number, node->shape, flags);
    return number;
}

// Once a wait has been in vain, the rest go out with no more. Returns whether all were launched.
static bool run_pieces(const plan *made) {
    const ht_graph *graph = made->graph;
    for (const ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        tag(made, node, 0);
    ht_activity_hide_extras(made->correlation);
    bool ok = true, may_count = true;
    for (size_t i = 0; ok && i + 1 < made->piece_count; i++) {
        const ht_graph_node *node = i % 2 && may_count ? made->nodes[i / 2] : NULL;
        may_count = node ? ht_counters_begin(node->shape, false) : may_count;
        uint32_t number = node && may_count ? tag(made, node, HT_ACTIVITY_COUNTED) : 0;
        ok = HT_CU(cuGraphLaunch, made->pieces[i], made->stream);
        if (node && may_count) {
            ht_counting_launched(ht_work_key(made->correlation, number), ok);
            may_count = ok && ht_counting_close(graph->context);
        }
    }
    HT_CU(cuEventRecord, graph->last_piece, made->stream);
    return ok;
}

void ht_graph_counters_changed(CUgraphExec handle) {
    ht_graph *graph = ht_graph_find(handle);
    if (!graph)
        return;
    graph->counting.obstacle = "its graph was changed after it was instantiated" ADVICE;
    ht_graph_copy_free(&graph->copy, true);
}

void ht_graph_counters_follow(ht_graph *graph, CUstream stream) {
    if (!graph->last_piece)
        return;
    HT_CU(cuStreamWaitEvent, stream, graph->last_piece, 0);
    HT_CU(cuEventDestroy, graph->last_piece);
    graph->last_piece = NULL;
}

ht_stand_in ht_graph_counters_take(ht_graph *graph, CUstream stream, uint32_t correlation) {
    ht_stand_in left = {0};
    if (graph->launches == 1 || !is_due(graph))
        return left;
    ht_scope scope = ht_scope_enter(NULL);
    await_times(graph, stream);
    ht_counting_make_way(graph->context);
    plan made = {graph, stream, correlation, .node_count = 0};
    choose_nodes(&made);
    // Another thread's work in this stream must not come between the pieces.
    graph->context->counters.is_reserved = made.node_count;
    if (made.node_count)
        ht_stall_begin();
    if (made.node_count && make_pieces(&made)) {
        left.has_failed = !run_pieces(&made);
        left.empty = made.pieces[--made.piece_count];
    }
    graph->context->counters.is_reserved = false;
    for (size_t i = 0; i < made.piece_count && made.pieces[i]; i++)
        HT_CU(cuGraphExecDestroy, made.pieces[i]);
    free(made.ids);
    ht_scope_leave(scope);
    return left;
}
