// A timeline as a block of the page.
#ifndef HT_RENDER_HTML_PACK_H
#define HT_RENDER_HTML_PACK_H

#include "render/html/document.h"
#include "timeline/timeline.h"

// Frees the timeline and yields the block's number. One with over `most_bars` is thinned first,
// except around the time `focus`.
uint32_t ht_pack_timeline(ht_document *document, ht_timeline *timeline, size_t most_bars,
                          int64_t focus);

#endif
