// Finds the step that a program repeats, from its NVTX ranges or from the order of its launches.
#ifndef HT_SUMMARY_STEPS_H
#define HT_SUMMARY_STEPS_H

#include "format/read/reader.h"

// An unbroken stretch of one GPU's timeline. Both lists are ascending by start.
typedef struct ht_excerpt {
    const ht_activity **work; // kernels, copies and memsets
    size_t work_count;
    const ht_activity **ranges;
    size_t range_count;
    bool is_cut; // the program went on after it, so its last range may lack work
} ht_excerpt;

// The work that starts within it is the step's.
typedef struct ht_program_step {
    uint64_t start_ns, end_ns;
    bool is_whole; // it ends where the next begins, so it has its share of idle time
} ht_program_step;

typedef struct ht_program_steps {
    ht_program_step *items; // in time order, after start-up
    size_t count;
    const char *range; // the name of the first one's NVTX range, or NULL
    // False for a loop that is only a part of the program, as in a benchmark of several kernels.
    bool stand_for_program;
} ht_program_steps;

ht_program_steps ht_steps_find(const ht_excerpt *excerpt, ht_arena *arena);
// Each of the excerpt's ranges is a step, from its first work to its last.
ht_program_steps ht_steps_of_ranges(const ht_excerpt *excerpt, ht_arena *arena);

#endif
