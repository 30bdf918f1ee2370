// Explains stuck launches while the program is still running. See inject/settings.h for how the
// injected library and `record` tell each other.
#ifndef HT_CLI_HANGS_H
#define HT_CLI_HANGS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ht_hangs {
    const char *parts;    // the directory
    const char *reporter; // hopper-trace-report
    bool kills;           // --kill-on-hang
    size_t count;         // of those seen so far
} ht_hangs;

// An ht_process_watcher for an ht_hangs.
void ht_hangs_watch(void *hangs, bool interrupted);
// After the program's end: clears the directory, and with `explain` explains what is new.
void ht_hangs_finish(ht_hangs *hangs, bool explain);

#endif
