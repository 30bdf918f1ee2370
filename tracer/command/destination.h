// Where a command's output goes. It replaces only an earlier output of ours, and only once its
// successor is whole.
#ifndef HT_COMMAND_DESTINATION_H
#define HT_COMMAND_DESTINATION_H

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct ht_destination {
    FILE *out;
    const char *path;  // or NULL for standard output
    const char *draft; // the file being written in its stead, or NULL
    const char *file;  // what the draft becomes: `path`, with links followed
    ht_arena arena;
} ht_destination;

// Fails as opening would on a file that must be kept. For use before slow work.
bool ht_destination_check(const char *path, ht_error *error);
bool ht_destination_open(ht_destination *destination, const char *path, ht_error *error);
// For a format that has no beginning of its own: lets a later run know the file as ours.
void ht_destination_sign(const ht_destination *destination);
// With `keep` false it discards what was written, leaves `error` alone and returns false.
bool ht_destination_close(ht_destination *destination, bool keep, ht_error *error);

#endif
