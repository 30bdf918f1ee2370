#include "inject/graph/pieces.h"

#include <stdlib.h>

#include "inject/graph/node_ids.h"
#include "inject/graph/topology.h"
#include "inject/host/host.h"

// Notes for each node its last follower. False if one comes before a node that it depends on.
static bool find_followers(const ht_node_list *nodes, size_t *last_follower, size_t *last_root) {
    bool is_ordered = true;
    for (size_t i = 0; is_ordered && i < nodes->count; i++) {
        ht_edge_list edges;
        is_ordered = ht_edge_list_read(nodes, i, &edges);
        for (size_t edge = 0; is_ordered && edge < edges.count; edge++) {
            is_ordered = edges.sources[edge] < i;
            last_follower[edges.sources[edge]] = i;
        }
        *last_root = edges.count ? *last_root : i;
        ht_edge_list_free(&edges);
    }
    return is_ordered;
}

static bool is_plain(CUgraphNode node) {
    CUgraphNodeType type;
    return HT_CU(cuGraphNodeGetType, node, &type) &&
           (type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
            type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY);
}

static bool find_parts(const ht_node_list *nodes, ht_graph_part *parts) {
    size_t *last_follower = calloc(nodes->count + 1, sizeof *last_follower), bypassed_until = 0;
    bool ok = last_follower && find_followers(nodes, last_follower, &bypassed_until);
    for (size_t i = 0; ok && i < nodes->count; i++) {
        ok = is_plain(nodes->handles[i]);
        parts[i] = (ht_graph_part){nodes->handles[i], .is_alone = bypassed_until <= i};
        bypassed_until = HT_MAX(bypassed_until, last_follower[i] ? last_follower[i] : nodes->count);
    }
    free(last_follower);
    return ok;
}

ht_graph_copy ht_graph_copy_take(CUgraph source) {
    ht_node_list nodes;
    bool ok = ht_node_list_read(source, &nodes);
    ht_graph_copy copy = {NULL, calloc(nodes.count + 1, sizeof *copy.parts), nodes.count};
    ok = ok && copy.parts && find_parts(&nodes, copy.parts) &&
         HT_CU(cuGraphClone, &copy.graph, source);
    for (ht_graph_part *part = copy.parts; ok && part < copy.parts + copy.count; part++)
        ok = HT_CU(cuGraphNodeFindInClone, &part->copy, part->original, copy.graph);
    if (!ok)
        ht_graph_copy_free(&copy, true);
    ht_node_list_free(&nodes);
    return copy;
}

void ht_graph_copy_free(ht_graph_copy *copy, bool has_context) {
    if (copy->graph && has_context)
        HT_CU(cuGraphDestroy, copy->graph);
    free(copy->parts);
    *copy = (ht_graph_copy){0};
}

static CUgraphExec instantiate(CUgraph graph, uint64_t flags, CUstream stream) {
    CUgraphExec piece;
    if (!HT_CU(cuGraphInstantiateWithFlags, &piece, graph, flags))
        return NULL;
    if (HT_CU(cuGraphUpload, piece, stream))
        return piece;
    HT_CU(cuGraphExecDestroy, piece);
    return NULL;
}

CUgraphExec ht_piece_make(const ht_graph_copy *copy, size_t first, size_t end, uint64_t flags,
                          CUstream stream, uint64_t *ids) {
    CUgraph graph = NULL;
    CUgraphNode *nodes = calloc(copy->count + 1, sizeof(CUgraphNode));
    bool ok = nodes && HT_CU(cuGraphClone, &graph, copy->graph);
    for (size_t i = 0; ok && i < copy->count; i++)
        ok = HT_CU(cuGraphNodeFindInClone, &nodes[i], copy->parts[i].copy, graph);
    for (size_t i = 0; ok && i < copy->count; i++)
        ok = (i >= first && i < end) || HT_CU(cuGraphDestroyNode, nodes[i]);
    ht_node_ids_begin();
    CUgraphExec piece = ok ? instantiate(graph, flags, stream) : NULL;
    for (size_t i = first; piece && i < end; i++)
        ids[i] = ht_node_id(nodes[i]);
    ht_node_ids_end();
    if (graph)
        HT_CU(cuGraphDestroy, graph);
    free(nodes);
    return piece;
}
