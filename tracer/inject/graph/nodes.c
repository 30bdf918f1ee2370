#include "inject/graph/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "inject/graph/topology.h"

typedef struct walk {
    ht_graph *graph;
    ht_buffer nodes, topology;
} walk;

// The pointers, then the values, in one allocation.
static void **copy_arguments(const ht_request *request, const ht_signature *signature) {
    const size_t alignment = _Alignof(max_align_t);
    size_t start = (signature->count * sizeof(void *) / alignment + 1) * alignment, size = 0;
    for (uint32_t i = 0; i < signature->count; i++)
        size = HT_MAX(size, signature->parameters[i].offset + signature->parameters[i].size);
    void **copy = malloc(start + size);
    for (uint32_t i = 0; copy && i < signature->count; i++)
        copy[i] = memcpy((char *)copy + start + signature->parameters[i].offset,
                         ht_request_argument(request, signature, i), signature->parameters[i].size);
    return copy;
}

void ht_node_assign(ht_context *context, ht_graph_node *node, const CUDA_KERNEL_NODE_PARAMS *from) {
    ht_request request = {
        .handle = from->func ? from->func : (CUfunction)from->kern,
        .geometry = HT_GEOMETRY(from),
        .flags = node->request.flags,
        .parameters = from->kernelParams,
        .extra = from->kernelParams ? NULL : from->extra,
        .is_node = true,
    };
    memcpy(request.geometry.cluster, node->request.geometry.cluster,
           sizeof request.geometry.cluster);
    ht_callee callee = ht_callee_find(context, request.handle);
    ht_known_shape *shape =
        callee.shapes && ht_request_is_whole(&request, &callee.shapes->signature)
            ? ht_shape_set_find(callee.shapes, &request)
            : NULL;
    ht_target *target = callee.target;
    node->is_tagged &= node->shape == shape;
    node->shape = shape;
    if (shape)
        ht_shape_flag(shape, HT_SHAPE_IN_GRAPH);
    free(node->original.kernelParams);
    node->original = *from;
    node->original.extra = NULL;
    node->original.kernelParams =
        target && shape ? copy_arguments(&request, &target->signature) : NULL;
    request.parameters = node->original.kernelParams;
    request.extra = NULL;
    node->request = request;
    node->target = request.parameters ? target : NULL;
    if (target && !node->target && !target->why_not)
        target->why_not = "the arguments of its graph node could not be read";
}

static void read_attributes(ht_graph_node *node) {
    static const CUlaunchAttributeID wanted[] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                 CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    CUlaunchAttributeValue value;
    for (size_t i = 0; i < HT_COUNT(wanted); i++)
        if (HT_CU(cuGraphKernelNodeGetAttribute, node->handle, wanted[i], &value))
            ht_request_set_attribute(&node->request, wanted[i], &value);
    if (HT_CU(cuGraphKernelNodeGetAttribute, node->handle,
              CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) &&
        value.deviceUpdatableKernelNode.deviceUpdatable)
        node->obstacle = "its graph node can be updated from the GPU, unseen by the tracer";
}

static bool add_kernel(walk *state, ht_graph_node node, bool is_nested) {
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    if (!HT_CU(cuGraphKernelNodeGetParams, node.handle, &parameters))
        return false;
    read_attributes(&node);
    if (is_nested)
        node.obstacle = "it is in a child graph, whose nodes cannot be swapped";
    ht_node_assign(state->graph->context, &node, &parameters);
    ht_buffer_append(&state->nodes, &node, sizeof node);
    if (state->nodes.failed)
        free(node.original.kernelParams);
    return !state->nodes.failed;
}

// Adds the node's incoming edges to the topology, and notes on the node what they mean for it.
static bool add_edges(walk *state, const ht_node_list *nodes, size_t place, ht_graph_node *node) {
    ht_edge_list edges;
    bool ok = ht_edge_list_read(nodes, place, &edges);
    ht_buffer_varint(&state->topology, edges.count);
    for (size_t i = 0; ok && i < edges.count; i++)
        ht_buffer_varint(&state->topology, edges.sources[i]);
    node->follows_others = edges.count;
    node->request.flags |= edges.has_programmatic ? HT_LAUNCH_DEPENDENT : 0;
    ht_edge_list_free(&edges);
    return ok;
}

static bool add_graph(walk *state, CUgraph source, bool is_nested);

static bool add_node(walk *state, const ht_node_list *nodes, size_t place, bool is_nested) {
    CUgraphNode node = nodes->handles[place];
    CUgraphNodeType type;
    CUgraph child;
    ht_graph_node found = {.handle = node, .place = place};
    if (!HT_CU(cuGraphNodeGetType, node, &type) || !add_edges(state, nodes, place, &found))
        return false;
    ht_buffer_varint(&state->topology, type);
    CUDA_MEM_ALLOC_NODE_PARAMS allocation;
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
        HT_CU(cuGraphMemAllocNodeGetParams, node, &allocation))
        state->graph->allocated_bytes += allocation.bytesize;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH)
        return HT_CU(cuGraphChildGraphNodeGetGraph, node, &child) && add_graph(state, child, true);
    return type != CU_GRAPH_NODE_TYPE_KERNEL || add_kernel(state, found, is_nested);
}

static bool add_graph(walk *state, CUgraph source, bool is_nested) {
    ht_node_list nodes;
    bool ok = ht_node_list_read(source, &nodes);
    ht_buffer_varint(&state->topology, nodes.count);
    for (size_t i = 0; ok && i < nodes.count; i++)
        ok = add_node(state, &nodes, i, is_nested);
    ht_node_list_free(&nodes);
    return ok;
}

bool ht_nodes_read(ht_graph *graph, CUgraph source) {
    walk state = {.graph = graph};
    bool ok = add_graph(&state, source, false) && !state.topology.failed;
    graph->nodes = (ht_graph_node *)state.nodes.data;
    graph->node_count = state.nodes.size / sizeof(ht_graph_node);
    graph->topology = ok ? ht_hash(state.topology.data, state.topology.size) : 0;
    ht_buffer_free(&state.topology);
    return ok;
}

void ht_nodes_free(ht_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++)
        free(graph->nodes[i].original.kernelParams);
    free(graph->nodes);
    graph->nodes = NULL;
    graph->node_count = 0;
}
