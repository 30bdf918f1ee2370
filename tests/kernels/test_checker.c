// The ladder's checker notices each way in which a kernel's output can be wrong. Needs a GPU.
#include "program/check.h"
#include "program/problem.h"

#include <string.h>

enum {
    M = 100,
    N = 264,
    K = 512
};

// An empty reason stands for a right result.
static void expect(ht_problem *problem, const char *reason) {
    const ht_check_result verdict = ht_problem_check(problem);
    if (verdict.right != !*reason || strcmp(verdict.reason, reason) != 0)
        ht_die(HT_EXIT_FAILED, "expected '%s', got '%s'", reason, verdict.reason);
}

static void overwrite(const ht_problem *problem, int row, int column, uint16_t value) {
    uint16_t *place = (uint16_t *)problem->gemm.c + row * N + column;
    HT_CUDA(cudaMemcpy(place, &value, sizeof value, cudaMemcpyHostToDevice));
}

int main(void) {
    ht_require_hopper();
    ht_problem problem = ht_problem_create(HT_GEMM_BF16, M, N, K, 0);
    ht_problem_poison(&problem);
    expect(&problem, "26400 of 26400 values are wrong, the first at row 0, column 0");

    HT_CUDA(ht_gemm_ring.launch(&problem.gemm));
    expect(&problem, "");
    const uint64_t hash = ht_problem_hash(&problem);

    overwrite(&problem, M, 0, 0);
    expect(&problem, "it wrote past the end of C");

    overwrite(&problem, 99, 7, 0x4120); // 10.0
    expect(&problem, "1 of 26400 values are wrong, the first at row 99, column 7");
    if (ht_problem_hash(&problem) == hash)
        ht_die(HT_EXIT_FAILED, "the hash missed a changed value");
    ht_problem_destroy(&problem);
    return 0;
}
