// A timeline's rows as tracks.
#ifndef HT_RENDER_EXPORT_ROWS_H
#define HT_RENDER_EXPORT_ROWS_H

#include "render/export/sink.h"
#include "timeline/timeline.h"

typedef struct ht_export_rows {
    const ht_timeline *timeline;
    int64_t offset_ns;          // of the timeline's tick 0
    const char *const *sources; // by site
    // Where each SM's rows go, by its id; one with no group is left out. In the program's timeline
    // this is NULL, and each heading starts a group.
    const ht_export_group *const *groups;
} ht_export_rows;

void ht_export_timeline(ht_export_sink *sink, const ht_export_rows *rows);

#endif
