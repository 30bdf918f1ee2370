// Progress of long work, on standard error: one changing line on a terminal, a rare line in a log.
#ifndef HT_CLI_PROGRESS_H
#define HT_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ht_progress {
    const char *task;
    size_t total;
    double started, next_update; // in seconds
    bool terminal, on_screen;
} ht_progress;

ht_progress ht_progress_start(const char *task, size_t total);
// Quick work shows nothing.
void ht_progress_show(ht_progress *progress, size_t done);
// Call it before printing anything else.
void ht_progress_clear(ht_progress *progress);

#endif
