// A kernel with a pipeline, in one context: its original, its twin, and how far tracing it has got.
#ifndef HT_INJECT_KERNELS_TARGET_H
#define HT_INJECT_KERNELS_TARGET_H

#include "inject/device/context.h"
#include "inject/device/request.h"
#include "inject/kernels/images.h"
#include "inject/shapes/shape_set.h"

typedef enum ht_target_state {
    HT_TARGET_IDLE,
    HT_TARGET_PATCHING,
    HT_TARGET_PATCHED, // to be loaded when the context is next quiet
    HT_TARGET_READY,
    HT_TARGET_REFUSED,
    HT_TARGET_GONE, // its module was unloaded
} ht_target_state;

// The context's lock guards what is not atomic. The struct is never freed; what it holds is.
typedef struct ht_target {
    struct ht_target *next;
    ht_context *context;
    ht_image *image;
    CUmodule module;
    const char *name;
    uint64_t code; // equal for the same kernel of the same cubin
    // By default a kernel has extra twins, each with a target of its own that only holds it.
    struct ht_target *outline, *marked, *extra_of;
    ht_target_state state;
    bool is_set_aside; // refused only by the options, from `state_before`
    ht_target_state state_before;
    CUfunction original; // NULL until the program uses it
    ht_signature signature;
    struct {
        CUfunc_cache wanted, given; // by the program; to the twin
        bool is_on_function;        // and not on the CUkernel
    } cache;

    struct ht_twin_order *order;               // while the patcher has it
    struct ht_twin_order *_Atomic marks_order; // until the marked twin is loaded
    ht_arena arena;                            // holds the twin
    ht_twin twin;
    CUmodule twin_module;
    CUfunction twin_function;
    struct {
        CUdeviceptr original; // where the original's bank of them starts
        uint32_t stream;      // in which the twin's bank was last filled
    } constants;

    ht_schedule schedule; // of launches that the user named
    bool was_chosen;
    uint64_t last_stretch;
    _Atomic uint64_t launches, launches_before_block;
    atomic_bool warm; // the twin has been launched
    _Atomic uint64_t chosen_launches, traced_launches;
    const char *_Atomic why_not; // the last launch went untraced; NULL if there was none
    bool refusal_noted;
    atomic_bool traced;
    uint8_t marks_loading_tries;
    atomic_uint flights;

    // The worker's.
    bool is_written, was_marked;
    uint32_t trace_index;
} ht_target;

// Also of NULL, which stands for a kernel with no pipeline. Counters are then all that can be had.
static inline bool ht_target_never_runs_twin(const ht_target *target) {
    return !target || (target->state == HT_TARGET_REFUSED && !target->is_set_aside);
}

// What a CUfunction or CUkernel stands for.
typedef struct ht_callee {
    ht_shape_set *shapes; // NULL if the driver does not know the handle
    ht_target *target;    // NULL for a kernel with no pipeline
} ht_callee;

// Called with the context's lock, which it gives up for a while on first seeing a handle.
ht_callee ht_callee_find(ht_context *context, CUfunction handle);
// The kernel's `outline` or `marked`, made on first use. NULL without memory.
ht_target *ht_target_extra(ht_target *target, ht_target **extra);
ht_detail ht_target_detail(const ht_target *target);
// Another kernel of the same module. NULL without memory.
ht_target *ht_target_sibling(const ht_target *target, const char *name);

// Counts a launch while the gate is open, and says whether the schedule chooses it.
bool ht_target_step(ht_target *target);

// It will never be traced from now on.
void ht_target_refuse(ht_target *target, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Frees all that a target holds on the host, once it is gone and has no flights.
void ht_target_release(ht_target *target);

// Says now what is settled, in case the process is killed before the end.
void ht_target_note_refusal(ht_target *target);
// Posts a note for each kernel that was launched and never traced, or not as often as asked.
void ht_targets_note_untraced(void);

// For a new block: starts every count again, and applies the block's options.
void ht_targets_renew(void);
// For a new part, on the worker.
void ht_targets_forget_written(void);

#endif
