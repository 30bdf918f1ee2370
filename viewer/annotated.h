// A finding's lines as annotated source. A click on one opens its SASS.
#ifndef HT_VIEWER_ANNOTATED_H
#define HT_VIEWER_ANNOTATED_H

#include "viewer.h"

// Returns false, and draws nothing, if the finding has no lines. It may be NULL.
bool ht_draw_annotated(ht_viewer *viewer, ht_canvas *canvas, ht_box *room,
                       const ht_analysis *analysis, const ht_finding *finding);

#endif
