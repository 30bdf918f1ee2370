// The instructions of each kind of probe, before they are scheduled.
//
// Probes keep their state in registers that the compiler never allocates:
//
//     UR0:UR1  the address of the next record     UR2  the bytes written so far
//     UR3      the ring's mask                    R1   scratch (see stack.h)
//
// A record is captured into a register, R1 if no other is free, and then stored from it.
#ifndef HT_PATCH_EMIT_SNIPPETS_H
#define HT_PATCH_EMIT_SNIPPETS_H

#include "format/records.h"
#include "patch/flow/stack.h"
#include "patch/plan/probe.h"
#include "patch/sass/latency.h"

enum {
    HT_EXIT_REGISTERS = 14, // the exit probe overwrites R0 to R13 of the lanes that leave
    HT_MIN_REGISTERS = 24,  // what the entry probe needs the kernel to have
};

typedef struct ht_operation {
    ht_sass word;
    ht_unit unit;
    ht_registers reads, writes;
    bool starts_record;   // so it must wait until the last one has left its register
    bool follows_barrier; // must not issue until a barrier before it has stopped the warp
    bool may_move;        // past others that may, as far as its registers allow
    bool is_pinned;       // must follow the operation before it with nothing in between
} ht_operation;

typedef struct ht_snippet {
    ht_operation items[80];
    uint32_t count;
} ht_snippet;

typedef struct ht_resources {
    unsigned scoreboard;
    unsigned spare_predicate;    // a uniform one
    bool spare_is_borrowed;      // the kernel uses them all, so it must be put back
    uint16_t steady_store_guard; // a predicate that the kernel never uses, or HT_NO_REGISTER
    // At full detail, uniform registers that it never uses, or HT_NO_REGISTER.
    uint16_t spare_uniform;
    uint16_t unread_maps; // has a bit for each tensor map that is still to be read
    uint16_t counter;     // another, for what probes have counted since it was last stored
    unsigned exit_stalls; // for which the exit probe leaves its registers to results on their way
    ht_detail detail;
    unsigned id_bits;
    unsigned registers; // that a thread starts with
    unsigned arguments; // where the ht_probe_args are in the constant bank
} ht_resources;

// A predicate that keeps the warps with no ring from storing, which is most of what a record costs.
typedef struct ht_store_guard {
    uint16_t id; // HT_NO_REGISTER if none is free: those warps then store to their sink
    bool is_set;
} ht_store_guard;

// A record between its capture and its store.
typedef struct ht_held {
    unsigned holder;
    bool waits;       // for a store point
    bool obeys_guard; // a lane that does not execute the site leaves it as not captured
} ht_held;

typedef struct ht_store {
    ht_store_guard store_guard;
    unsigned ends_run; // of so many records: an operand and its values. 0 if more follow
} ht_store;

// `busy` is the scoreboards of the kernel's own accesses to the registers that a snippet takes.
// To obey a uniform guard, a capture needs a `predicate` to work in.
ht_snippet ht_snippet_capture(const ht_resources *with, const ht_probe *probe, ht_held record,
                              unsigned predicate, unsigned busy);
ht_snippet ht_snippet_store(const ht_resources *with, const ht_probe *probe, ht_held record,
                            ht_store how);
ht_snippet ht_snippet_copy(unsigned to, unsigned from, unsigned busy);
// Marks a run as not captured. Storing such a run still tags its registers, so this also waits
// until all of them have been read.
ht_snippet ht_snippet_forget(unsigned leader, const ht_registers *run);
// Sets `predicate` in the lanes that have captured a record since it was forgotten.
ht_snippet ht_snippet_test_captured(unsigned holder, unsigned predicate);
// Moves the cursor back, if any of the lanes says so.
ht_snippet ht_snippet_step_back(const ht_resources *with, unsigned records, ht_predicate lanes);
// Sets `predicate` if the site is executing, and its tensor map is still to be read.
ht_snippet ht_snippet_first_time(const ht_resources *with, const ht_probe *probe, unsigned map,
                                 unsigned predicate);
// Adds to the counter, if the site ran.
ht_snippet ht_snippet_count(const ht_resources *with, const ht_probe *probe);
ht_snippet ht_snippet_clear_count(const ht_resources *with);
// A delay picks a number of turns, which R1 holds. Each turn sets `predicate` if there are more.
ht_snippet ht_snippet_pick_delay(const ht_resources *with, const ht_probe *probe, unsigned busy);
ht_snippet ht_snippet_delay_turn(unsigned predicate);
// A barrier may let the warp run on until its next memory instruction. This is one.
ht_snippet ht_snippet_stop_at_barrier(void);
ht_snippet ht_snippet_both(unsigned predicate, ht_predicate a, ht_predicate b, unsigned busy);
ht_snippet ht_snippet_await(unsigned scoreboards);
ht_snippet ht_snippet_restore_stack(const ht_resources *with, const ht_stack_value *value,
                                    unsigned busy);
ht_snippet ht_snippet_entry(const ht_resources *with);
ht_snippet ht_snippet_exit(const ht_resources *with, ht_predicate lanes, unsigned busy);

#endif
