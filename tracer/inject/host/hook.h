// Sends the program's calls of a few library functions to ours. This library is loaded too late to
// interpose them, so it edits the dynamic linker's tables. No code is changed.
#ifndef HT_INJECT_HOST_HOOK_H
#define HT_INJECT_HOST_HOOK_H

#include <stddef.h>

typedef struct ht_hook {
    const char *name;
    void *replacement;
    void **original; // for ht_hook_exports to fill in; NULL if not wanted
} ht_hook;

// In the objects that are loaded now, other than this library.
void ht_hook_imports(const ht_hook *hooks, size_t count);

// Only the imports that lead straight to a hook's original, under whichever name. Someone else's
// wrapper around the function stays in place.
void ht_hook_direct_imports(const ht_hook *hooks, size_t count);

// For whoever looks a name up in `library` from now on, by dlsym or by being linked to it. The
// function's other names follow.
void ht_hook_exports(void *library, const ht_hook *hooks, size_t count);

#endif
