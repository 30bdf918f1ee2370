// --source-dir: where to find the sources that were not there when a trace was recorded.
#ifndef HT_FORMAT_READ_SOURCE_DIRS_H
#define HT_FORMAT_READ_SOURCE_DIRS_H

#include "format/read/reader.h"

enum {
    HT_MOST_SOURCE_DIRS = 16,
};

typedef struct ht_source_dirs {
    const char *paths[HT_MOST_SOURCE_DIRS];
    size_t count;
} ht_source_dirs;

// A failure is bad usage.
bool ht_source_dirs_add(ht_source_dirs *dirs, const char *path, ht_error *error);
// Gives the trace's kernels the text that they lack. Call it before anything else reads them.
void ht_source_dirs_search(const ht_source_dirs *dirs, ht_trace *trace);

#endif
