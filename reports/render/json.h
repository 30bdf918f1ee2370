// `report --format json`. Its fields are a public interface: add, never rename.
#ifndef HT_RENDER_JSON_H
#define HT_RENDER_JSON_H

#include <stdio.h>

#include "format/read/reader.h"

enum {
    HT_JSON_SCHEMA = 1
};

// Every launch, or `only` that one. The caller checks `out` for errors.
bool ht_json_report_write(FILE *out, ht_trace *trace, const ht_traced_launch *only,
                          ht_error *error);

#endif
