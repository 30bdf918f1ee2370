// Activity records name an executable graph's own copy of a node, which is made as it is built.
// This notes those copies, for the thread that instantiates the graph.
#ifndef HT_INJECT_GRAPH_NODE_IDS_H
#define HT_INJECT_GRAPH_NODE_IDS_H

#include "inject/host/cuda_api.h"

void ht_node_ids_begin(void);
// From a resource callback.
void ht_node_ids_cloned(CUgraphNode original, CUgraphNode clone);
// For a node of the source; 0 if no copy was seen.
uint64_t ht_node_id(CUgraphNode node);
void ht_node_ids_end(void);

#endif
