// Synthetic traces for the format's tests. Every warp is a pure function of its place.
#ifndef HT_TESTS_FORMAT_SAMPLE_H
#define HT_TESTS_FORMAT_SAMPLE_H

#include "format/read/reader.h"
#include "format/write/writer.h"

extern const ht_process sample_process;
extern const ht_device sample_device;
extern const ht_kernel sample_kernel;

// A cmocka group's set-up and tear-down: the tests run in an empty directory of their own.
int sample_enter_directory(void **state);
int sample_leave_directory(void **state);

// A writer that already has the device and the kernel.
ht_writer *sample_open(const char *path, uint32_t pid);
// The launch's `ordinal` holds the number of events in each warp.
ht_launch sample_launch(uint64_t correlation, uint32_t ctas, uint32_t warps, uint32_t events);
void sample_write_launch(ht_writer *writer, ht_launch launch);
void sample_close(ht_writer *writer);

ht_trace *sample_read(const char *path);
// Asserts that all the trace hands out is what sample_write_launch wrote, and counts its warps.
size_t sample_check(ht_trace *trace);
void sample_check_warps(ht_trace *trace, const ht_traced_launch *launch, size_t first,
                        size_t count);

#endif
