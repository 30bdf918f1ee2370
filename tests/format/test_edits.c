// The trace fuzzer on seeded random input, so that every test run does a little of its work.
#include "check.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void edited_traces_are_read_without_a_fault(void **state) {
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    for (size_t round = 0; round < 3000; round++) {
        uint8_t edits[40];
        for (size_t i = 0; i < sizeof edits; i++)
            edits[i] = (uint8_t)nrand48(seed);
        assert_int_equal(LLVMFuzzerTestOneInput(edits, round % sizeof edits), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(edited_traces_are_read_without_a_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
