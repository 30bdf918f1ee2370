// What the generated kernels and their runner agree on.
#ifndef HT_TESTS_GPU_GENERATED_ARGUMENTS_H
#define HT_TESTS_GPU_GENERATED_ARGUMENTS_H

#include <stddef.h>
#include <stdint.h>

enum {
    MOST_CTAS = 448,
    MOST_THREADS = 512,
    MOST_STAGES = 5,
    STAGE_BYTES = 16384,
    SHARED_HEAD_BYTES = 3072, // before the stages
    INPUT_WORDS = 1 << 18,
    OUTPUT_WORDS = 2 * MOST_CTAS * MOST_THREADS,
    TABLE_WORDS = 16,
    BOX_COLUMNS = 32, // a box is half a stage
    BOX_ROWS = 64,
};

// With only these bits, a word holds small finite numbers in every type.
#define FINITE_BITS 0xb3b3b3b3U

typedef struct Arguments {
    const uint32_t *input;
    uint32_t *output;
    const uint32_t *other_table; // or NULL
    int rounds;
    uint32_t salt;
} Arguments;

#endif
