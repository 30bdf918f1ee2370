// The ladder's checker notices each way in which a kernel's output can be wrong. Needs a GPU.
#include "program/check.h"
#include "program/problem.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    M = 100,
    N = 264,
    K = 512
};

static ht_problem problem;

static int multiply(void **state) {
    (void)state;
    ht_problem_poison(&problem);
    HT_CUDA(ht_gemm_ring.launch(&problem.gemm));
    return ht_problem_check(&problem).right ? 0 : -1;
}

static void overwrite(int row, int column, uint16_t value) {
    uint16_t *place = (uint16_t *)problem.gemm.c + row * N + column;
    HT_CUDA(cudaMemcpy(place, &value, sizeof value, cudaMemcpyHostToDevice));
}

static void assert_wrong(const char *reason) {
    const ht_verdict verdict = ht_problem_check(&problem);
    assert_false(verdict.right);
    assert_string_equal(verdict.reason, reason);
}

static void one_wrong_value(void **state) {
    (void)state;
    const uint64_t hash = ht_problem_hash(&problem);
    overwrite(99, 7, 0x4120); // 10.0
    assert_wrong("1 of 26400 values are wrong, the first at row 99, column 7");
    assert_int_not_equal(ht_problem_hash(&problem), hash);
}

static void nothing_written(void **state) {
    (void)state;
    ht_problem_poison(&problem);
    assert_wrong("26400 of 26400 values are wrong, the first at row 0, column 0");
}

static void a_row_too_many(void **state) {
    (void)state;
    overwrite(M, 0, 0);
    assert_wrong("it wrote past the end of C");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(one_wrong_value, multiply),
        cmocka_unit_test_setup(nothing_written, multiply),
        cmocka_unit_test_setup(a_row_too_many, multiply),
    };
    ht_require_hopper();
    problem = ht_problem_create(HT_GEMM_BF16, M, N, K, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
