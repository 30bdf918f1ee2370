// Bounds the size of a timeline without changing how it looks from afar.
#ifndef HT_RENDER_HTML_THIN_H
#define HT_RENDER_HTML_THIN_H

#include "timeline/timeline.h"

// If there are over `most` bars, marks and links, keeps a stretch around `focus`, and one around
// each finding's worst bubble, as they are. Elsewhere, long bars and traced launches stay, each run
// of short bars becomes one bar for each paint, and marks and links go. Every paint keeps its total
// time. Yields whether it did anything; if so, the rows can no longer be sampled, and the links'
// bar numbers are stale.
bool ht_thin_timeline(ht_timeline *timeline, size_t most, int64_t focus);

#endif
