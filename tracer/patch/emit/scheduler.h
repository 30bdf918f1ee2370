// Lays the probes' operations among the kernel's instructions, and sets the stall counts.
//
// Only a clock read has to be at its site. The rest of a record queues, and goes out when it would
// not hold the kernel up: in the kernel's own stall cycles, and while it would be waiting for its
// WGMMAs anyway. No two of the kernel's instructions end up closer together than they were.
#ifndef HT_PATCH_EMIT_SCHEDULER_H
#define HT_PATCH_EMIT_SCHEDULER_H

#include "patch/emit/snippets.h"

typedef struct ht_woven_code {
    ht_sass *words;
    uint32_t *origins; // the original instruction that each word is, or HT_NOWHERE
    uint32_t count;
} ht_woven_code;

typedef struct ht_scheduler {
    ht_arena *arena;
    ht_woven_code code;
    ht_operation *queue;
    uint32_t queued, issued;
    uint32_t hurried;          // the end of the captures at the queue's head
    unsigned own_scoreboard;   // as a bit
    ht_registers being_stored; // since it was last waited for
    uint32_t label;            // the newest
    // In cycles along the code as it is laid out.
    int64_t last_issue, next_free, next_original, block_start, scoreboard_set, barrier_holds;
    int64_t stores_done; // an estimate; the scoreboard makes it safe
    int64_t tensor_done; // an estimate of when the WGMMAs end
    int64_t written_at[HT_REGISTER_COUNT];
    ht_unit written_by[HT_REGISTER_COUNT];
} ht_scheduler;

void ht_scheduler_queue(ht_scheduler *scheduler, const ht_snippet *snippet);
// Queues a capture ahead of all that it can pass. With `at_once`, its first operation is issued.
void ht_scheduler_hurry(ht_scheduler *scheduler, const ht_snippet *snippet, bool at_once);
void ht_scheduler_flush(ht_scheduler *scheduler);
// Issues the operations that are ready. With `only_free`, just those that fit in stall cycles.
void ht_scheduler_fill(ht_scheduler *scheduler, bool only_free);

// Issues one of the kernel's instructions, after whatever needs a register that it overwrites.
void ht_scheduler_original(ht_scheduler *scheduler, const ht_instruction *instruction,
                           uint32_t index);
// Flushes, issues a branch and returns its position.
uint32_t ht_scheduler_branch(ht_scheduler *scheduler, ht_sass branch, ht_predicate guard);
// Flushes, and returns a position that branches may lead to.
uint32_t ht_scheduler_label(ht_scheduler *scheduler);

#endif
