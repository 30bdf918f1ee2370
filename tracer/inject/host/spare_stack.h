// A thread or a fiber of the program's may have a stack that only just holds its own calls. Our
// work needs far more, to load a module or start the counters, so it moves to another.
#ifndef HT_INJECT_HOST_SPARE_STACK_H
#define HT_INJECT_HOST_SPARE_STACK_H

// Calls `body` in this thread, on a stack with ample room.
void ht_spare_stack_call(void (*body)(void *), void *argument);

#endif
