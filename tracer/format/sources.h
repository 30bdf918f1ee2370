// Copies into a kernel's description the lines of source that reports will show, since a trace is
// read on other machines, and after generated files are gone.
#ifndef HT_FORMAT_SOURCES_H
#define HT_FORMAT_SOURCES_H

#include "format/kernel.h"

// Reads each file at its recorded path.
void ht_sources_quote(ht_kernel *kernel, ht_arena *arena);
// Reads the files that have no text yet from a directory, in which each is looked for by the
// longest end of its path.
void ht_sources_find(ht_kernel *kernel, const char *directory, ht_arena *arena);

#endif
