// What every export format is given: groups of tracks, and on each track slices or a counter's
// samples. A track comes after its group and before its contents. All text is printable UTF-8.
#ifndef HT_RENDER_EXPORT_SINK_H
#define HT_RENDER_EXPORT_SINK_H

#include <stdio.h>

#include "base/bytes.h"
#include "model/terms.h"

typedef struct ht_export_group {
    uint32_t id; // from 1; groups and tracks are numbered together
    const char *name;
    uint32_t launch, sm; // or HT_NONE
} ht_export_group;

typedef struct ht_export_track {
    uint32_t id;
    const ht_export_group *group;
    const char *name;
    const char *kind; // a row's, or "launch", "finding" or "counter"
    bool is_counter;
} ht_export_track;

// One end of an arrow. Its start is always earlier than its end.
typedef struct ht_export_flow {
    uint64_t id;
    int64_t time; // inside the slice
    bool ends;
} ht_export_flow;

// Times are in ns from the start of the export. A track's slices never overlap, and its instants
// come after all of them.
typedef struct ht_export_slice {
    int64_t begin, end;
    bool is_instant;
    const char *name;
    const char *state;     // a paint's key
    const char *certainty; // "measured", "inferred" or "missing"
    const char *source;    // or NULL
    const char *note;      // or NULL
    bool has_cycles;
    int64_t begin_cycle, end_cycle; // from the launch's start
    uint32_t launch, step, barrier; // or HT_NONE
    const ht_export_flow *flows;
    size_t flow_count;
} ht_export_slice;

typedef struct ht_export_argument {
    const char *name;
    const char *text; // NULL for a number
    uint64_t number;
} ht_export_argument;

enum {
    HT_EXPORT_ARGUMENTS = 7
};

// What a viewer shows when the slice is selected. Yields how many there are.
size_t ht_export_arguments(const ht_export_slice *slice, ht_export_argument *arguments);

typedef struct ht_export_sink ht_export_sink;

// Any of these but `slice` may be NULL.
typedef struct ht_export_format {
    const char *name;
    void (*begin)(ht_export_sink *sink);
    void (*group)(ht_export_sink *sink, const ht_export_group *group);
    void (*track)(ht_export_sink *sink, const ht_export_track *track);
    void (*slice)(ht_export_sink *sink, const ht_export_track *track, const ht_export_slice *slice);
    void (*sample)(ht_export_sink *sink, const ht_export_track *track, int64_t time, double value);
    void (*end)(ht_export_sink *sink);
} ht_export_format;

struct ht_export_sink {
    const ht_export_format *format;
    FILE *out;
    void *state; // the format's own
    uint32_t last_id;
    uint64_t last_flow;
};

extern const ht_export_format ht_export_perfetto, ht_export_chrome, ht_export_csv;

// These number the group or the track, and announce it.
void ht_sink_group(ht_export_sink *sink, ht_export_group *group);
void ht_sink_track(ht_export_sink *sink, ht_export_track *track);

#endif
