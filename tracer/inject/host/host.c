#include "inject/host/host.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/thread.h"

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * HT_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t ht_wall_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

uint64_t ht_steady_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void ht_sleep(uint64_t ns) {
    struct timespec span = {.tv_sec = (time_t)(ns / HT_SECOND), .tv_nsec = (long)(ns % HT_SECOND)};
    nanosleep(&span, NULL);
}

bool ht_thread_start(pthread_t *thread, void *(*body)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    // The default size is the program's to set.
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HT_STACK_BYTES);
    bool started = !pthread_create(thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool ht_stderr_is_unchanged(void) {
    const struct stat *first = &ht_options()->error_stream;
    struct stat now;
    return !fstat(STDERR_FILENO, &now) && now.st_dev == first->st_dev &&
           now.st_ino == first->st_ino;
}

void ht_debug_print(const char *format, ...) {
    char line[512];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    double seconds = (double)(ht_steady_ns() % (1000 * HT_SECOND)) / HT_SECOND;
    HT_SAY("[%d/%d %.4f] %s", (int)getpid(), ht_thread_id(), seconds, line);
}
