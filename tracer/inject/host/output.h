// This process's part of the trace. Any thread may post to it; only the worker writes, so the
// program never waits for the disk.
#ifndef HT_INJECT_HOST_OUTPUT_H
#define HT_INJECT_HOST_OUTPUT_H

#include "format/write/writer.h"

// With no directory, what is written is dropped.
bool ht_output_open(const char *parts, ht_error *error);

// The same note is written only once. `subject` may be NULL.
void ht_post_note(ht_note_kind kind, const char *subject, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void ht_post_device(const ht_device *device);
// The names must last as long as the process.
void ht_post_metrics(const ht_metric *metrics, size_t count);
void ht_post_activity(const ht_activity *activity);
void ht_post_period(const ht_period *period);

// For the worker.
const char *ht_output_path(void);
ht_writer *ht_output_writer(void);
void ht_output_flush(void);
void ht_output_close(void);
// Closes this part and opens another, or on failure goes on with this one.
void ht_output_switch(const char *parts, ht_error *error);

#endif
