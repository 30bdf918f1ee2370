// Opens a trace. Opening reads the summaries only; warps and events are read on demand.
// Every index and count that comes out has been checked. Reads may run on several threads.
#ifndef HT_FORMAT_READ_READER_H
#define HT_FORMAT_READ_READER_H

#include "base/error.h"
#include "format/limits.h"
#include "format/records.h"

// All of a part's kernels of one name and shape on one GPU, or its copies of one direction.
typedef struct ht_activity_sum {
    ht_activity_kind kind;
    uint32_t device;
    const char *name;
    uint64_t shape; // 0 if unknown, and for copies
    uint64_t calls;
    double ns, bytes;
} ht_activity_sum;

// Some activities of one stream, or ranges of one thread, that were stored together.
typedef struct ht_activity_batch {
    ht_activity_kind kind; // HT_ACTIVITY_KERNEL stands for copies and memsets too
    uint32_t device, stream, count;
    uint64_t start_ns, end_ns, busy_ns;
} ht_activity_batch;

static inline bool ht_activity_is_work(const ht_activity *activity) {
    return activity->kind <= HT_ACTIVITY_MEMSET;
}

// What one process recorded.
typedef struct ht_part {
    ht_process process;
    bool complete; // the process closed it, and nothing in it is damaged
    ht_device *devices;
    size_t device_count;
    ht_note *notes;
    size_t note_count;
    ht_shape *shapes; // ascending by id; none in a trace from the first release
    size_t shape_count;
    ht_period *stalls, *windows; // each in time order, and none overlaps another of its kind
    size_t stall_count, window_count;
    // The timeline, in outline.
    size_t activity_count;
    ht_activity_sum *sums;
    ht_activity_batch *batches; // ascending by start
    size_t sum_count, batch_count;
    // What selection.h narrowed it to: in time order, and none overlaps another.
    const ht_activity *selected_ranges;
    size_t selected_range_count;
} ht_part;

// NULL if the part has no record of it.
const ht_shape *ht_part_shape(const ht_part *part, uint64_t id);

typedef struct ht_traced_launch {
    uint32_t id; // from 1, in time order, unique in the trace
    ht_launch launch;
    const ht_part *part;
    const ht_device *device;
    const ht_kernel *kernel;
    const ht_shape *shape; // or NULL
    uint64_t identity;     // equal for launches of its kernel at its shape; 0 if that is not known
    bool complete;         // every warp is in the file
    uint64_t warp_count, event_count, records, lost_records;
    uint64_t start_ns, duration_ns; // from CUPTI; 0 if it gave none
    // Of the untraced launches of the same shape nearest in time; 0 if there was none.
    uint64_t untraced_median_ns, untraced_min_ns, untraced_max_ns;
    uint32_t untraced_count;
    ht_metric *metrics;
    size_t metric_count;
    // One of its shape that had marks, or NULL. Those are not among the trace's launches, unless
    // they hung or failed. Its warps may be shared with other threads, so do not release it.
    const struct ht_traced_launch *marked;
} ht_traced_launch;

typedef struct ht_trace {
    uint32_t version;
    bool complete;      // every part is
    const char *damage; // a sentence on what was cut off or skipped, or NULL
    ht_part *parts;
    size_t part_count;
    ht_traced_launch *launches;
    size_t launch_count;
    struct ht_trace_store *store;
} ht_trace;

// Several files open as one trace. A file that is cut short or damaged opens with what it has.
ht_trace *ht_trace_open(const char *const *paths, size_t count, ht_error *error);
// The bytes must outlive the trace.
ht_trace *ht_trace_open_memory(const void *bytes, size_t size, ht_error *error);
void ht_trace_close(ht_trace *trace);

// Opening finds a cut at once, but damage inside a launch only when its warps are first asked for.
// This looks for it now, in the whole file, so that `complete` and every count are final.
void ht_trace_verify(ht_trace *trace);

// The launch's warp_count warps, ascending by CTA and then by warp. Each lies within the launch's
// grid and block, and has an SM id below HT_LIMIT_SMS. CTAs that are damaged are left out whole,
// which lowers the launch's counts (perhaps to zero) and clears `complete`: read those afterwards.
const ht_warp *ht_trace_warps(ht_trace *trace, const ht_traced_launch *launch, ht_error *error);
// Frees what ht_trace_warps returned, once no thread is using the launch. Optional.
void ht_trace_release(ht_trace *trace, const ht_traced_launch *launch);

// The events of warps [first, first + count), one warp after another. `events` has room for the
// sum of their event_count. The cost is close to proportional to what is asked for.
bool ht_trace_events(ht_trace *trace, const ht_traced_launch *launch, size_t first, size_t count,
                     ht_event *events, ht_error *error);

// What a part's timeline has between two times, even in part, ascending by start. Equal names are
// equal pointers. The caller frees it.
ht_activity *ht_trace_excerpt(ht_trace *trace, const ht_part *part, uint64_t start_ns,
                              uint64_t end_ns, size_t *count);
// The sum that holds a kernel, copy or memset of the part's timeline.
const ht_activity_sum *ht_trace_sum_of(const ht_trace *trace, const ht_part *part,
                                       const ht_activity *activity);
// The whole timeline, which the trace then keeps. For one thread only.
bool ht_trace_activities(ht_trace *trace, const ht_part *part, const ht_activity **activities,
                         size_t *count, ht_error *error);

#endif
