// Where a report goes. A file is replaced only once its successor is whole.
#ifndef HT_REPORT_DESTINATION_H
#define HT_REPORT_DESTINATION_H

#include <stdio.h>

#include "base/error.h"

typedef struct ht_destination {
    FILE *out;
    const char *path; // or NULL for standard output
    char *draft;      // the file being written in its stead, or NULL
} ht_destination;

// Refuses to write over a trace.
bool ht_destination_open(ht_destination *destination, const char *path, ht_error *error);
// With `keep` false it discards what was written, leaves `error` alone and returns false.
bool ht_destination_close(ht_destination *destination, bool keep, ht_error *error);

#endif
