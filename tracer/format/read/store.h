// The reader's own state, shared by its source files.
#ifndef HT_FORMAT_READ_STORE_H
#define HT_FORMAT_READ_STORE_H

#include "base/map.h"
#include "format/chunk.h"
#include "format/read/launch_timer.h"
#include "format/read/reader.h"
#include "format/read/selection.h"
#include "format/schemas.h"
#include "format/table.h"

#include <pthread.h>
#include <regex.h>

// Consecutive chunks of one file.
typedef struct ht_chunk_range {
    const ht_source *source;
    const ht_chunk *begin, *end;
} ht_chunk_range;

// The times that a chunk of activities covers.
typedef struct ht_chunk_extent {
    const ht_chunk *chunk;
    uint64_t start_ns, end_ns;
} ht_chunk_extent;

typedef struct ht_stored_part {
    ht_chunk_range chunks;
    ht_activity *activities; // once they have been asked for
    size_t activity_count;
    ht_map merged_shapes; // from an id to the one that stands for it
    ht_chunk_extent *extents;
    size_t extent_count;
    ht_map sum_places;
    bool is_narrowed; // to the part's selected ranges
} ht_stored_part;

typedef struct ht_event_chunk {
    const ht_chunk *chunk;
    ht_buffer cached; // its payload, or empty
} ht_event_chunk;

typedef struct ht_stored_launch {
    ht_chunk_range chunks; // from its launch chunk up to the next
    // The rest is loaded on demand.
    ht_warp *warps;
    uint64_t *first_events; // for each warp
    ht_event_chunk *event_chunks;
    size_t event_chunk_count;
} ht_stored_launch;

typedef struct ht_trace_store {
    pthread_mutex_t lock; // over everything that changes after opening
    ht_arena arena;
    ht_string_pool strings;
    ht_source *sources;
    size_t source_count;
    ht_stored_part *parts;      // parallel to the trace's
    ht_stored_launch *launches; // by id, from 1
    size_t launch_count;        // with the marked ones, which follow the trace's own in its array
    size_t cached_bytes;
    ht_selection selection;
    regex_t kernel_pattern; // if the selection has a kernel
} ht_trace_store;

static inline ht_stored_part *ht_stored_part_of(const ht_trace *trace, const ht_part *part) {
    return &trace->store->parts[part - trace->parts];
}

// Marks the trace incomplete. The first cause is the one that is told.
void ht_store_note_damage(ht_trace *trace, const char *sentence);
// The same, and marks the part too.
void ht_store_damaged(ht_trace *trace, const ht_part *part);

// Reads a table chunk into `rows`, which has room for its count.
bool ht_store_table(const ht_source *source, const ht_chunk *chunk, const ht_schema *schema,
                    ht_string_pool *strings, void *rows);

// Reads a part's process, devices, kernels, notes and metrics, and appends its launches.
void ht_store_read_part(ht_trace *trace, ht_part *part, ht_chunk_range chunks, ht_buffer *launches,
                        ht_buffer *stored_launches);

// Reads a part's shapes, stalls and windows.
void ht_store_read_shapes(ht_trace *trace, ht_part *part, ht_chunk_range chunks);
// The id of the shape that this one was merged into, or its own.
uint64_t ht_store_shape_id(const ht_trace *trace, const ht_part *part, uint64_t id);

// Appends the chunk's activities, but for kinds that came after this reader and those that are not
// selected. Returns how many.
size_t ht_store_read_activities(ht_trace *trace, const ht_part *part, const ht_chunk *chunk,
                                ht_buffer *out);
bool ht_store_is_selected(const ht_trace *trace, const ht_part *part, const ht_activity *activity);
void ht_activities_sort(ht_activity *activities, size_t count);
// Makes the part's sums and batches, and shows each kernel to the timer, if there is one.
void ht_store_index_activities(ht_trace *trace, ht_part *part, ht_launch_timer *timer);

// With the lock held.
void ht_store_drop_cache(ht_trace_store *store, ht_stored_launch *launch);

// Sets the launch's counts from the CTAs that survive.
void ht_store_recount(ht_trace *trace, const ht_traced_launch *launch);

#endif
