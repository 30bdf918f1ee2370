// Sorts a trace's launches by kernel, and picks the one that stands for each. Reads no events.
#ifndef HT_DIAGNOSE_KERNEL_GROUPS_H
#define HT_DIAGNOSE_KERNEL_GROUPS_H

#include "format/read/reader.h"

// A sum of the timeline, and whose it is.
typedef struct ht_placed_sum {
    const ht_part *part;
    const ht_activity_sum *sum;
} ht_placed_sum;

// The traced launches of one kernel at one shape, from any process.
typedef struct ht_kernel_group {
    const char *name;                  // short, and different for each symbol
    const ht_traced_launch **launches; // in time order
    size_t launch_count;
    const ht_traced_launch *representative;
    ht_placed_sum *sums; // its launches in the timeline, traced or not
    size_t sum_count;
    double program_ns;
} ht_kernel_group;

// Equal for one kernel at one shape, in any process. Never 0.
uint64_t ht_shape_key(const ht_part *part, const char *symbol, uint64_t shape);

bool ht_launches_alike(const ht_traced_launch *a, const ht_traced_launch *b);

// The groups that took most of the program's time come first.
ht_kernel_group *ht_kernel_groups(ht_trace *trace, ht_arena *arena, size_t *count);

// A kernel that ran unpatched.
typedef struct ht_untraced {
    const char *symbol, *name, *reason;
} ht_untraced;

// Each kernel and reason once, however many processes met them.
ht_untraced *ht_untraced_kernels(const ht_trace *trace, ht_arena *arena, size_t *count);
// The notes of every other kind, each once.
const ht_note **ht_distinct_notes(const ht_trace *trace, ht_arena *arena, size_t *count);

#endif
