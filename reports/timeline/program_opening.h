// Chooses the stretch of the program to open on. Private to the views.
#ifndef HT_TIMELINE_PROGRAM_OPENING_H
#define HT_TIMELINE_PROGRAM_OPENING_H

#include "timeline/builder.h"

// Sets the timeline's opening and its caption. `begin` and `end` are those of a typical step, which
// is called `what`; with no step, that is NULL.
void ht_open_program(ht_builder *builder, int64_t begin, int64_t end, const char *what);

#endif
