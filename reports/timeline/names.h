// What rows and bars are called, in the SM's view and the typical step alike. Private to the views.
#ifndef HT_TIMELINE_NAMES_H
#define HT_TIMELINE_NAMES_H

#include "diagnose/analysis.h"
#include "timeline/builder.h"

// "Consumer 1", with the note "warps 8-11".
uint32_t ht_add_role_row(ht_builder *builder, const ht_role *role, uint32_t parent);
uint32_t ht_add_tensor_row(ht_builder *builder, uint32_t parent);
uint32_t ht_add_ring_heading(ht_builder *builder, const ht_analysis *analysis, uint32_t ring,
                             uint32_t parent);

// Short enough for a bar.
const char *ht_paint_short_label(ht_paint paint);

#endif
