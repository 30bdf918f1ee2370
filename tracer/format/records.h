// What a trace holds. Times in ns are on the host's CLOCK_REALTIME unless a field says otherwise.
#ifndef HT_FORMAT_RECORDS_H
#define HT_FORMAT_RECORDS_H

#include "format/kernel.h"
#include "format/tensors.h"

// A barrier operand: its address in shared memory, and the rank in the cluster of the CTA that
// owns it. Where the lanes of a warp name different CTAs, the rank is one lane's.
#define HT_BARRIER_OFFSET(operand) ((operand)&0xffffffU)
#define HT_BARRIER_RANK(operand) ((operand) >> 24)

enum {
    // The time is the previous stamp plus the instructions' stall counts: a close lower bound.
    HT_EVENT_BEGIN_DERIVED = 1 << 0,
    HT_EVENT_END_DERIVED = 1 << 1,
    HT_EVENT_UNFINISHED = 1 << 2, // the warp was still inside when the buffer was read
    HT_EVENT_HAS_VALUE = 1 << 3,
    HT_EVENT_SCATTERED =
        1 << 4, // its lanes named barriers that `operand` and `ranks` do not describe
    HT_EVENT_SALVAGED =
        1 << 5, // an init from before the ring wrapped; its time is the warp's entry
    HT_EVENT_STARTS_ODD = 1 << 6, // an init at parity 1, which PTX cannot ask for and cuBLAS does
    // Since the event before, the warp read out an accumulator in a place that no site gives away.
    HT_EVENT_AFTER_READ_OUT = 1 << 7,
    // In an outline: all of a tile's math, from its first batch or the way into its main loop until
    // its last wait. `site` is the main loop's heaviest batch, `operand` the tensor cycles in one
    // turn of that loop, and `value` those that the warp issued in the span.
    HT_EVENT_MATH_SPAN = 1 << 8,
};

// One execution of a site by one warp. A warp's events are in program order and do not overlap.
typedef struct ht_event {
    uint64_t begin, end; // the SM's cycle counter; equal for an instant
    uint32_t operand;
    uint16_t site;
    uint16_t flags;
    // The rest is recorded at full detail only.
    // A wait's parity; an init's count; a load's bytes; for an arrival, each lane's bytes if it
    // announces any, and otherwise each lane's count. Good only with HT_EVENT_HAS_VALUE.
    uint32_t value;
    uint16_t lanes; // how many executed an arrival
    // Bit r: it reached CTA r of the cluster. An arrival's lanes are shared evenly between them.
    // 0 for one that stays with the operand's CTA.
    uint16_t ranks;
} ht_event;

enum {
    HT_WARP_STARTED = 1 << 0,
    HT_WARP_EXITED = 1 << 1,
    HT_WARP_UNSELECTED = 1 << 2,      // left out by --sms: entry and exit, no events
    HT_WARP_LOSS_INEXACT = 1 << 3,    // still running after a wrap: lost_records is a lower bound
    HT_WARP_CLOCK_AMBIGUOUS = 1 << 4, // several long gaps had to share the counter's wraps
    HT_WARP_MUTED = 1 << 5, // entry and exit, no events: it repeats another warp of its warpgroup
};

// Warps of one SM share a cycle counter; SMs do not. The timer (%globaltimer, in ns, stepping by
// 32 ns or more) is common to the device, so the pairs at entry and exit anchor each counter.
typedef struct ht_warp {
    uint32_t cta; // x + grid.x * (y + grid.y * z)
    uint16_t warp;
    uint16_t sm;
    uint32_t flags;
    uint32_t event_count;
    uint64_t entry_clock, entry_timer;
    uint64_t exit_clock, exit_timer;
    // A record is one word written by a probe; an event takes one to three. A ring that wraps
    // loses its oldest records, so with lost_records the time before the first event is unknown.
    uint64_t records, lost_records;
} ht_warp;

typedef enum ht_detail {
    HT_DETAIL_PIPELINE,
    HT_DETAIL_FULL,
    HT_DETAIL_OUTLINE,
    HT_DETAIL_COUNT,
} ht_detail;

// As the command line and the JSON spell it.
const char *ht_detail_name(ht_detail detail);
// Leaves `detail` alone if there is none of that name, which may be NULL.
bool ht_detail_parse(const char *name, ht_detail *detail);

// Which launches the timeline holds. With the last two, it has only those in the part's windows.
typedef enum ht_timeline_mode {
    HT_TIMELINE_FULL,
    HT_TIMELINE_SAMPLED, // windows at intervals, and round the traced launches
    HT_TIMELINE_OFF,     // only round the traced launches
} ht_timeline_mode;

typedef struct ht_process {
    uint32_t pid, parent_pid;
    int32_t rank; // from the launcher's environment, or -1
    const char *host;
    const char *command;
    const char *tool_version;
    uint64_t start_ns;
    ht_timeline_mode timeline;
} ht_process;

typedef struct ht_device {
    uint32_t ordinal;
    const char *name;
    const char *uuid;
    uint32_t compute_major, compute_minor, driver_version;
    uint32_t sm_count, clock_khz, memory_clock_khz, memory_bus_bits, l2_bytes;
    uint32_t shared_bytes_per_sm, shared_bytes_per_cta, registers_per_sm;
    uint32_t warps_per_sm, ctas_per_sm;
} ht_device;

enum {
    HT_LAUNCH_COLD = 1 << 0,       // the twin's first run: caches and clocks may not be warm
    HT_LAUNCH_UNFINISHED = 1 << 1, // read while it was running
    HT_LAUNCH_COOPERATIVE = 1 << 2,
    HT_LAUNCH_DEPENDENT = 1 << 3, // may overlap the kernel before it
    HT_LAUNCH_COUNTED = 1 << 4,   // SM counters were being collected
    HT_LAUNCH_STUCK = 1 << 5,     // unfinished, and no warp had made progress for some time
    HT_LAUNCH_FAILED = 1 << 6,    // the GPU reported an error: it has no warps, unless STUCK
    HT_LAUNCH_JITTERED = 1 << 7,  // delayed at random: its order means something, its times not
    HT_LAUNCH_MARKED = 1 << 8,    // its kernel has marks, and it serves only to split time by line
    HT_LAUNCH_THINNED = 1 << 9,   // the tracer, unasked, kept the events of only some SMs
};

typedef struct ht_python_frame {
    const char *file, *function;
    uint32_t line;
    uint32_t is_users; // not in an installed package, the standard library or generated code
} ht_python_frame;

// Where in the program a launch came from. A graph node's is from its capture.
typedef struct ht_launch_origin {
    const char *nvtx;        // the open ranges, outermost first, joined by "/"; or NULL
    ht_python_frame *python; // innermost first
    uint32_t python_count;
    const char *configuration; // Triton's, as "BLOCK_M=128, num_warps=8, num_stages=3"; or NULL
} ht_launch_origin;

// A traced launch.
typedef struct ht_launch {
    uint64_t correlation; // joins it to its activity and its metrics
    uint32_t graph_node;  // tells the kernels of one graph replay apart; 0 outside a graph
    uint32_t kernel;      // what ht_writer_kernel returned
    uint32_t device;      // ordinal
    uint32_t stream;
    uint64_t ordinal; // how many launches of this kernel came before
    uint64_t host_ns; // when the program asked for it
    uint32_t flags;
    ht_detail detail;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t dynamic_shared_bytes;
    uint32_t available_sms; // fewer than the device has in a green context
    uint32_t ctas_per_sm;   // the occupancy limit, or 0 if unknown
    uint64_t graph_replay;  // which replay of its graph, from 1; 0 outside a graph
    ht_tensor *tensors;     // ascending by parameter
    uint32_t tensor_count;
    const char *library; // the file whose code launched it, as "libcublasLt.so.13"; or NULL
    ht_size_argument *sizes;
    uint32_t size_count;
    uint32_t jitter_seed;
    uint64_t shape;          // its ht_shape's id; 0 if unknown
    ht_launch_origin origin; // if it was stored with no frames, those of its shape
} ht_launch;

typedef enum ht_activity_kind {
    HT_ACTIVITY_KERNEL,
    HT_ACTIVITY_COPY,
    HT_ACTIVITY_MEMSET,
    HT_ACTIVITY_GRAPH,
    HT_ACTIVITY_RANGE, // NVTX
} ht_activity_kind;

enum {
    HT_ACTIVITY_TRACED = 1 << 0,  // the twin ran
    HT_ACTIVITY_COUNTED = 1 << 1, // it ran alone, under counters
};

// One item of the whole program's timeline.
typedef struct ht_activity {
    ht_activity_kind kind;
    uint32_t flags;
    const char *name;   // a kernel's symbol, a copy's direction, a range's label
    const char *domain; // of a range, or NULL
    uint64_t start_ns, end_ns;
    uint64_t correlation;
    uint32_t graph_node;
    uint32_t device;
    uint32_t stream; // for a range, the thread
    uint32_t depth;  // of a nested range
    // Copies: the bytes. Kernels: the id of their ht_shape; 0 if unknown. Ranges: the newest
    // correlation at their end, as `correlation` is at their start.
    uint64_t size_or_shape;
} ht_activity;

// Names one kernel's run, where a graph's nodes share their correlation.
static inline uint64_t ht_work_key(uint64_t correlation, uint32_t graph_node) {
    return correlation ^ (uint64_t)graph_node << 32;
}

typedef struct ht_metric {
    uint64_t correlation; // an ht_work_key
    const char *name;
    double value;
} ht_metric;

enum {
    HT_SHAPE_HAS_PIPELINE = 1 << 0, // its kernel is of a kind that is patched
    HT_SHAPE_VARIES = 1 << 1,       // its launches' sizes differ, by a few percent at most
    // All of a kernel's launches that came after it had too many shapes. The rest of the record is
    // of one of them, and their durations cannot be compared.
    HT_SHAPE_MIXED = 1 << 2,
    HT_SHAPE_IN_GRAPH = 1 << 3, // some graph has it as a node
};

// A kernel at one geometry and problem, traced or not. It is written when it is first launched and
// again when it has changed; the last record counts.
typedef struct ht_shape {
    uint64_t id;
    uint64_t same_as; // it was found to be this other shape. The reader resolves and drops these
    const char *name; // the kernel's symbol
    uint32_t device;
    uint32_t flags;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t dynamic_shared_bytes, static_shared_bytes, registers, stack_bytes;
    uint32_t available_sms, ctas_per_sm; // as in ht_launch
    ht_tensor *tensors;                  // the same
    ht_size_argument *integers; // the first few arguments that may be sizes, ascending by parameter
    uint32_t tensor_count, integer_count;
    const char *library;     // as in ht_launch
    ht_launch_origin origin; // of a late launch, so that it is not the warm-up's
    uint64_t launches;       // whether the timeline has them or not
    uint64_t traced;
    uint64_t dropped;        // launches that were chosen for tracing, and ran untraced
    const char *not_traced;  // why the last of those did, or why none was chosen; or NULL
    uint64_t counted;        // the ht_work_key of an untraced launch that has metrics, or 0
    const char *not_counted; // why there is no such launch, or NULL
    // Not stored: that launch's metrics, and its duration if the timeline has it.
    const ht_metric *metrics;
    size_t metric_count;
    uint64_t counted_ns;
    uint64_t identity; // nor this, which unlike the id is the same in every process
} ht_shape;

// Stored in traces: append, never renumber.
typedef enum ht_period_kind {
    HT_PERIOD_STALL,  // the tracer kept one of the program's threads waiting
    HT_PERIOD_WINDOW, // the timeline has the launches that were made in this time
} ht_period_kind;

typedef struct ht_period {
    ht_period_kind kind;
    uint64_t start_ns, end_ns;
} ht_period;

typedef enum ht_note_kind {
    HT_NOTE_UNTRACED,            // subject: a kernel's symbol; text: why it ran unpatched
    HT_NOTE_PROBLEM,             // text: why little or nothing could be recorded, and the fix
    HT_NOTE_METRICS_UNAVAILABLE, // text: why, and the fix
    HT_NOTE_GAP,                 // text: what was missed, such as while another profiler ran
} ht_note_kind;

typedef struct ht_note {
    ht_note_kind kind;
    const char *subject; // or NULL
    const char *text;
} ht_note;

#endif
