// Sorts a trace's launches by kernel, and picks the one that stands for each. Reads no events.
#ifndef HT_DIAGNOSE_SELECTION_H
#define HT_DIAGNOSE_SELECTION_H

#include "format/reader.h"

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

// The groups that took most of the program's time come first.
ht_kernel_group *ht_kernel_groups(ht_trace *trace, ht_arena *arena, size_t *count);

#endif
