// Loads that go out together need one stamp before them and one after. In straight code, on
// barriers that differ by constants, the first one's record stands for them all. A loop that does
// nothing else counts its turns, or if its barrier changes, records that in each.
#ifndef HT_PATCH_PLAN_LOAD_RUNS_H
#define HT_PATCH_PLAN_LOAD_RUNS_H

#include "patch/plan/distance.h"
#include "patch/sites/nest.h"

// Whether `next`, the first probed site after `load`, is a load of the same run. If so, gives the
// difference between their barriers.
bool ht_load_run_continues(const ht_ruler *ruler, const ht_place *load, const ht_place *next,
                           uint32_t *difference);

// The instructions of a loop that only issues loads; none if it does more.
ht_indexes ht_load_loop(const ht_ruler *ruler, const ht_places *places, const ht_nest *nest,
                        uint32_t loop, ht_arena *arena);

// Whether the load's block branches back to itself, other than to serve each lane.
bool ht_load_block_repeats(const ht_program *program, uint32_t load);

// The site of such a loop's only load, if every turn issues it on one barrier; or HT_NOWHERE.
uint32_t ht_load_loop_steady_site(const ht_program *program, const ht_places *places,
                                  const ht_indexes *loop);

#endif
