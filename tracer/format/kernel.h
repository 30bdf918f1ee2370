// A kernel as a trace describes it: its resources, its sites and their source lines.
#ifndef HT_FORMAT_KERNEL_H
#define HT_FORMAT_KERNEL_H

#include "base/bytes.h"

// Stored in traces: append, never renumber. "Span" kinds have a duration; the rest are instants.
typedef enum ht_site_kind {
    HT_SITE_TMA_LOAD,        // operand: the barrier that the load completes on
    HT_SITE_TMA_STORE,       // or a reduction; operand, at full detail: its source
    HT_SITE_MBARRIER_WAIT,   // span, one per wait however often it polls; operand: the barrier
    HT_SITE_MBARRIER_ARRIVE, // operand: the barrier
    HT_SITE_WGMMA_COMMIT,    // span, from the issue of a batch's first WGMMA to that of its last
    HT_SITE_WGMMA_ISSUE,     // span, a batch that a later commit closes
    HT_SITE_WGMMA_WAIT,      // span; argument: how many groups may stay in flight
    HT_SITE_BARRIER_SYNC,    // span; argument: the named barrier, or HT_NO_ARGUMENT if computed
    HT_SITE_BARRIER_ARRIVE,  // argument: the same
    HT_SITE_CLUSTER_ARRIVE,
    HT_SITE_CLUSTER_WAIT,    // span
    HT_SITE_SPIN_WAIT,       // span, a loop that polls global memory
    HT_SITE_GRID_WAIT,       // span, griddepcontrol.wait
    HT_SITE_GRID_TRIGGER,    // griddepcontrol.launch_dependents
    HT_SITE_COPY_COMMIT,     // closes a group of TMA stores or cp.async copies
    HT_SITE_COPY_WAIT,       // span; argument: how many such groups may stay in flight
    HT_SITE_SET_REGISTERS,   // span, setmaxnreg; argument: the new count
    HT_SITE_MBARRIER_INIT,   // operand: the barrier
    HT_SITE_MBARRIER_EXPECT, // expect_tx with no arrival; operand: the barrier
    HT_SITE_REGION_BEGIN,    // label: the name given through hopper_trace.h
    HT_SITE_REGION_END,
    HT_SITE_EXIT,    // has no event: see ht_warp
    HT_SITE_MMA_RUN, // span, from the issue of a run's first mma.sync to that of its last
    HT_SITE_MARK,    // only takes the time, after any instruction: see HT_LAUNCH_MARKED
    HT_SITE_KIND_COUNT,
} ht_site_kind;

// The name in JSON, such as "tma_load"; "unknown" past the end.
const char *ht_site_kind_name(ht_site_kind kind);

enum {
    HT_SITE_PROBED = 1 << 0,     // executing it leaves an event
    HT_SITE_MULTICAST = 1 << 1,  // a load that also lands in cluster peers
    HT_SITE_EXPECTS_TX = 1 << 2, // an arrival that also announces bytes
    HT_SITE_REMOTE = 1 << 3,     // an arrival that may go to another CTA of the cluster
    HT_SITE_IN_LOOP = 1 << 4,
    HT_SITE_SERIALIZED = 1 << 5,    // a lone WGMMA that is waited for at once
    HT_SITE_GUARDED = 1 << 6,       // predicated; an event means that some lane executed it
    HT_SITE_RELEASES = 1 << 7,      // a setmaxnreg that gives registers back
    HT_SITE_COMMITS_LOADS = 1 << 8, // a commit of cp.async copies, not of TMA stores
    // arrive_drop, complete_tx, or the arrival that cp.async makes later on a thread's behalf
    HT_SITE_NOT_COUNTABLE = 1 << 9,
    HT_SITE_A_IN_REGISTERS = 1 << 10, // of a batch's last WGMMA; B is always in shared memory
    HT_SITE_A_IN_SHARED = 1 << 11,
    HT_SITE_TILED_MAP = 1 << 12, // a copy by a tensor map, which gives its bytes
    HT_SITE_IM2COL_MAP = 1 << 13,
    HT_SITE_MAP_IN_PARAMETER = 1 << 14, // its `parameter` is the map, and not a pointer to it
    HT_SITE_STARTS_SUM = 1 << 15,       // a batch that adds to no earlier WGMMA's result
    // A spin that other CTAs are to end: it polls at the GPU's scope, or has signalled first.
    HT_SITE_AWAITS_GRID = 1 << 16,
};

#define HT_NO_ARGUMENT UINT32_MAX

typedef struct ht_frame {
    uint32_t file; // index into ht_kernel.files
    uint32_t line;
} ht_frame;

// Of two inline chains.
bool ht_frames_same(const ht_frame *a, uint32_t a_count, const ht_frame *b, uint32_t b_count);

typedef struct ht_site {
    uint32_t offset; // of the instruction in the original kernel, in bytes
    ht_site_kind kind;
    uint32_t flags;
    uint32_t argument;
    // For a WGMMA batch: the work of the whole warpgroup. Each of its four warps has the event.
    // For a run of mma.sync: the work of the one warp, on its own of the SM's four tensor cores.
    uint32_t mma_count;
    uint32_t tensor_cycles; // how long the batch occupies the SM's tensor cores
    uint64_t flops;         // dense-equivalent
    const char *sass;
    const char *label; // a region's name, a batch's shape, or NULL
    ht_frame *frames;  // the inline chain, innermost first; empty without -lineinfo
    uint32_t frame_count;
    // These are 0 where they are not known.
    uint32_t loop;  // the innermost
    uint32_t bytes; // that a bulk copy moves or an arrival announces, if that is a constant
    // The parameter that a copy's tensor map or global address comes from: its offset plus one.
    uint32_t parameter;
    uint32_t accumulators;   // a bit for each of the tile's accumulators that a batch adds to
    uint32_t shared_bytes;   // that a batch's WGMMAs read from shared memory
    uint32_t size_parameter; // the one that holds an arrival's bytes, if they are no constant
    // Not stored: ht_kernel_decode reads these from `sass` and `label`.
    uint32_t threads;      // at a named barrier: 0 for the whole CTA, HT_NO_ARGUMENT if computed
    uint32_t mma_n, mma_k; // of a batch's last WGMMA
    float short_of_peak;   // the share of tensor_cycles that WGMMAs would not need for its math
    char shape[32];        // the same, as PTX has it: "m64n256k16 bf16"
} ht_site;

// Stored in traces: append, never renumber.
typedef enum ht_work_kind {
    HT_WORK_OTHER,
    HT_WORK_INTEGER,
    HT_WORK_MOVE,
    HT_WORK_FP32,    // or half precision
    HT_WORK_SPECIAL, // exponentials, reciprocals and the like
    HT_WORK_CONVERSION,
    HT_WORK_SHARED_LOAD,
    HT_WORK_SHARED_STORE,
    HT_WORK_GLOBAL_LOAD,
    HT_WORK_GLOBAL_STORE,
    HT_WORK_ASYNC_COPY, // cp.async
    HT_WORK_SPILL,      // a load or store of local memory
    HT_WORK_CALL,
    HT_WORK_KIND_COUNT,
} ht_work_kind;

enum {
    HT_WORK_ON_ACCUMULATOR = 1 << 0, // some of it copies or changes a WGMMA's result
    HT_WORK_GUARDED = 1 << 1,        // all of it is predicated
};

// A block's instructions of one kind from one line.
typedef struct ht_work {
    ht_work_kind kind;
    uint32_t flags;
    uint32_t count;
    uint32_t cycles;    // the sum of their stall counts: the least that they take
    uint32_t bytes;     // that they move for each thread
    uint32_t parameter; // as in ht_site
    ht_frame *frames;
    uint32_t frame_count;
} ht_work;

// What executes an instruction, as far as rates differ. Stored in traces: append, never renumber.
typedef enum ht_executor {
    HT_ON_ANY, // it only takes its turn to issue, or its kind of work says which memory it uses
    HT_ON_FLOAT,
    HT_ON_MULTIPLIER, // of integers
    HT_ON_LOGIC,      // and sums of integers, comparisons, selections and fast conversions
    HT_ON_SPECIAL,    // and slow conversions
    HT_ON_DOUBLE,
    HT_ON_SHUFFLE,
    HT_ON_TENSOR,
    HT_ON_FENCE, // or a sleep: it takes as long as something else does
    HT_EXECUTOR_COUNT,
} ht_executor;

// One instruction of a block.
typedef struct ht_listed {
    uint32_t work;      // index into its block's, which has its kind and its line
    uint8_t stall;      // cycles until the next one may issue
    uint8_t sets;       // a bit for the scoreboard that counts its result
    uint8_t holds;      // likewise, until it has read its registers
    uint8_t awaits;     // a bit for each scoreboard that must be clear first
    uint8_t is_guarded; // by a predicate
    const char *sass;   // NULL without line information: a closed kernel's code stays out
    ht_executor executor;
} ht_listed;

typedef struct ht_successor {
    uint32_t block;
} ht_successor;

// Straight-line code. A site's instruction is the last of its block. A function that has no site
// is left out, and its call leads on to the next instruction.
typedef struct ht_block {
    uint32_t offset, instructions;
    uint32_t loop;      // the innermost
    uint32_t reads_out; // the accumulators whose finished sums it takes
    // Those whose next tile it leads to: it heads the loop that holds their main loop and read-out.
    uint32_t renews;
    uint32_t next_count, work_count, listing_count;
    ht_successor *next;
    ht_work *work;
    ht_listed *listing; // its instructions in order; empty in an older trace, or past the limit
} ht_block;

// Loops are numbered from 1, each after the one that holds it.
typedef struct ht_loop {
    uint32_t parent; // or 0
} ht_loop;

// Stored in traces: append, never renumber.
typedef enum ht_warning_kind {
    HT_WARNING_MISSING_FENCE,
    HT_WARNING_PEER_EXIT,
    HT_WARNING_SPILLS_IN_LOOP,
    HT_WARNING_SERIALIZED_WGMMA,
    HT_WARNING_NARROW_WGMMA,
} ht_warning_kind;

// An instruction, which need not be a site.
typedef struct ht_code_place {
    uint32_t offset;
    ht_frame *frames;
    uint32_t frame_count;
} ht_code_place;

// What the code alone shows to be wrong. Its sentences quote file names: escape them.
typedef struct ht_warning {
    ht_warning_kind kind;
    ht_code_place at;
    ht_code_place cause; // the other line involved; with no frames if there is none
    const char *text, *advice;
} ht_warning;

typedef struct ht_source_line {
    uint32_t number;
    const char *text;
} ht_source_line;

typedef struct ht_source_file {
    const char *path;
    ht_source_line *lines; // those around its code, ascending; empty if the file was not there
    uint32_t line_count;
} ht_source_file;

typedef struct ht_kernel {
    const char *name; // the symbol, mangled
    uint32_t registers;
    uint32_t stack_bytes;
    uint32_t spill_instructions; // local-memory loads and stores
    uint32_t static_shared_bytes;
    ht_site *sites; // ascending by offset
    uint32_t site_count;
    ht_source_file *files;
    uint32_t file_count;
    ht_block *blocks; // ascending by offset; none in a trace from the first release
    uint32_t block_count;
    ht_loop *loops;
    uint32_t loop_count;
    uint32_t is_checked; // for warnings; 0 in a trace from the first release
    ht_warning *warnings;
    uint32_t warning_count;
    uint32_t recorded_read_outs; // places that set HT_EVENT_AFTER_READ_OUT
} ht_kernel;

void ht_kernel_encode(const ht_kernel *kernel, ht_buffer *out);
bool ht_kernel_decode(ht_cursor *in, ht_arena *arena, ht_kernel *kernel);

// The frame that a user would call the site's line: in their own code, not in a library header or
// a one-line PTX wrapper. NULL without line information.
const ht_frame *ht_site_user_frame(const ht_kernel *kernel, const ht_site *site);
// The same for any inline chain, such as a work's.
const ht_frame *ht_user_frame(const ht_kernel *kernel, const ht_frame *frames, uint32_t count);
// As "gemm.cu:61", or NULL.
const char *ht_frame_source(const ht_kernel *kernel, const ht_frame *frame, ht_arena *arena);
const char *ht_site_source(const ht_kernel *kernel, const ht_site *site, ht_arena *arena);
// The line of source, without its indentation, or NULL. `frame` and `site` may be NULL.
const char *ht_frame_text(const ht_kernel *kernel, const ht_frame *frame);
const char *ht_site_text(const ht_kernel *kernel, const ht_site *site);

#endif
