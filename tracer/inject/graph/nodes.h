// Reads the kernel nodes of a graph.
#ifndef HT_INJECT_GRAPH_NODES_H
#define HT_INJECT_GRAPH_NODES_H

#include "inject/graph/graph.h"

// Both are called with the context's lock.

// Fills in the nodes and topology of `graph`. Two graphs of equal topology list nodes
// in the order in which an update pairs them.
bool ht_nodes_read(ht_graph *graph, CUgraph source);
// Gives a node another kernel, geometry or arguments.
void ht_node_assign(ht_context *context, ht_graph_node *node, const CUDA_KERNEL_NODE_PARAMS *from);

void ht_nodes_free(ht_graph *graph);

#endif
