// Sorts a trace's launches by kernel, and picks the one that stands for each. Reads no events.
#ifndef HT_DIAGNOSE_KERNEL_GROUPS_H
#define HT_DIAGNOSE_KERNEL_GROUPS_H

#include "format/read/reader.h"

// The traced launches of one kernel with one geometry, from any process.
typedef struct ht_kernel_group {
    const char *name;                  // short, and different for each symbol
    const ht_traced_launch **launches; // in time order
    size_t launch_count;
    const ht_traced_launch *representative;
    // Over the whole program, traced or not, for every geometry of the kernel.
    uint64_t program_launches;
    double program_ns;
} ht_kernel_group;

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
