// Clocks, threads and the debug log, in forms that the user's program does not notice.
#ifndef HT_INJECT_HOST_HOST_H
#define HT_INJECT_HOST_HOST_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "inject/host/options.h"

#define HT_STACK_BYTES (8U << 20) // of our threads, and for our work in the program's
#define HT_MICROSECOND 1000ULL
#define HT_MILLISECOND 1000000ULL
#define HT_SECOND 1000000000ULL

// These three may be called from a signal handler.
uint64_t ht_wall_ns(void);
uint64_t ht_steady_ns(void);
void ht_sleep(uint64_t ns);

// Starts a thread that receives none of the program's signals.
bool ht_thread_start(pthread_t *thread, void *(*body)(void *), void *argument);

// The program may have closed standard error, and been given its number for a file of its own.
bool ht_stderr_is_unchanged(void);
#define HT_SAY(...) (ht_stderr_is_unchanged() ? ht_say(__VA_ARGS__) : (void)0)

void ht_debug_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define HT_DEBUG(...) (ht_options()->debug ? ht_debug_print(__VA_ARGS__) : (void)0)

#endif
