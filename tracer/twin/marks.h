// Finds a launch's worst stretch, if its instructions do not explain it, and the places where extra
// stamps would tell apart the things in it that can be slow. Safe inside the user's program.
#ifndef HT_TWIN_MARKS_H
#define HT_TWIN_MARKS_H

#include "twin/stretch_times.h"

enum {
    HT_MOST_MARKS = 6,
};

typedef struct ht_marks {
    uint32_t offsets[HT_MOST_MARKS]; // of the instructions that they follow
    uint32_t count;
} ht_marks;

// None if no stretch needs them, or without memory.
ht_marks ht_marks_choose(const ht_kernel *kernel, const ht_stretch_times *times);

#endif
