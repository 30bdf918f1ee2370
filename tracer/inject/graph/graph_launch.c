#include "inject/graph/graph_launch.h"

#include "inject/collect/activity.h"
#include "inject/collect/windows.h"
#include "inject/collect/worker.h"
#include "inject/graph/graph.h"
#include "inject/graph/graph_counters.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/kernels/twin_loading.h"
#include "inject/launch/blocking_calls.h"
#include "inject/launch/launch.h"
#include "inject/launch/out_of_memory.h"
#include "inject/shapes/budget.h"
#include "inject/shapes/family.h"
#include "inject/shapes/gate.h"

enum {
    // A model's layers repeat, so by default a large graph has one node of each shape traced, and
    // further ones only up to this many.
    DEFAULT_NODES = 32,
    // A server has a graph for each batch size, and many have a shape in common.
    ENOUGH_OF_A_SHAPE = 16,
};

typedef struct choice {
    size_t count;
    ht_schedule *schedule; // NULL if the user named the launches
    bool is_outline;
    ht_urgency urgency;
} choice;

static _Thread_local struct {
    ht_graph *graph;
    CUstream stream;
    ht_stand_in stand_in;
} current;

static void count_launch(const ht_graph *graph, ht_graph_node *node) {
    ht_known_shape *shape = node->shape = ht_shape_resolve(node->shape);
    shape->family->progress.launches++;
    if (!shape->progress.launches++ || graph->launches == 1)
        shape->progress.not_counted =
            ht_gate_is_open() ? "its graph had no warm replay without probes" : ht_gate_reason();
}

static bool admit(const ht_graph *graph, ht_graph_node *node) {
    if (!node->target || !node->shape || !ht_launch_admit(node->target, node->shape))
        return false;
    node->ordinal = node->target->launches - 1;
    const char *obstacle = graph->obstacle ? graph->obstacle : node->obstacle;
    if (!obstacle)
        return true;
    node->target->why_not = obstacle;
    ht_launch_drop(node->target, node->shape, ht_options()->exact && ht_target_step(node->target));
    return false;
}

static size_t thin_out(ht_graph *graph) {
    ht_map first_of_shape = {0};
    for (size_t i = 0; i < graph->node_count; i++) {
        uintptr_t shape = (uintptr_t)graph->nodes[i].shape;
        if (graph->nodes[i].chosen && !ht_map_get(&first_of_shape, shape))
            ht_map_put(&first_of_shape, shape, (ht_map_value){.number = i});
    }
    size_t count = first_of_shape.count, most = ht_budget_has_many_shapes() ? 0 : DEFAULT_NODES;
    for (size_t i = 0; i < graph->node_count; i++) {
        ht_graph_node *node = &graph->nodes[i];
        const ht_map_value *first =
            node->chosen ? ht_map_get(&first_of_shape, (uintptr_t)node->shape) : NULL;
        if (!first || first->number != i) {
            node->chosen &= count < most;
            count += node->chosen;
        }
    }
    ht_map_clear(&first_of_shape);
    return count;
}

static bool is_wanted(ht_graph_node *node) {
    return ht_launch_is_in_budget(node->target, node->shape) &&
           (!ht_budget_has_many_shapes() || node->shape->progress.traced < ENOUGH_OF_A_SHAPE);
}

static choice choose_replay(ht_graph *graph) {
    if (ht_options()->exact || !ht_gate_is_open())
        return (choice){0};
    bool wants_outline =
        ht_options()->adds_outlines && ht_schedule_step_outline(&graph->outline_schedule);
    if (ht_schedule_step(&graph->schedule))
        return (choice){.schedule = &graph->schedule};
    return (choice){.schedule = wants_outline ? &graph->outline_schedule : NULL,
                    .is_outline = true};
}

// Launches that the user named are counted by kernel, in a graph or not; otherwise the graph's are.
static choice choose(ht_graph *graph) {
    bool exact = ht_options()->exact;
    bool is_near = false;
    choice made = choose_replay(graph);
    for (ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->shape && !ht_options_are_paused())
            count_launch(graph, node);
        bool admitted = admit(graph, node);
        node->chosen =
            admitted && (exact ? ht_target_step(node->target) : made.schedule && is_wanted(node));
        if (node->chosen || (admitted && exact && ht_schedule_has_more(&node->target->schedule)))
            ht_twin_loading_want(node->target);
        // All of its kernels are patched side by side, so one wait serves them all.
        if (node->chosen && node->target->state < HT_TARGET_READY && !graph->schedule.is_late)
            made.urgency = HT_URGENCY_FIRST;
        made.count += node->chosen;
        if (admitted && !is_near)
            is_near = ht_schedule_is_near(exact ? &node->target->schedule : &graph->schedule);
    }
    if (is_near)
        ht_windows_need();
    if (exact)
        made.urgency = HT_URGENCY_NAMED;
    else if (made.count)
        made.count = thin_out(graph);
    return made;
}

static bool can_swap(const ht_graph *graph, const ht_graph_node *node, ht_target *target) {
    unsigned enabled = 0;
    if (!target || !ht_launch_is_ready(target) || target->image->unloaded)
        return false;
    if (target->twin.copies_constants && node->follows_others)
        target->why_not = "it reads __constant__ data, which the nodes before it in its "
                          "graph could change; trace it outside the graph";
    else if (!HT_CU(cuGraphNodeGetEnabled, graph->handle, node->handle, &enabled) || !enabled)
        target->why_not = "its graph node was disabled";
    return enabled;
}

static ht_flight *swap_in(const ht_graph *graph, ht_graph_node *node, ht_target *target,
                          uint64_t limit) {
    node->request.stream = current.stream;
    ht_flight *flight = can_swap(graph, node, target)
                            ? ht_flight_open(target, &node->request, node->shape, limit)
                            : NULL;
    if (!flight)
        return NULL;
    CUDA_KERNEL_NODE_PARAMS twin = node->original;
    twin.func = target->twin_function;
    twin.kern = NULL;
    twin.kernelParams = flight->arguments;
    if (HT_CU(cuGraphExecKernelNodeSetParams, graph->handle, node->handle, &twin))
        return flight;
    node->obstacle = "the driver did not let its graph node be swapped";
    node->target->why_not = node->obstacle;
    ht_flight_close(flight);
    return NULL;
}

// A replay passes its turn on until all of its twins are there, or some would miss every turn.
static bool is_ready(const ht_graph *graph, const choice *made) {
    for (const ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->chosen && made->schedule &&
            ((node->target->state < HT_TARGET_READY && !graph->context->kernels.failed_waits) ||
             (!made->is_outline && !ht_flight_await_first(node->shape, made->schedule))))
            return false;
    return true;
}

static bool trace_node(ht_graph *graph, ht_graph_node *node, ht_target *target, uint64_t limit,
                       uint32_t correlation) {
    if (!(node->flight = swap_in(graph, node, target, limit)))
        return false;
    node->flight->launch.correlation = correlation;
    node->flight->launch.graph_node = node->number;
    node->flight->launch.ordinal = node->ordinal;
    node->flight->launch.graph_replay = graph->launches;
    if (target->twin.copies_constants)
        ht_activity_hide_extras(correlation);
    return true;
}

static void swap_chosen(ht_graph *graph, const choice *made, uint32_t correlation) {
    // The nodes of one graph launch are in the buffer pool together.
    uint64_t limit = graph->context->memory.pool.size / 8 * 7 / made->count;
    bool any = false, goes_ahead = is_ready(graph, made);
    bool is_new_turn = !made->schedule || !made->schedule->is_late;
    ht_scope scope = ht_scope_enter(NULL);
    for (ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node->chosen)
            continue;
        ht_target *target = made->is_outline ? ht_launch_outline(node->target) : node->target;
        if (goes_ahead && trace_node(graph, node, target, limit, correlation))
            any = true;
        else if (!made->is_outline && (goes_ahead || !ht_launch_is_ready(target)))
            ht_launch_drop(target, node->shape, is_new_turn);
    }
    ht_scope_leave(scope);
    if (made->schedule && any)
        ht_schedule_traced(made->schedule);
    else if (made->schedule)
        ht_schedule_missed(made->schedule);
}

static void tag_nodes(const ht_graph *graph, uint32_t correlation) {
    for (const ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->flight || !node->is_tagged)
            ht_activity_tag(correlation, node->number, node->shape,
                            node->flight ? HT_ACTIVITY_TRACED : 0);
}

void ht_graph_launch_enter(const CUpti_CallbackData *data, bool per_thread) {
    cuGraphLaunch_params *call = (cuGraphLaunch_params *)data->functionParams;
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
    choice made = choose(graph);
    ht_twin_loading_before(graph->context, current.stream, made.urgency);
    if (graph->launches == 1 && graph->allocated_bytes)
        ht_out_of_memory_make_room(graph->context, graph->allocated_bytes);
    if (made.count)
        swap_chosen(graph, &made, data->correlationId);
    ht_graph_counters_follow(graph, current.stream);
    if (!made.count)
        current.stand_in = ht_graph_counters_take(graph, current.stream, data->correlationId);
    ht_work_begin(graph->context, current.stream);
    for (const ht_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->shape)
            node->shape->family->progress.last_work = graph->context->blocking.work_count;
    pthread_mutex_unlock(&graph->context->lock);
    ht_windows_open_if_needed();
    if (current.stand_in.empty)
        call->hGraph = current.stand_in.empty;
    else
        tag_nodes(graph, data->correlationId);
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

// The pieces have done its work, so the call must not be repeated as one that lacked memory is.
static void put_graph_back(const CUpti_CallbackData *data, const ht_graph *graph) {
    CUresult *result = data->functionReturnValue;
    ((cuGraphLaunch_params *)data->functionParams)->hGraph = graph->handle;
    HT_CU(cuGraphExecDestroy, current.stand_in.empty);
    if (*result == CUDA_SUCCESS || *result == CUDA_ERROR_OUT_OF_MEMORY)
        *result = current.stand_in.has_failed ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
    current.stand_in = (ht_stand_in){0};
}

void ht_graph_launch_exit(const CUpti_CallbackData *data) {
    ht_graph *graph = current.graph;
    CUresult *result = data->functionReturnValue;
    bool launched = *result == CUDA_SUCCESS, was_swapped = false;
    current.graph = NULL;
    if (graph && current.stand_in.empty)
        put_graph_back(data, graph);
    for (size_t i = 0; graph && i < graph->node_count; i++) {
        ht_graph_node *node = &graph->nodes[i];
        was_swapped |= node->flight != NULL;
        if (node->flight)
            swap_back(graph, node, launched);
        if (!launched)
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
