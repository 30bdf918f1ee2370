// What must hold for the analysis of any launch. Failures are cmocka's.
#ifndef HT_TESTS_INVARIANTS_H
#define HT_TESTS_INVARIANTS_H

#include <stdbool.h>

// Checks every launch of a trace, and the detail of its first few SMs. `causal` says that its waits
// end after their signals, so that a replay must reproduce it.
void check_invariants(const char *path, bool causal);

#endif
