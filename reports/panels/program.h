// What is said of the whole program.
#ifndef HT_PANELS_PROGRAM_H
#define HT_PANELS_PROGRAM_H

#include "panels/voice.h"

// Everything of one name in the program's streams.
typedef struct ht_activity_total {
    uint32_t label; // in the timeline
    const char *calls, *time;
} ht_activity_total;

// The dozen that took longest, in that order.
ht_activity_total *ht_longest_activities(ht_voice voice, const ht_timeline *program, size_t *count);

#endif
