// Adds sites that only take the time, inside a stretch that was slower than its code explains.
#ifndef HT_PATCH_SITES_MARKS_H
#define HT_PATCH_SITES_MARKS_H

#include "patch/sites/sites.h"
#include "twin/marks.h"

// Leaves out any that would not follow plain arithmetic, or would lie inside another site.
void ht_places_add_marks(ht_places *places, const ht_program *program, const ht_marks *marks,
                         ht_arena *arena);

#endif
