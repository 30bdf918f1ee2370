// Runs a child so that, seen from outside, hopper-trace behaves like the child itself.
#ifndef HT_CLI_PROCESS_H
#define HT_CLI_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

// From the first start on, signals that would end hopper-trace are held, and passed on by
// ht_process_wait. `output` replaces the child's standard output unless it is -1. `environment` is
// a list of "NAME=value" to set and "NAME" to unset, ending with NULL, or is NULL.
// Returns -1 if the program could not be run; errno says why.
pid_t ht_process_start(char *const *argv, char *const *environment, int output);
// Called several times a second, and on SIGINT.
typedef void ht_process_watcher(void *state, bool interrupted);
// Returns the wait status. `watcher` may be NULL.
int ht_process_wait(pid_t child, ht_process_watcher *watcher, void *state);
// Both; -1 if it could not be run.
int ht_process_run(char *const *argv, int output);
// For a watcher: leaves signals for the child that is being waited for. Returns whether it exited
// 0.
bool ht_process_run_beside(char *const *argv, int output);

// Returns the exit code of a wait status, or dies by the same signal.
int ht_process_imitate(int status);

#endif
