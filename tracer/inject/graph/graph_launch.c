#include "inject/graph/graph_launch.h"

#include "inject/collect/activity.h"
#include "inject/collect/worker.h"
#include "inject/graph/graph.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/kernels/gate.h"
#include "inject/kernels/twin_loading.h"
#include "inject/launch/blocking_calls.h"
#include "inject/launch/launch.h"
#include "inject/launch/out_of_memory.h"

enum {
    // A model's layers repeat, so by default a large graph has one node of each shape traced, and
    // further ones only up to this many.
    DEFAULT_NODES = 32,
};

static _Thread_local struct {
    ht_graph *graph;
    CUstream stream;
} current;

static bool admit(const ht_graph *graph, ht_graph_node *node) {
    if (!node->target || !ht_launch_admit(node->target))
        return false;
    node->ordinal = node->target->launches - 1;
    const char *obstacle = graph->obstacle ? graph->obstacle : node->obstacle;
    if (obstacle)
        node->target->why_not = obstacle;
    if (obstacle && ht_options()->exact)
        ht_target_step(node->target);
    return !obstacle;
}

static size_t thin_out(ht_graph *graph) {
    ht_map first_of_shape = {0};
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].chosen && !ht_map_get(&first_of_shape, graph->nodes[i].shape))
            ht_map_put(&first_of_shape, graph->nodes[i].shape, (ht_map_value){.number = i});
    size_t count = first_of_shape.count;
    for (size_t i = 0; i < graph->node_count; i++) {
        ht_graph_node *node = &graph->nodes[i];
        const ht_map_value *first = node->chosen ? ht_map_get(&first_of_shape, node->shape) : NULL;
        if (!first || first->number != i) {
            node->chosen &= count < DEFAULT_NODES;
            count += node->chosen;
        }
    }
    ht_map_clear(&first_of_shape);
    return count;
}

// Launches that the user named are counted by kernel, in a graph or not; otherwise the graph's are.
static size_t choose(ht_graph *graph) {
    bool exact = ht_options()->exact;
    bool whole = !exact && ht_gate_is_open() && ht_schedule_step(&graph->schedule);
    size_t count = 0;
    for (ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        bool admitted = admit(graph, node);
        node->chosen = admitted && (exact ? ht_target_step(node->target) : whole);
        if (node->chosen || (admitted && exact && ht_schedule_has_more(&node->target->schedule)))
            ht_twin_loading_want(node->target);
        count += node->chosen;
    }
    return exact || count <= DEFAULT_NODES ? count : thin_out(graph);
}

static bool can_swap(const ht_graph *graph, const ht_graph_node *node) {
    unsigned enabled = 0;
    if (!ht_launch_is_ready(node->target) || node->target->image->unloaded)
        return false;
    if (node->target->twin.copies_constants && node->follows_others)
        node->target->why_not = "it reads __constant__ data, which the nodes before it in its "
                                "graph could change; trace it outside the graph";
    else if (!HT_CU(cuGraphNodeGetEnabled, graph->handle, node->handle, &enabled) || !enabled)
        node->target->why_not = "its graph node was disabled";
    return enabled;
}

static ht_flight *swap_in(const ht_graph *graph, ht_graph_node *node, uint64_t limit) {
    node->request.stream = current.stream;
    ht_flight *flight = can_swap(graph, node)
                            ? ht_flight_open(node->target, &node->request, node->shape, limit)
                            : NULL;
    if (!flight)
        return NULL;
    CUDA_KERNEL_NODE_PARAMS twin = node->original;
    twin.func = node->target->twin_function;
    twin.kern = NULL;
    twin.kernelParams = flight->arguments;
    if (HT_CU(cuGraphExecKernelNodeSetParams, graph->handle, node->handle, &twin))
        return flight;
    node->obstacle = "the driver did not let its graph node be swapped";
    node->target->why_not = node->obstacle;
    ht_flight_close(flight);
    return NULL;
}

static void swap_chosen(ht_graph *graph, size_t count, uint32_t correlation) {
    // The nodes of one graph launch are in the buffer pool together.
    uint64_t limit = graph->context->memory.pool.size / 8 * 7 / count;
    bool any = false;
    ht_flight_await_first(graph->context, &graph->schedule);
    ht_scope scope = ht_scope_enter(NULL);
    for (ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node->chosen || !(node->flight = swap_in(graph, node, limit)))
            continue;
        any = true;
        node->flight->launch.correlation = correlation;
        node->flight->launch.graph_node = node->number;
        node->flight->launch.ordinal = node->ordinal;
        node->flight->launch.graph_replay = graph->launches;
        if (node->target->twin.copies_constants)
            ht_activity_hide_extras(correlation);
    }
    ht_scope_leave(scope);
    if (any)
        ht_schedule_traced(&graph->schedule);
}

void ht_graph_launch_enter(const CUpti_CallbackData *data, bool per_thread) {
    const cuGraphLaunch_params *call = data->functionParams;
    ht_graph *graph = ht_graph_find(call->hGraph);
    current.graph = NULL;
    current.stream = ht_explicit_stream(call->hStream, per_thread);
    if (!graph || ht_stream_is_capturing(current.stream)) {
        ht_work_enter(data);
        return;
    }
    current.graph = graph;
    ht_blocking_calls_graph_launch(graph->context, current.stream);
    pthread_mutex_lock(&graph->context->lock);
    graph->launches++;
    size_t count = choose(graph);
    ht_twin_loading_before(graph->context, current.stream);
    if (graph->launches == 1 && graph->allocated_bytes)
        ht_out_of_memory_make_room(graph->context, graph->allocated_bytes);
    if (count)
        swap_chosen(graph, count, data->correlationId);
    ht_work_begin(graph->context, NULL, NULL);
    pthread_mutex_unlock(&graph->context->lock);
    for (const ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->target)
            ht_activity_tag(data->correlationId, node->number, node->shape, node->flight);
}

static void swap_back(ht_graph *graph, ht_graph_node *node, bool launched) {
    if (!HT_CU(cuGraphExecKernelNodeSetParams, graph->handle, node->handle, &node->original)) {
        // The twin computes the same, but it goes on writing to its piece.
        graph->obstacle = "its graph node could not be swapped back";
        node->target->why_not = graph->obstacle;
        ht_post_note(HT_NOTE_GAP, NULL,
                     "a graph kept a patched kernel, so its times include "
                     "probes (%s)",
                     ht_cuda_api_failure());
    } else if (launched) {
        ht_worker_follow(node->flight);
    } else {
        ht_flight_close(node->flight);
    }
    node->flight = NULL;
}

void ht_graph_launch_exit(const CUpti_CallbackData *data) {
    ht_graph *graph = current.graph;
    CUresult *result = data->functionReturnValue;
    bool launched = *result == CUDA_SUCCESS, was_swapped = false;
    current.graph = NULL;
    for (size_t i = 0; graph && i < graph->node_count; i++) {
        ht_graph_node *node = &graph->nodes[i];
        was_swapped |= node->flight != NULL;
        if (node->flight)
            swap_back(graph, node, launched);
        if (node->target && !launched)
            ht_activity_untag(data->correlationId, node->number);
    }
    if (graph)
        graph->was_swapped = was_swapped;
    if (was_swapped && !launched) {
        graph->obstacle = "the driver did not launch its graph with patched kernels";
        *result = ht_cuda_api.cuGraphLaunch(graph->handle, current.stream);
    }
    ht_work_end();
}
