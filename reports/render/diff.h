// A comparison as text or JSON. The caller checks `out` for errors.
#ifndef HT_RENDER_DIFF_H
#define HT_RENDER_DIFF_H

#include <stdio.h>

#include "summary/matching.h"

void ht_diff_write_text(FILE *out, const ht_comparison *comparison, bool all);
// `fail_over_pct` is NAN if there is no threshold.
void ht_diff_write_json(FILE *out, const ht_comparison *comparison, double fail_over_pct);

#endif
