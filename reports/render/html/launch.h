// One analysed launch as blocks of the page.
#ifndef HT_RENDER_HTML_LAUNCH_H
#define HT_RENDER_HTML_LAUNCH_H

#include "diagnose/analysis.h"
#include "faults/faults.h"
#include "render/html/document.h"

// Yields the number of the analysis's block, or HT_NONE with an error. SMs are added in full, the
// most telling first, until about `room` bytes are used.
uint32_t ht_pack_launch(ht_document *document, const ht_analysis *analysis, const ht_faults *faults,
                        size_t room, ht_error *error);

// The members of page/types.js's Analysis that need no timeline.
void ht_put_figures(ht_json *json, const ht_analysis *analysis);

#endif
