// Where in the program the launch that this thread is making comes from.
#ifndef HT_INJECT_SHAPES_ORIGIN_H
#define HT_INJECT_SHAPES_ORIGIN_H

#include "format/records.h"

// Takes no lock of the program's. What cannot be told is left empty.
ht_launch_origin ht_origin_take(bool with_stack, ht_arena *arena);

#endif
