// What named regions cost a kernel that is not being traced.
#include "program/check.h"
#include "program/problem.h"
#include "program/timing.h"

#include <stdio.h>

extern const ht_gemm_kernel ht_gemm_unmarked;

static void launch_marked(const void *gemm) {
    HT_CUDA(ht_gemm_deferred_store.launch(gemm));
}

static void launch_unmarked(const void *gemm) {
    HT_CUDA(ht_gemm_unmarked.launch(gemm));
}

int main(void) {
    ht_require_hopper();
    for (int k = 4096; k >= 512; k /= 8) {
        ht_problem problem = ht_problem_create(HT_GEMM_BF16, 4096, 4096, k, 0);
        ht_contestant both[] = {
            {.name = "marked", .launch = launch_marked, .context = &problem.gemm},
            {.name = "unmarked", .launch = launch_unmarked, .context = &problem.gemm},
        };
        ht_timing_run(&(ht_timing){.rounds = 61, .launches = 10, .rest_ms = 5}, both, 2);
        printf("regions at 4096x4096x%d: %.2f us with, %.2f us without, %+.2f%%\n", k,
               both[0].median_us, both[1].median_us,
               100 * (both[0].median_us / both[1].median_us - 1));
        ht_problem_destroy(&problem);
    }
    return 0;
}
