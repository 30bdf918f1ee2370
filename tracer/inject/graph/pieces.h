// Makes executable graphs of stretches of a graph, which do its work if launched one after another.
// The program's own graph is left alone: disabling its nodes while counters were open left it
// slower for good, and changed a result. A cut is made only round a node that nothing can run
// beside, so nodes that may wait for each other stay together.
#ifndef HT_INJECT_GRAPH_PIECES_H
#define HT_INJECT_GRAPH_PIECES_H

#include "inject/host/cuda_api.h"

typedef struct ht_graph_part {
    CUgraphNode original, copy;
    bool is_alone; // every other node comes before it or after it
} ht_graph_part;

// A graph as it was instantiated. Each part comes after those that it depends on.
typedef struct ht_graph_copy {
    CUgraph graph; // NULL if it has a kind of node that cannot be copied safely
    ht_graph_part *parts;
    size_t count;
} ht_graph_copy;

ht_graph_copy ht_graph_copy_take(CUgraph source);
void ht_graph_copy_free(ht_graph_copy *copy, bool has_context);

// The parts from `first` up to `end`, uploaded in `stream`; or NULL. The context must be quiet.
// Sets `ids`, by part, to what each is called in activity records, or 0.
CUgraphExec ht_piece_make(const ht_graph_copy *copy, size_t first, size_t end, uint64_t flags,
                          CUstream stream, uint64_t *ids);

#endif
