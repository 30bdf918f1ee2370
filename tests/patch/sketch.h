// Synthetic programs: instructions as text, one a line. "-> N" ends a branch to line N.
#ifndef HT_TESTS_PATCH_SKETCH_H
#define HT_TESTS_PATCH_SKETCH_H

#include "patch/sites/sites.h"

// Returns false if the text is empty or its flow cannot be followed.
bool sketch_program(const char *text, ht_arena *arena, ht_program *program);

#endif
