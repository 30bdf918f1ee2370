// Writes one process's part of a trace. A part is a whole .htrace file, and whatever has been
// handed over is readable even if the process dies next. Never exits or aborts. Not thread-safe.
#ifndef HT_FORMAT_WRITE_WRITER_H
#define HT_FORMAT_WRITE_WRITER_H

#include "base/error.h"
#include "format/records.h"

typedef struct ht_writer ht_writer;

ht_writer *ht_writer_open(const char *path, const ht_process *process, ht_error *error);

// After a failed write these do nothing, and ht_writer_close reports the cause.
void ht_writer_device(ht_writer *writer, const ht_device *device);
uint32_t ht_writer_kernel(ht_writer *writer, const ht_kernel *kernel);
void ht_writer_activities(ht_writer *writer, const ht_activity *activities, size_t count);
void ht_writer_metrics(ht_writer *writer, const ht_metric *metrics, size_t count);
void ht_writer_note(ht_writer *writer, const ht_note *note);
void ht_writer_shapes(ht_writer *writer, const ht_shape *shapes, size_t count);
void ht_writer_periods(ht_writer *writer, const ht_period *periods, size_t count);

// Between begin and end come the launch's warps, ascending by CTA and then by warp.
void ht_writer_launch_begin(ht_writer *writer, const ht_launch *launch);
void ht_writer_warp(ht_writer *writer, const ht_warp *warp, const ht_event *events);
void ht_writer_launch_end(ht_writer *writer);

// Marks the part complete and frees the writer.
bool ht_writer_close(ht_writer *writer, ht_error *error);

// Joins parts, whole or cut short, into one trace.
bool ht_trace_join(const char *const *parts, size_t count, const char *path, ht_error *error);

#endif
