#include "examples/example.h"

#include "program/check.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ht_problem ht_example_problem(int argc, char **argv, const char *about, ht_gemm_type type,
                              int default_size) {
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        printf("usage: %s [SIZE]\n\n%s\nm, n and k are SIZE (default: %d).\n",
               program_invocation_short_name, about, default_size);
        exit(0);
    }
    if (argc > 2)
        ht_die(HT_EXIT_USAGE, "the only argument is the size; see --help");
    const int size =
        argc > 1 ? ht_parse_count("SIZE", argv[1], 1, HT_PROBLEM_MAX_SIDE) : default_size;
    ht_problem_require_shape(type, size, size);
    const struct cudaDeviceProp gpu = ht_require_hopper();
    printf("%s; m = n = k = %d\n", gpu.name, size);
    ht_problem problem = ht_problem_create(type, size, size, size, 0);
    HT_CUDA(cudaStreamCreate(&problem.gemm.stream));
    return problem;
}

uint64_t ht_example_check(ht_problem *problem, const ht_contestant *way) {
    ht_problem_poison(problem);
    way->launch(way->context);
    HT_CUDA(cudaDeviceSynchronize());
    const ht_check_result verdict = ht_problem_check(problem);
    if (!verdict.right)
        ht_die(HT_EXIT_FAILED, "%s: %s", way->name, verdict.reason);
    const uint64_t hash = ht_problem_hash(problem);
    printf("%-10s ok, error %.1e, hash %016" PRIx64 "\n", way->name, verdict.error, hash);
    return hash;
}

void ht_example_race(const ht_problem *problem, ht_contestant *ways, int count) {
    const ht_timing timing = {.rounds = 15, .launches = 5, .stream = problem->gemm.stream};
    ht_timing_run(&timing, ways, count);
    for (int i = 0; i < count; i++)
        printf("%-10s %9.1f us  %.2fx\n", ways[i].name, ways[i].median_us,
               ways[0].median_us / ways[i].median_us);
}
