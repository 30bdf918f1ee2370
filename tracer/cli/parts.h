// The files that the traced processes leave in the parts' directory.
#ifndef HT_CLI_PARTS_H
#define HT_CLI_PARTS_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct ht_parts {
    const char *directory;
    const char **paths; // in order of name
    size_t count;
} ht_parts;

// Lists them, after giving processes that are still ending a few seconds to close theirs.
ht_parts ht_parts_collect(const char *directory, ht_arena *arena);
// Adds a part of hopper-trace's own that says why little or nothing was recorded.
void ht_parts_add_problem(ht_parts *parts, char *const *command, const char *problem,
                          ht_arena *arena);
// Deletes them and the directory, but for any that a process is still writing.
void ht_parts_remove(const ht_parts *parts);

#endif
