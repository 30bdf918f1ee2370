// Synthetic traces for the pictures' tests.
#ifndef HT_TESTS_PICTURES_FIXTURE_H
#define HT_TESTS_PICTURES_FIXTURE_H

#include "format/check.h"
#include "reports/simulator.h"
#include "timeline/views.h"

typedef struct temporary_file {
    char path[256];
} temporary_file;

// The caller unlinks it.
temporary_file new_temporary_file(void);
temporary_file simulate(const sim_kernel *kernels, size_t count);

// The kernel's first launch. The analysis owns its trace.
ht_analysis *analyse_simulated(sim_kernel kernel);
void free_simulated(ht_analysis *analysis);

// The first row of that name; fails if there is none.
uint32_t row_named(const ht_timeline *timeline, const char *label);

#endif
