// The steps of ht_analyse. Private to this directory.
#ifndef HT_DIAGNOSE_PARTS_H
#define HT_DIAGNOSE_PARTS_H

#include "diagnose/tally.h"

#define HT_SAY(analysis, ...)                                                                      \
    ((const char *)ht_must(ht_arena_printf(&(analysis)->arena, __VA_ARGS__)))

// Occupancy, and which stage counts are worth predicting.
void ht_occupancy_measure(ht_analysis *analysis);
bool ht_typical_steps_fold(ht_analysis *analysis, ht_error *error);
// The accounting, the findings with their predictions, and the verdict.
void ht_findings_derive(ht_analysis *analysis, const ht_tally *tally, const ht_sm_account *by_sm);
// Each finding's evidence and fix.
void ht_phrases_choose(ht_analysis *analysis, const ht_tally *tally);
// The shape, the headline and the caveats.
void ht_wording_write(ht_analysis *analysis);

#endif
