#include "inject/shapes/origin.h"

#include "inject/host/host.h"
#include "inject/host/open_ranges.h"
#include "inject/host/python.h"

ht_launch_origin ht_origin_take(bool with_stack, ht_arena *arena) {
    ht_launch_origin origin = {0};
    uintptr_t thread =
        with_stack && ht_options()->takes_stacks ? ht_python_origin(&origin, arena) : 0;
    origin.nvtx = ht_open_ranges_path(thread, arena);
    return origin;
}
