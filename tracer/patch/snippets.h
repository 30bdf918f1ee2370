// The instructions of each kind of probe, before they are scheduled.
//
// Probes keep their state in registers that the compiler never allocates:
//
//     UR0:UR1  the address of the next record     UR2  the bytes written so far
//     UR3      the ring's mask                    R1   scratch (see stack.h)
#ifndef HT_PATCH_SNIPPETS_H
#define HT_PATCH_SNIPPETS_H

#include "patch/latency.h"
#include "patch/probe.h"
#include "patch/stack.h"

enum {
    HT_PROBE_UNIFORM_REGISTERS = 4,
    HT_EXIT_REGISTERS = 14, // the exit probe overwrites R0 to R13 of the lanes that leave
    HT_MIN_REGISTERS = 24,  // what the entry probe needs the kernel to have
};

typedef struct ht_operation {
    ht_sass word;
    ht_unit unit;
    ht_registers reads, writes;
    bool takes_scratch; // starts a record, and so must wait until the last one has left R1
    bool is_pinned;     // must follow the operation before it with nothing in between
} ht_operation;

typedef struct ht_snippet {
    ht_operation items[64];
    uint32_t count;
} ht_snippet;

typedef struct ht_resources {
    unsigned scoreboard;
    unsigned spare_predicate; // a uniform one
    bool spare_is_borrowed;   // the kernel uses them all, so it must be put back
    unsigned id_bits;
    unsigned arguments; // where the ht_probe_args are in the constant bank
} ht_resources;

// `busy` is the scoreboards of the kernel's own accesses to the registers that the snippet takes.
ht_snippet ht_snippet_record(const ht_resources *with, const ht_probe *probe, unsigned busy);
ht_snippet ht_snippet_restore_stack(const ht_resources *with, const ht_stack_value *value,
                                    unsigned busy);
ht_snippet ht_snippet_entry(const ht_resources *with);
ht_snippet ht_snippet_exit(const ht_resources *with, ht_predicate guard, unsigned busy);

#endif
