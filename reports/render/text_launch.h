// One launch in the text report.
#ifndef HT_RENDER_TEXT_LAUNCH_H
#define HT_RENDER_TEXT_LAUNCH_H

#include "diagnose/analysis.h"
#include "render/text_style.h"

// The verdict and the findings and, unless `brief`, the figures behind them.
void ht_text_launch(ht_page *page, const ht_analysis *analysis, const char *name, bool brief);

#endif
