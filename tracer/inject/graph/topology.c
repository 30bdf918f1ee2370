#include "inject/graph/topology.h"

#include <stdlib.h>

bool ht_node_list_read(CUgraph source, ht_node_list *nodes) {
    *nodes = (ht_node_list){0};
    if (!HT_CU(cuGraphGetNodes, source, NULL, &nodes->count))
        return false;
    nodes->handles = calloc(nodes->count + 1, sizeof(CUgraphNode));
    bool ok = nodes->handles &&
              (!nodes->count || HT_CU(cuGraphGetNodes, source, nodes->handles, &nodes->count));
    for (size_t i = 0; ok && i < nodes->count; i++)
        ok = ht_map_put(&nodes->places, (uintptr_t)nodes->handles[i], (ht_map_value){.number = i});
    return ok;
}

void ht_node_list_free(ht_node_list *nodes) {
    ht_map_clear(&nodes->places);
    free(nodes->handles);
}

bool ht_edge_list_read(const ht_node_list *nodes, size_t place, ht_edge_list *edges) {
    CUgraphNode node = nodes->handles[place];
    *edges = (ht_edge_list){0};
    if (!HT_CU(cuGraphNodeGetDependencies_v2, node, NULL, NULL, &edges->count))
        return false;
    CUgraphNode *sources = calloc(edges->count + 1, sizeof(CUgraphNode));
    CUgraphEdgeData *data = calloc(edges->count + 1, sizeof *data);
    edges->sources = calloc(edges->count + 1, sizeof *edges->sources);
    bool ok =
        sources && data && edges->sources &&
        (!edges->count || HT_CU(cuGraphNodeGetDependencies_v2, node, sources, data, &edges->count));
    for (size_t i = 0; ok && i < edges->count; i++) {
        const ht_map_value *source = ht_map_get(&nodes->places, (uintptr_t)sources[i]);
        ok = source;
        edges->sources[i] = ok ? source->number : 0;
        edges->has_programmatic |= data[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    }
    free(sources);
    free(data);
    return ok;
}

void ht_edge_list_free(ht_edge_list *edges) {
    free(edges->sources);
}
