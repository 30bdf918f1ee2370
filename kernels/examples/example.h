// What the examples share: their arguments, and a race between ways of doing the same work.
#ifndef HT_KERNELS_EXAMPLE_H
#define HT_KERNELS_EXAMPLE_H

#include "program/problem.h"
#include "program/timing.h"

// A square problem of the size on the command line, in a stream of its own.
ht_problem ht_example_problem(int argc, char **argv, const char *about, ht_gemm_type type,
                              int default_size);
// Runs one way on poisoned output, and exits unless the result is right. Returns its hash.
uint64_t ht_example_check(ht_problem *problem, const ht_contestant *way);
// Times the ways, and prints each one's speed against the first.
void ht_example_race(const ht_problem *problem, ht_contestant *ways, int count);

#endif
