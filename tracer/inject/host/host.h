// Clocks, threads and the debug log, in forms that the user's program does not notice.
#ifndef HT_INJECT_HOST_HOST_H
#define HT_INJECT_HOST_HOST_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "inject/host/options.h"

#define HT_MICROSECOND 1000ULL
#define HT_MILLISECOND 1000000ULL
#define HT_SECOND 1000000000ULL

// These three may be called from a signal handler.
uint64_t ht_wall_ns(void);
uint64_t ht_steady_ns(void);
void ht_sleep(uint64_t ns);

// Starts a thread that receives none of the program's signals.
bool ht_thread_start(pthread_t *thread, void *(*body)(void *), void *argument);

void ht_debug_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define HT_DEBUG(...) (ht_options()->debug ? ht_debug_print(__VA_ARGS__) : (void)0)

#endif
