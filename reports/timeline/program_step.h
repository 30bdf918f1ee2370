// Finds the stretch of the program to open on. Private to the views.
#ifndef HT_TIMELINE_PROGRAM_STEP_H
#define HT_TIMELINE_PROGRAM_STEP_H

#include "timeline/builder.h"

// Sets the timeline's opening and its caption.
void ht_open_on_step(ht_builder *builder);

#endif
