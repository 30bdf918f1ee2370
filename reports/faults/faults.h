// Hangs, barrier mistakes and races: what went wrong first, and who waits because of it.
#ifndef HT_FAULTS_FAULTS_H
#define HT_FAULTS_FAULTS_H

#include "format/read/reader.h"

typedef enum ht_fault_kind {
    HT_FAULT_MISSING_ARRIVAL,
    HT_FAULT_EXCESS_ARRIVAL,
    HT_FAULT_MISSING_BYTES,
    HT_FAULT_EXCESS_BYTES,
    HT_FAULT_WRONG_PARITY,
    HT_FAULT_PARTNER_EXITED,
    HT_FAULT_NAMED_BARRIER,
    HT_FAULT_REGISTER_BUDGET,
    HT_FAULT_NOT_RESIDENT,
    HT_FAULT_EARLY_REFILL,
    HT_FAULT_STORE_REUSE,
    HT_FAULT_MISSING_FENCE,
    HT_FAULT_PEER_EXITED,
    HT_FAULT_UNKNOWN,
} ht_fault_kind;

// As in JSON, "missing_bytes"; and for people, "missing bytes".
const char *ht_fault_kind_name(ht_fault_kind kind);
const char *ht_fault_kind_label(ht_fault_kind kind);

// Neighbouring warps of one CTA that are stuck in the same way.
typedef struct ht_stuck {
    uint32_t cta; // as in ht_warp
    uint16_t sm, first_warp, warp_count;
    const ht_site *site; // NULL for warps that are in no recorded wait
    bool is_root;        // the others wait because of these
    const char *text;    // "CTA 77, producer (warp 0) waits at gemm.cu:45 on empty[1]"
} ht_stuck;

// One mistake, in the first CTA that shows it. Its texts quote file names: escape them.
typedef struct ht_fault {
    ht_fault_kind kind;
    bool hung; // otherwise the launch got away with it
    const ht_traced_launch *launch;
    const char *kernel; // the short name
    const char *occasion;
    uint32_t cta, cta_index[3];
    uint16_t sm, warp;
    uint64_t clock;            // when, on that SM's counter
    const ht_site *site;       // the stuck wait, or the instruction that went wrong; may be NULL
    const ht_site *cause_site; // the line to change, if that is another one; or NULL
    const ht_warning *warning; // that says the same, or NULL
    const char *barrier;       // "full[1]", or NULL
    const char *explanation;   // a few sentences
    const char *advice;        // what to change, or how to learn more
    const char *extent;        // a sentence on the other CTAs and launches
    ht_stuck *stuck;           // in that CTA's cluster, from the root outwards
    uint32_t stuck_count;
    uint64_t cta_count;    // with this mistake, in this launch; a cluster counts whole
    uint32_t launch_count; // with this mistake
} ht_fault;

typedef struct ht_faults {
    ht_fault *items; // hangs first
    size_t count;
    const ht_traced_launch *failed; // the first that was in flight at an error of the GPU, or NULL
    size_t replayed_launches;       // those of full detail
    // Of their barriers' phases: those whose counts were known and checked, and the rest.
    uint64_t checked_phases, unchecked_phases;
    uint64_t phases_of_hidden_bytes; // checked but for their bytes, which left no event
    uint64_t checked_stores;         // TMA stores, for the reuse of their buffers
    const ht_traced_launch **warned; // one launch of each kernel that has warnings
    size_t warned_count;
    // Launches whose kernels were checked for warnings, and those from before there were any.
    size_t checked_codes, unchecked_codes;
    ht_arena arena;
} ht_faults;

// "its 137th launch", or "the 137th replay of its graph".
const char *ht_launch_occasion(const ht_launch *launch, ht_arena *arena);
// Whether a fault is the likely cause of an error of the GPU.
bool ht_faults_explain_failure(const ht_faults *faults);

// Looks at `only`, or with NULL at every launch. It reads no events of a launch that is neither
// stuck, very long nor of full detail, and has no warning of a race. It releases each launch's
// warps, as by ht_trace_release, unless `only` is given.
bool ht_faults_find(ht_faults *faults, ht_trace *trace, const ht_traced_launch *only,
                    ht_error *error);
void ht_faults_free(ht_faults *faults);

#endif
