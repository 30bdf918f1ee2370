// The stages of a summary. Private to this folder.
#ifndef HT_SUMMARY_PARTS_H
#define HT_SUMMARY_PARTS_H

#include "summary/say.h"
#include "summary/summary.h"

void ht_rows_list(ht_summary *summary);
// Tells apart rows of one name by their Triton configurations.
void ht_rows_name(ht_summary *summary);
// Chooses summary->gpu.
void ht_ranks_compare(ht_summary *summary);
void ht_notes_write(ht_summary *summary);
const char *ht_headline_of(ht_summary *summary);
const char *ht_small_fixes(ht_summary *summary);

// What has no traced launch to go by: from its geometry, its duration and any counters.
void ht_judge_untraced(const ht_summary_row *row, ht_row_diagnosis *diagnosis, ht_arena *arena);

#endif
