// A graph's nodes and edges as the driver lists them, with each node known by its place in the
// list.
#ifndef HT_INJECT_GRAPH_TOPOLOGY_H
#define HT_INJECT_GRAPH_TOPOLOGY_H

#include "base/map.h"
#include "inject/host/cuda_api.h"

typedef struct ht_node_list {
    CUgraphNode *handles;
    size_t count;
    ht_map places;
} ht_node_list;

// Those into one node.
typedef struct ht_edge_list {
    size_t *sources;
    size_t count;
    bool has_programmatic;
} ht_edge_list;

// A list is to be freed even if it could not be read.
bool ht_node_list_read(CUgraph source, ht_node_list *nodes);
void ht_node_list_free(ht_node_list *nodes);
bool ht_edge_list_read(const ht_node_list *nodes, size_t place, ht_edge_list *edges);
void ht_edge_list_free(ht_edge_list *edges);

#endif
