// Kernels' names often differ only far from their start, which is the part that gets cut off.
#ifndef HT_TIMELINE_BRIEFS_H
#define HT_TIMELINE_BRIEFS_H

#include "base/arena.h"

// For each name, its first word, its longest, and those at which it parts from the others, as in
// "nvjet…128x256…TNT". A name that its first word tells apart stays as it is.
const char **ht_briefs_of(const char *const *names, size_t count, ht_arena *arena);

#endif
