// An SM's time by where its CTAs are in their tiles. The borders are those that an outline stamps,
// so launches of any detail can be compared.
#ifndef HT_MODEL_TILE_PHASES_H
#define HT_MODEL_TILE_PHASES_H

#include "model/scene.h"

// Where consumers are in different phases, the SM is in the first of these.
typedef enum ht_tile_phase {
    HT_PHASE_MAIN_LOOP, // from the way into it, so with its first wait for data, to the last drain
    HT_PHASE_EPILOGUE,  // from there to the next main loop or the CTA's exit
    HT_PHASE_PROLOGUE,  // any other time before the SM's last exit
    HT_PHASE_TAIL,
    HT_TILE_PHASE_COUNT,
} ht_tile_phase;

typedef struct ht_phase_stretch {
    ht_time begin, end;
    ht_tile_phase phase;
} ht_phase_stretch;

// In order, from 0 to the launch's span. They are good only where all of the SM's events are known.
ht_phase_stretch *ht_tile_phases_of(const ht_scene *scene, const ht_scene_sm *sm, ht_arena *arena,
                                    size_t *count);
// Adds up the same.
void ht_tile_phases_add(const ht_scene *scene, const ht_scene_sm *sm,
                        double cycles[HT_TILE_PHASE_COUNT]);

#endif
