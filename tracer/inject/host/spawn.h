// Runs a program from inside the user's, unseen: no SIGCHLD, nothing for its wait() to find, and
// none of its descriptors, signal settings or injected libraries passed on.
#ifndef HT_INJECT_HOST_SPAWN_H
#define HT_INJECT_HOST_SPAWN_H

#include <stdint.h>

typedef enum ht_spawn_result {
    HT_SPAWN_SUCCEEDED,
    HT_SPAWN_FAILED,  // `detail` is the exit status
    HT_SPAWN_CRASHED, // `detail` is the signal
    HT_SPAWN_TIMED_OUT,
    HT_SPAWN_NOT_STARTED, // `detail` is an errno
} ht_spawn_result;

// Waits for it. Its standard error goes to a new file at `log_path`. The calling thread must have
// every signal blocked, as after ht_thread_start.
ht_spawn_result ht_spawn(char *const argv[], char *const environment[], const char *log_path,
                         uint32_t limit_seconds, int *detail);

#endif
