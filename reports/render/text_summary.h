// The whole program in the text report.
#ifndef HT_RENDER_TEXT_SUMMARY_H
#define HT_RENDER_TEXT_SUMMARY_H

#include "render/text_style.h"
#include "summary/summary.h"

// The step, the largest kernels or `all` of them, and what was left out.
void ht_text_summary(ht_page *page, const ht_summary *summary, bool all);
// The worst, or `all` of them.
void ht_text_outliers(ht_page *page, const ht_summary *summary, bool all);
// What there is to say of a row with no traced launch.
void ht_text_untraced_row(ht_page *page, const ht_summary *summary, const ht_summary_row *row);
// The lines under a kernel's diagnosis: where it came from, and what it is worth to the step.
void ht_text_row_context(ht_page *page, const ht_summary *summary, const ht_summary_row *row);

#endif
