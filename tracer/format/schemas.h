// What each chunk of a trace stores. A field is only ever added at the end of its table.
#ifndef HT_FORMAT_SCHEMAS_H
#define HT_FORMAT_SCHEMAS_H

#include "format/records.h"
#include "format/schema.h"

typedef struct ht_stored_warp {
    ht_warp warp;
    uint64_t first_event; // how many of the launch's events come before its own
} ht_stored_warp;

typedef struct ht_launch_totals {
    uint64_t warps, events, records, lost_records;
} ht_launch_totals;

void ht_launch_totals_add(ht_launch_totals *totals, const ht_warp *warp);

// Records.
extern const ht_schema ht_process_schema, ht_device_schema, ht_note_schema, ht_launch_schema,
    ht_launch_totals_schema, ht_shape_schema;
// Tables.
extern const ht_schema ht_chunk_schema, ht_stored_warp_schema, ht_activity_schema, ht_metric_schema,
    ht_period_schema;

#endif
