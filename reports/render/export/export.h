// A trace for other tools: Perfetto's protobuf, Chrome's JSON, or CSV.
#ifndef HT_RENDER_EXPORT_EXPORT_H
#define HT_RENDER_EXPORT_EXPORT_H

#include <stdio.h>

#include "format/read/reader.h"

typedef struct ht_export_options {
    const char *format;           // "perfetto", "chrome" or "csv"
    const ht_traced_launch *only; // or NULL for the program's timeline and every launch
    const char *sms;              // a list such as "0,8-15", or NULL for all
    bool warps;                   // a track for each warp, as well as for each role
} ht_export_options;

// Whether the format and the list of SMs make sense. It needs no trace.
bool ht_export_check(const ht_export_options *options, ht_error *error);

// Holds a few SMs in memory at a time. The caller checks `out` for errors.
bool ht_export_write(FILE *out, ht_trace *trace, const ht_export_options *options, ht_error *error);

#endif
