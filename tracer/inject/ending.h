// Gets the trace written however the process ends.
#ifndef HT_INJECT_ENDING_H
#define HT_INJECT_ENDING_H

void ht_ending_watch(void);

// Once the CUDA runtime is up. Exit handlers run newest first, and ours must precede its own.
void ht_ending_watch_late(void);

#endif
