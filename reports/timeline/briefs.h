// Kernels' names often differ only far from their start, which is the part that gets cut off.
#ifndef HT_TIMELINE_BRIEFS_H
#define HT_TIMELINE_BRIEFS_H

#include "base/arena.h"
#include "summary/step_change.h"

enum {
    HT_BRIEF_WIDTH = 26, // what a table's column in the page or the window has room for
};

// For each of ht_titles_of's names that is over `width` characters, the words that say most: its
// first, and those at which it parts from the others, as in "nvjet…128x256…TNT". Those alone can
// be wider still.
const char **ht_briefs_of(const char *const *names, size_t count, int width, ht_arena *arena);
const char **ht_briefs_of_parts(const ht_step_change *step, int width, ht_arena *arena);

#endif
