// A timeline's rows as tracks.
#ifndef HT_RENDER_EXPORT_ROWS_H
#define HT_RENDER_EXPORT_ROWS_H

#include "render/export/sink.h"
#include "timeline/timeline.h"

typedef struct ht_export_rows {
    const ht_timeline *timeline;
    int64_t offset_ns;          // of the timeline's tick 0
    const char *const *sources; // by site
    // Where the tracks go. With NULL, each of the timeline's top headings starts a group.
    const ht_export_group *group;
} ht_export_rows;

void ht_export_timeline(ht_sink *sink, const ht_export_rows *rows);

#endif
