// Which of a launch's argument bytes tell one problem from another.
#include "scenario.h"

#include <string.h>
#include <sys/mman.h>

#include "cubin/scan.h"
#include "inject/shapes/problem.h"

TEST(the_code_shows_which_parameter_bytes_it_reads) {
    const mock_code *module = scenario_code(1);
    ht_arena arena = {0};
    ht_scan scan;
    assert_true(ht_cubin_scan(module->cubin, module->size, &arena, &scan, NULL));
    const ht_scanned_kernel *kernel = scan.kernels;
    while (strcmp(kernel->name, "padded") != 0)
        kernel++;
    ht_parameter_reads reads;
    ht_parameter_reads_find(kernel->code, kernel->code_size, &reads);
    // A byte and its padding, a pointer, an unused int, an int, and an array that is indexed.
    const uint8_t expected[] = {0x01, 0xff, 0xf0};
    assert_memory_equal(reads.bytes, expected, sizeof expected);
    assert_false(ht_parameter_is_read(&reads, 100));
    ht_arena_free(&arena);
}

enum {
    WORDS = 16,
};

// Of launches with one struct, whose first word and the low half of its second are read.
static ht_likeness compare(const uint64_t *first, const uint64_t *second) {
    ht_signature signature = {&(ht_parameter){32, WORDS * sizeof *first}, 1};
    ht_parameter_reads reads = {.bytes = {[4] = 0xff, 0x0f}, .uses_maps = true};
    ht_request a = {.parameters = (void *[]){(void *)first}};
    ht_request b = {.parameters = (void *[]){(void *)second}};
    ht_problem_form form;
    uint32_t words[2][HT_MOST_PROBLEM_WORDS];
    assert_true(ht_problem_form_make(&form, &signature, &reads, &a));
    ht_problem_read(&form, &signature, &a, words[0]);
    ht_problem_read(&form, &signature, &b, words[1]);
    ht_likeness likeness = ht_problems_compare(&form, words[0], words[1]);
    free(form.slots);
    return likeness;
}

#define STRUCT(...) ((const uint64_t[WORDS]){__VA_ARGS__})

static int here;

TEST(addresses_seeds_and_padding_do_not_count) {
    int there;
    assert_int_equal(compare(STRUCT((uintptr_t)&here, 7), STRUCT((uintptr_t)&there, 7)), HT_SAME);
    assert_int_equal(compare(STRUCT(0x8badf00d12345677), STRUCT(0x3141592653589740)), HT_SAME);
    assert_int_equal(compare(STRUCT(0, 7, 1), STRUCT(0, 5ULL << 32 | 7, 2)), HT_SAME);
}

TEST(a_stale_pointer_does_not_hide_the_addresses_near_it) {
    const size_t granule = 32 << 20;
    char *area = mmap(NULL, 4 * granule, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t stale = ((uintptr_t)area / granule + 2) * granule;
    assert_int_equal(munmap((void *)stale, granule / 2), 0);
    assert_false(ht_is_address(stale));
    assert_true(ht_is_address(stale + granule / 2));
    munmap(area, 4 * granule);
}

TEST(sizes_flags_and_missing_tensors_do) {
    assert_int_equal(compare(STRUCT(0, 7), STRUCT(0, 8)), HT_UNLIKE);
    assert_int_equal(compare(STRUCT(0, 2048), STRUCT(0, 2049)), HT_NEAR);
    assert_int_equal(compare(STRUCT(0, 1 << 30), STRUCT(0, 1 << 28)), HT_UNLIKE);
    assert_int_equal(compare(STRUCT(0, 100000007), STRUCT(0, 1000)), HT_UNLIKE);
    assert_int_not_equal(compare(STRUCT(0, 0x01000001), STRUCT(0, 0x01000101)), HT_SAME);
    assert_int_equal(compare(STRUCT((uintptr_t)&here), STRUCT(0)), HT_UNLIKE);
    // Two extents side by side can look like an address.
    assert_int_equal(compare(STRUCT(28672ULL << 32 | 4096), STRUCT(28672ULL << 32 | 8192)),
                     HT_UNLIKE);
}

// Rows of 512 bf16 in boxes of 64, from the struct's third word.
#define WITH_MAP(address, rows, rest)                                                              \
    STRUCT(0, 0, (uintptr_t)(address), 64ULL << 32 | 1 << 4 | 10 << 7, 0, 0,                       \
           ((rows)-1ULL) << 32 | 511, 0, 63ULL << 56, 7, rest)

TEST(a_tensor_map_counts_by_its_shape) {
    int there;
    assert_int_equal(compare(WITH_MAP(&here, 100, 1), WITH_MAP(&there, 100, 2)), HT_SAME);
    assert_int_equal(compare(WITH_MAP(&here, 100, 1), WITH_MAP(&here, 200, 1)), HT_UNLIKE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_code_shows_which_parameter_bytes_it_reads),
        cmocka_unit_test(addresses_seeds_and_padding_do_not_count),
        cmocka_unit_test(a_stale_pointer_does_not_hide_the_addresses_near_it),
        cmocka_unit_test(sizes_flags_and_missing_tensors_do),
        cmocka_unit_test(a_tensor_map_counts_by_its_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
