// The steps of ht_analyse. Private to this directory.
#ifndef HT_DIAGNOSE_PARTS_H
#define HT_DIAGNOSE_PARTS_H

#include "diagnose/accounts.h"
#include "format/code.h"
#include "format/makers.h"

#define HT_SAY(analysis, ...)                                                                      \
    ((const char *)ht_must(ht_arena_printf(&(analysis)->arena, __VA_ARGS__)))

// The depth of its rings is a compiler's option, and changing it changes the loop.
static inline bool ht_rings_are_compiled(const ht_analysis *analysis) {
    return ht_language_of(analysis->launch->kernel, &analysis->launch->launch) ==
           HT_LANGUAGE_TRITON;
}

// Its times are those of the random delays.
static inline bool ht_is_jittered(const ht_analysis *analysis) {
    return analysis->launch->launch.flags & HT_LAUNCH_JITTERED;
}

// The bytes of a main loop's commonest plain load, if that is too narrow for cp.async; or else 0.
uint32_t ht_narrow_load_bytes(const ht_kernel *kernel);
// Occupancy, and which stage counts are worth predicting.
void ht_occupancy_measure(ht_analysis *analysis);
bool ht_typical_steps_fold(ht_analysis *analysis, ht_error *error);
// The bytes, the floor and the roofline.
void ht_floor_find(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts);
// The least time that a real kernel takes to move the launch's bytes, or only those that it must.
double ht_reachable_ns(const ht_analysis *analysis, bool with_less_traffic);
// The least time for the rings' fills to enter their SMs, were they this many times as large.
double ht_landing_ns(const ht_analysis *analysis, double growth);
// The bytes a cycle that an SM would have to take in to keep its tensor cores busy, if that is
// clearly more than it can; otherwise NAN.
double ht_excess_intake(const ht_analysis *analysis);
// DRAM is its limit, and gives it little more than it needs.
bool ht_has_no_bytes_to_shed(const ht_analysis *analysis);
// Before any lines are looked for.
void ht_marks_apply(ht_analysis *analysis, ht_tally *tally);
ht_lines ht_lines_of(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts,
                     const ht_finding *finding);
ht_because ht_because_find(ht_analysis *analysis, const ht_tally *tally, const ht_finding *finding);
// The fewest more stages that gain nearly as much as any number does; NULL if no more fit.
const ht_stage_prediction *ht_best_depth(const ht_analysis *analysis);
// The HT_TRAITs of the kernel.
uint32_t ht_traits_find(const ht_analysis *analysis, const ht_tally *tally);
// The accounting, the findings with their predictions, and the verdict.
void ht_findings_derive(ht_analysis *analysis, const ht_tally *tally, const ht_sm_account *by_sm);
// Each finding's evidence and fix.
void ht_phrases_choose(ht_analysis *analysis, const ht_tally *tally);
// The shape, the headline and the caveats.
void ht_wording_write(ht_analysis *analysis);

#endif
