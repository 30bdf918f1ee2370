// A timeline item for each launch of a graph, from the first to the last of its nodes. CUPTI gives
// either that or the nodes, never both. For the worker.
#ifndef HT_INJECT_COLLECT_GRAPH_SPANS_H
#define HT_INJECT_COLLECT_GRAPH_SPANS_H

#include "format/records.h"

void ht_graph_spans_add(const ht_activity *node);

// Posts the launches that have had no new node since the call before, or `all`.
void ht_graph_spans_post(bool all);

#endif
