// Where a launch came from, and what problem it solved, as people read them.
#ifndef HT_SUMMARY_ORIGIN_H
#define HT_SUMMARY_ORIGIN_H

#include "format/read/reader.h"

// Outermost first, as a framework gives them.
typedef struct ht_dimensions {
    uint32_t rank;
    uint64_t extents[HT_MOST_DIMENSIONS];
} ht_dimensions;

// Text that is not known is NULL. All of it is the user's: escape it.
typedef struct ht_told_origin {
    const char *nvtx, *configuration, *library;
    const char **python;   // the user's own frames, innermost first: "model.py:18 step"
    const char **packages; // the same for installed packages
    size_t python_count, package_count;
    const char *line;       // of the first of those: "model.py:18"
    const char *model_line; // the innermost of a package that is no framework
    ht_dimensions *shapes;  // of the tensor maps, each tensor once
    size_t shape_count;
    uint64_t product[4]; // batch, M, N and K, if the tensors are a GEMM's; or 0
    const char *problem; // a GEMM's "MxNxK"; or else the largest tensor, or the grid
} ht_told_origin;

ht_told_origin ht_origin_of_launch(const ht_traced_launch *traced, ht_arena *arena);
ht_told_origin ht_origin_of_shape(const ht_shape *shape, ht_arena *arena);
// "model.py:18 step, in decode/step 5; BLOCK_M=128"; NULL if nothing is known.
const char *ht_origin_sentence(const ht_told_origin *origin, ht_arena *arena);

// The same product, or the same tensors in any order. False if either has none.
bool ht_same_problem(const ht_told_origin *a, const ht_told_origin *b);

#endif
