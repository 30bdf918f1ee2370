// A kernel's instructions and the control flow between them.
#ifndef HT_PATCH_SASS_PROGRAM_H
#define HT_PATCH_SASS_PROGRAM_H

#include "cubin/cubin.h"
#include "patch/sass/instruction.h"
#include "twin/refusal.h"

#define HT_NOWHERE UINT32_MAX

typedef struct ht_indexes {
    uint32_t *items;
    uint32_t count;
} ht_indexes;

#define HT_EACH(index, list)                                                                       \
    for (uint32_t index##_at = 0, index;                                                           \
         index##_at < (list).count && ((index) = (list).items[index##_at], true); index##_at++)

void ht_indexes_add(ht_indexes *list, ht_arena *arena, uint32_t index); // unless it is there
bool ht_indexes_have(const ht_indexes *list, uint32_t index);

// A call leads into the callee, and a return to every place that a call returns to.
typedef struct ht_node {
    ht_indexes successors, predecessors;
    uint32_t target;      // the instruction that it names, or HT_NOWHERE
    ht_predicate leaving; // of an EXIT, once planned: true in the lanes that it ends
    bool falls_through;
    bool reachable;
    uint32_t cycle; // shared by the instructions that can reach each other; 0 outside any loop
} ht_node;

typedef struct ht_program {
    ht_instruction *code;
    ht_node *nodes;
    uint32_t count;
    bool has_indirect_flow; // something jumps to an address held in data
    bool calls_out;         // to a function outside the kernel
    const char **files;     // of the instructions' frames
    uint32_t file_count;
} ht_program;

// Where indirect jumps can go, which the instructions do not say.
typedef struct ht_jump_table {
    uint32_t branch;
    ht_indexes targets;
} ht_jump_table;

typedef struct ht_indirect_flow {
    ht_jump_table *tables;
    uint32_t table_count;
    ht_indexes functions;
    ht_indexes returns; // the instructions after calls within the kernel
} ht_indirect_flow;

ht_indirect_flow ht_indirect_flow_read(const ht_cubin *cubin, const ht_symbol *kernel,
                                       const ht_program *program, ht_arena *arena);

// Builds the nodes.
ht_refusal ht_program_connect(ht_program *program, const ht_indirect_flow *indirect,
                              ht_arena *arena);

// Whether control can reach the instruction other than from the one before it, or that one can
// lead elsewhere.
bool ht_starts_block(const ht_program *program, uint32_t index);

// The same, as one lane sees it: to that, a copy's loop over the lanes is straight code.
bool ht_starts_lanes_block(const ht_program *program, uint32_t index);

// The nodes that a search reaches from `starts`. It visits a node if `enter` allows the edge.
typedef bool ht_edge_filter(const void *context, uint32_t from, uint32_t to);
typedef struct ht_search {
    bool backwards;
    ht_edge_filter *enter;
    const void *context;
} ht_search;
// Returns each node's distance plus one, or 0 where it was not reached.
uint32_t *ht_program_search(const ht_program *program, ht_indexes starts, ht_search search,
                            ht_arena *arena);

// A forward analysis of bit sets that only grow: what holds before each instruction.
typedef uint32_t ht_transfer(const void *context, uint32_t index, uint32_t before);
uint32_t *ht_program_flow(const ht_program *program, ht_transfer *transfer, const void *context,
                          ht_arena *arena);

#endif
