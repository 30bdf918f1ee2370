// Tracing blocks of a running program, for the Python package. The library is there from CUDA's
// start, to see modules and graphs being made, but between blocks it traces and writes nothing.
// Each block has its own options and its own part.
#ifndef HT_INJECT_BLOCKS_H
#define HT_INJECT_BLOCKS_H

#include "base/error.h"

// Runs the library's start, so that no block begins or ends meanwhile. If that fails, so does
// every later block, with the same message.
void ht_blocks_start(bool (*start)(ht_error *error));

#endif
