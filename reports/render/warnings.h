// The traced kernels' warnings, as text and as JSON.
#ifndef HT_RENDER_WARNINGS_H
#define HT_RENDER_WARNINGS_H

#include "base/json.h"
#include "faults/faults.h"
#include "render/text_style.h"

// Those that are not faults too; after a blank line if it `follows` text. False if there are none.
bool ht_warnings_write_races(ht_page *page, const ht_faults *faults, bool all, bool follows);
// These come after the diagnosis, which says what they cost.
void ht_warnings_write_slow_loops(ht_page *page, const ht_faults *faults, bool all);
// The member "warnings".
void ht_warnings_write_json(ht_json *json, const ht_faults *faults, ht_arena *arena);

#endif
