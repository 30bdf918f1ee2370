// An outline has no probe in a main loop. Beside one, a detailed launch of the same shape shows in
// which phases of a tile its own probes cost time.
#ifndef HT_DIAGNOSE_OUTLINE_H
#define HT_DIAGNOSE_OUTLINE_H

#include "format/read/reader.h"
#include "model/tile_phases.h"

// Summed over the SMs whose events are all known.
typedef struct ht_phase_sums {
    double cycles[HT_TILE_PHASE_COUNT];
    double tensor_cycles;
} ht_phase_sums;

// The nearest warm and whole outline of a detailed launch's shape, or NULL.
const ht_traced_launch *ht_outline_beside(const ht_trace *trace, const ht_traced_launch *launch);
void ht_phase_sums_add(ht_phase_sums *sums, const ht_scene *scene);

#endif
