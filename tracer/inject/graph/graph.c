#include "inject/graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "inject/collect/activity.h"
#include "inject/graph/node_ids.h"
#include "inject/graph/nodes.h"
#include "inject/host/host.h"

enum {
    // An update starts the default schedule again, but some programs update before every launch.
    MAX_RESTARTS = 3,
};

// Guards the list, and what each graph says about its source. Never held in a driver call.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_graph *graphs;
static ht_map by_handle;

ht_graph *ht_graph_find(CUgraphExec handle) {
    pthread_mutex_lock(&lock);
    const ht_map_value *found = ht_map_get(&by_handle, (uintptr_t)handle);
    ht_graph *graph = found ? found->pointer : NULL;
    pthread_mutex_unlock(&lock);
    return graph && !graph->context->destroyed ? graph : NULL;
}

static void number_nodes(ht_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++) {
        uint64_t id = ht_node_id(graph->nodes[i].handle);
        graph->nodes[i].number = ht_activity_graph_node(id ? id : 1 + i);
        graph->nodes[i].is_tagged = id && ht_activity_tag_node(id, graph->nodes[i].shape);
        graph->keeps_source |= graph->nodes[i].target != NULL;
    }
}

static void add(ht_context *context, CUgraphExec handle, CUgraph source) {
    ht_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return;
    graph->handle = handle;
    graph->context = context;
    graph->source = source;
    pthread_mutex_lock(&context->lock);
    if (!ht_nodes_read(graph, source) || !HT_CU(cuGraphExecGetFlags, handle, &graph->flags))
        graph->obstacle = "its graph could not be read";
    pthread_mutex_unlock(&context->lock);
    if (graph->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        graph->obstacle = "its graph can be launched from the GPU";
        context->counters.has_device_graphs = true;
    }
    number_nodes(graph);
    if (!graph->obstacle && (ht_options()->metrics != HT_METRICS_OFF || ht_options()->block))
        graph->copy = ht_graph_copy_take(source);
    HT_DEBUG("graph %p: %zu kernel nodes, %s pipelines", (void *)handle, graph->node_count,
             graph->keeps_source ? "with" : "no");
    pthread_mutex_lock(&lock);
    graph->next = graphs;
    graphs = graph;
    ht_map_put(&by_handle, (uintptr_t)handle, (ht_map_value){.pointer = graph});
    pthread_mutex_unlock(&lock);
}

void ht_graph_instantiated(ht_context *context, CUgraphExec handle, CUgraph source) {
    if (handle)
        ht_graph_destroyed(handle); // one that went with its context, at the same address
    if (context && handle)
        add(context, handle, source);
    ht_node_ids_end();
}

// The driver can keep the old size until the node is next set, as a swap does.
static bool changes_cluster(const ht_graph_node *from, const ht_graph_node *to) {
    return memcmp(from->request.geometry.cluster, to->request.geometry.cluster,
                  sizeof to->request.geometry.cluster) != 0;
}

// Nodes keep their identity, and take the rest from their counterparts.
static void take_nodes(ht_graph *graph, ht_graph *from) {
    bool changed = false;
    for (size_t i = 0; i < graph->node_count; i++) {
        ht_graph_node old = graph->nodes[i], *node = &graph->nodes[i];
        *node = from->nodes[i];
        from->nodes[i] = old;
        node->handle = old.handle;
        node->number = old.number;
        node->is_tagged = old.is_tagged && old.shape == node->shape;
        node->obstacle = old.obstacle ? old.obstacle : node->obstacle;
        if (changes_cluster(&old, node))
            node->obstacle = "an update of its graph changed its cluster size. Instantiate the "
                             "graph again instead";
        changed |= node->target != NULL;
    }
    if (changed && graph->schedule.traced && graph->restarts < MAX_RESTARTS) {
        graph->restarts++;
        graph->schedule = graph->outline_schedule = (ht_schedule){0};
    }
}

// Returns whether the nodes of `fresh` pair off with those of `graph`.
static bool read_update(const ht_graph *graph, CUgraph from, ht_graph *fresh) {
    *fresh = (ht_graph){.context = graph->context};
    pthread_mutex_lock(&graph->context->lock);
    bool is_read = ht_nodes_read(fresh, from);
    pthread_mutex_unlock(&graph->context->lock);
    return is_read && fresh->topology == graph->topology && fresh->node_count == graph->node_count;
}

// A swap back takes effect at the graph's next launch or upload, and would bring along a cluster
// size that an update has left since.
static void finish_swapping_back(const ht_graph *graph) {
    CUstream stream;
    ht_scope scope = ht_scope_enter(graph->context->handle);
    if (HT_CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) {
        HT_CU(cuGraphUpload, graph->handle, stream);
        HT_CU(cuStreamDestroy, stream);
    }
    ht_scope_leave(scope);
}

void ht_graph_updating(CUgraphExec handle, CUgraph from) {
    ht_graph *graph = ht_graph_find(handle), fresh;
    if (!graph || !graph->was_swapped)
        return;
    bool pairs_off = read_update(graph, from, &fresh);
    for (size_t i = 0; pairs_off && i < graph->node_count; i++)
        if (changes_cluster(&graph->nodes[i], &fresh.nodes[i])) {
            finish_swapping_back(graph);
            break;
        }
    ht_nodes_free(&fresh);
}

void ht_graph_updated(CUgraphExec handle, CUgraph from) {
    ht_graph *graph = ht_graph_find(handle), fresh;
    if (!graph)
        return;
    if (read_update(graph, from, &fresh))
        take_nodes(graph, &fresh);
    else
        graph->obstacle = "its graph was updated from one whose nodes were made in another order";
    ht_nodes_free(&fresh);
}

void ht_graph_node_updated(CUgraphExec handle, CUgraphNode node,
                           const CUDA_KERNEL_NODE_PARAMS *to) {
    ht_graph *graph = ht_graph_find(handle);
    for (size_t i = 0; graph && i < graph->node_count; i++)
        if (graph->nodes[i].handle == node) {
            pthread_mutex_lock(&graph->context->lock);
            ht_node_assign(graph->context, &graph->nodes[i], to);
            pthread_mutex_unlock(&graph->context->lock);
        }
}

void ht_graph_node_destroyed(CUgraphNode node) {
    pthread_mutex_lock(&lock);
    for (ht_graph *graph = graphs; graph; graph = graph->next)
        for (size_t i = 0; graph->source && i < graph->node_count; i++)
            if (graph->nodes[i].handle == node)
                graph->obstacle = "a node was removed from its graph after instantiation";
    pthread_mutex_unlock(&lock);
}

// With the lock.
static bool is_needed(CUgraph source) {
    for (const ht_graph *graph = graphs; graph; graph = graph->next)
        if (graph->source == source && graph->keeps_source && !graph->context->destroyed)
            return true;
    return false;
}

static void forget_source(CUgraph source) {
    for (ht_graph *graph = graphs; graph; graph = graph->next)
        if (graph->source == source) {
            graph->source = NULL;
            graph->obstacle = "its graph's source was destroyed, so its node cannot be swapped";
        }
}

void ht_graph_source_gone(CUgraph source) {
    pthread_mutex_lock(&lock);
    if (source)
        forget_source(source);
    pthread_mutex_unlock(&lock);
}

CUgraph ht_graph_source_destroying(CUgraph source) {
    pthread_mutex_lock(&lock);
    bool needed = source && is_needed(source);
    pthread_mutex_unlock(&lock);
    CUgraph stand_in;
    if (!needed || !HT_CU(cuGraphCreate, &stand_in, 0)) {
        ht_graph_source_gone(source);
        return source;
    }
    pthread_mutex_lock(&lock);
    for (ht_graph *graph = graphs; graph; graph = graph->next)
        graph->owns_source |= graph->source == source;
    pthread_mutex_unlock(&lock);
    return stand_in;
}

void ht_graph_destroyed(CUgraphExec handle) {
    pthread_mutex_lock(&lock);
    ht_graph **link = &graphs;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    ht_graph *graph = *link;
    CUgraph orphan = NULL;
    if (graph) {
        *link = graph->next;
        ht_map_remove(&by_handle, (uintptr_t)handle);
        if (graph->owns_source && graph->source && !is_needed(graph->source))
            forget_source(orphan = graph->source);
    }
    pthread_mutex_unlock(&lock);
    if (!graph)
        return;
    if (orphan && !graph->context->destroyed)
        HT_CU(cuGraphDestroy, orphan);
    if (graph->last_piece && !graph->context->destroyed)
        HT_CU(cuEventDestroy, graph->last_piece);
    ht_graph_copy_free(&graph->copy, !graph->context->destroyed);
    ht_nodes_free(graph);
    free(graph);
}
