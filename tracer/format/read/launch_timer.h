// Gives a part's traced launches their times, and those of the untraced launches around them, as
// its timeline goes by.
#ifndef HT_FORMAT_READ_LAUNCH_TIMER_H
#define HT_FORMAT_READ_LAUNCH_TIMER_H

#include "format/read/reader.h"

typedef struct ht_launch_timer ht_launch_timer;

ht_launch_timer *ht_launch_timer_start(ht_part *part, ht_traced_launch *launches, size_t count);
// `sum` is the kernel's place among the part's sums.
void ht_launch_timer_see(ht_launch_timer *timer, const ht_activity *kernel, size_t sum);
// Frees the timer.
void ht_launch_timer_finish(ht_launch_timer *timer);

#endif
