#include "cli/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double TERMINAL_DELAY = 1, TERMINAL_INTERVAL = 0.1, LOG_INTERVAL = 15;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

ht_progress ht_progress_start(const char *task, size_t total) {
    ht_progress progress = {
        .task = task, .total = total, .started = seconds(), .terminal = isatty(STDERR_FILENO)};
    progress.next_update = progress.started + (progress.terminal ? TERMINAL_DELAY : LOG_INTERVAL);
    return progress;
}

void ht_progress_show(ht_progress *progress, size_t done) {
    double now = seconds();
    if (now < progress->next_update || !done)
        return;
    progress->next_update = now + (progress->terminal ? TERMINAL_INTERVAL : LOG_INTERVAL);
    progress->on_screen = progress->terminal;
    double left = (now - progress->started) / (double)done * (double)(progress->total - done);
    fprintf(stderr, "%shopper-trace: %s, %zu of %zu, about %.0f %s left%s",
            progress->terminal ? "\r" : "", progress->task, done, progress->total,
            left < 120 ? left : left / 60, left < 120 ? "s" : "min",
            progress->terminal ? "\x1b[K" : "\n");
}

void ht_progress_clear(ht_progress *progress) {
    if (progress->on_screen) {
        fputs("\r\x1b[K", stderr);
        progress->next_update = 0;
    }
    progress->on_screen = false;
}
