// Counters for the unpatched kernels of a graph. CUPTI cannot count its nodes apart, so now and
// then a replay runs in pieces, with each chosen node as a piece of its own.
#ifndef HT_INJECT_GRAPH_GRAPH_COUNTERS_H
#define HT_INJECT_GRAPH_GRAPH_COUNTERS_H

#include "inject/graph/graph.h"

// What the program's call is left with, once the pieces have done the graph's work.
typedef struct ht_stand_in {
    CUgraphExec empty; // to launch instead, and then destroy; NULL if the graph is to run itself
    bool has_failed;   // a piece could not be launched, so the call must fail
} ht_stand_in;

// The program has changed something in an executable graph, which our copy then lacks.
void ht_graph_counters_changed(CUgraphExec handle);

// These are called with the context's lock.

// Before every replay. The driver orders a graph's launches, and pieces must keep that order.
void ht_graph_counters_follow(ht_graph *graph, CUstream stream);
// Before one that has no twins. May give up the lock for a moment, before anything has run.
ht_stand_in ht_graph_counters_take(ht_graph *graph, CUstream stream, uint32_t correlation);

#endif
