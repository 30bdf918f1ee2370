// The stack of a Python thread, read with no lock and no call into the interpreter's machinery.
#ifndef HT_INJECT_HOST_PYTHON_H
#define HT_INJECT_HOST_PYTHON_H

#include "format/records.h"

// Looks for a CPython whose layout is known. It takes the loader's lock, so it is done once, early.
void ht_python_find(void);

// Fills in the frames and Triton's configuration for a launch that this thread is making. Leaves
// them empty where there is no such Python. Returns the thread whose frames they end with, or 0.
uintptr_t ht_python_origin(ht_launch_origin *origin, ht_arena *arena);

#endif
