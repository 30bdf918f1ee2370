#include "inject/graph/node_ids.h"

#include "base/map.h"

static _Thread_local bool is_watching;
static _Thread_local ht_map ids;

void ht_node_ids_begin(void) {
    is_watching = true;
}

void ht_node_ids_cloned(CUgraphNode original, CUgraphNode clone) {
    uint64_t id;
    if (is_watching && HT_CUPTI(cuptiGetGraphNodeId, clone, &id))
        ht_map_put(&ids, (uintptr_t)original, (ht_map_value){.number = id});
}

uint64_t ht_node_id(CUgraphNode node) {
    const ht_map_value *id = ht_map_get(&ids, (uintptr_t)node);
    return id ? id->number : 0;
}

void ht_node_ids_end(void) {
    is_watching = false;
    ht_map_clear(&ids);
}
