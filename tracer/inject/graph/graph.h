// What the library knows of an executable graph: its kernel nodes, with their present arguments.
//
// The driver does not say what an executable graph holds, so that is read from its source graph and
// then kept up with each update. A node can be changed only through its handle in the source, so
// when the program destroys a source that we still need, it stays until its executable graphs go.
#ifndef HT_INJECT_GRAPH_GRAPH_H
#define HT_INJECT_GRAPH_GRAPH_H

#include "inject/collect/flight.h"
#include "inject/graph/pieces.h"

typedef struct ht_graph_node {
    CUgraphNode handle;
    size_t place;          // among all the nodes of its graph
    uint32_t number;       // its graph_node in the trace
    ht_known_shape *shape; // NULL if its arguments could not be read
    bool is_tagged;        // its records are known to be of that shape, with no tag for each launch
    ht_target *target;     // NULL for a kernel with no pipeline; the rest is then unset
    const char *obstacle;  // why it cannot be swapped, or NULL
    CUDA_KERNEL_NODE_PARAMS original; // its kernelParams is our copy
    ht_request request;
    bool follows_others; // it depends on another node

    // During one launch of the graph.
    bool chosen;
    uint64_t ordinal;
    ht_flight *flight;
} ht_graph_node;

// Like the driver's graph, it is used by one thread at a time.
typedef struct ht_graph {
    struct ht_graph *next;
    CUgraphExec handle;
    ht_context *context;
    ht_graph_node *nodes;
    size_t node_count;
    const char *_Atomic obstacle; // to every node
    uint64_t allocated_bytes;     // by its nodes, in all
    bool was_swapped;             // for its last launch
    ht_schedule schedule, outline_schedule;
    uint64_t launches;
    uint32_t restarts;
    cuuint64_t flags; // of its instantiation

    // For counters.
    ht_graph_copy copy;
    CUevent last_piece; // of its last launch, if that ran in pieces
    struct {
        const char *obstacle;
        uint32_t block;
        uint64_t replays; // in that block, that could have had counters
    } counting;

    // Private to graph.c.
    CUgraph source; // NULL once destroyed
    bool keeps_source, owns_source;
    uint64_t topology;
} ht_graph;

ht_graph *ht_graph_find(CUgraphExec handle);

// Around the calls that the names suggest. `handle` is NULL if instantiating failed; the nodes' ids
// must have been watched meanwhile.
void ht_graph_instantiated(ht_context *context, CUgraphExec handle, CUgraph source);
void ht_graph_updating(CUgraphExec handle, CUgraph from);
void ht_graph_updated(CUgraphExec handle, CUgraph from);
void ht_graph_node_updated(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *to);
void ht_graph_node_destroyed(CUgraphNode node);
void ht_graph_destroyed(CUgraphExec handle);
// Returns the graph that the program's call is to destroy: its own, or an empty stand-in.
CUgraph ht_graph_source_destroying(CUgraph source);

// From a resource callback.
void ht_graph_source_gone(CUgraph source);

#endif
