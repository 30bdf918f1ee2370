// The summary in the Program tab. Both take their room off the top of `room`.
#ifndef HT_VIEWER_KERNEL_TABLE_H
#define HT_VIEWER_KERNEL_TABLE_H

#include "viewer.h"

// It has the verdicts once the job has made them.
const ht_program_panel *ht_viewer_program_panel(ht_viewer *viewer);

void ht_draw_kernel_table(ht_viewer *viewer, ht_canvas *canvas, ht_box *room);
// For the side panel: the kernel under the pointer, or those that matter most; and the notes.
void ht_draw_summary_facts(ht_viewer *viewer, ht_canvas *canvas, ht_box *room);

#endif
