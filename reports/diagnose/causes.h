// Why an SM's tensor cores had no work. A cause's row in causes.c holds all that is said about it,
// and what the what-if changes to be rid of it. blame/ decides which cycles it gets.
#ifndef HT_DIAGNOSE_CAUSES_H
#define HT_DIAGNOSE_CAUSES_H

#include <stdint.h>

typedef enum ht_cause {
    HT_CAUSE_NO_OVERLAP,
    HT_CAUSE_SHALLOW_RING,
    HT_CAUSE_MEMORY_BOUND,
    HT_CAUSE_SLOW_PRODUCER,
    HT_CAUSE_LATE_RELEASE,
    HT_CAUSE_ISSUE_GAP,
    HT_CAUSE_SERIALIZED_WGMMA,
    HT_CAUSE_EXPOSED_COMPUTE,
    HT_CAUSE_EXPOSED_EPILOGUE,
    HT_CAUSE_PROLOGUE,
    HT_CAUSE_HANDOFF,
    HT_CAUSE_SLOW_PEER,
    HT_CAUSE_FIXUP_WAIT,
    HT_CAUSE_TAIL,
    HT_CAUSE_IDLE_SMS,
    HT_CAUSE_LAUNCH_WAIT,
    HT_CAUSE_REGISTER_SPILLS,
    HT_CAUSE_OPERAND_BOUND,
    HT_CAUSE_MAIN_LOOP, // only in an outline
    HT_CAUSE_UNEXPLAINED,
    HT_CAUSE_COUNT,
} ht_cause;

// A use of an SM's time is a cause or one of these.
enum {
    HT_USE_BUSY = HT_CAUSE_COUNT,
    HT_USE_MISSING, // a CTA ran, but what its tensor cores did is not known
    HT_USE_COUNT,
};

// What lies behind a cause.
typedef enum ht_because {
    HT_BECAUSE_UNKNOWN,
    HT_BECAUSE_SPILLS,
    HT_BECAUSE_BANK_CONFLICTS,
    HT_BECAUSE_SPECIAL_FUNCTION,
    HT_BECAUSE_FP32_MATH,
    HT_BECAUSE_CONVERSIONS,
    HT_BECAUSE_GLOBAL_ACCESS,
    HT_BECAUSE_INDEX_MATH,
    HT_BECAUSE_MANY_LOADS,
    HT_BECAUSE_UNEVEN_TILES,
    HT_BECAUSE_PARTIAL_WAVE,
    HT_BECAUSE_COUNT,
} ht_because;

const char *ht_because_name(ht_because because);  // "fp32_math"; NULL for the unknown
const char *ht_because_label(ht_because because); // "FP32 math"

typedef uint32_t ht_cause_set;
#define HT_CAUSE_BIT(cause) ((ht_cause_set)1 << (cause))

// What a what-if changes in the recording. Any of them combine.
enum {
    HT_EDIT_KEEP_IN_FLIGHT = 1 << 0,  // no drain or loop overhead between a tile's batches
    HT_EDIT_DEEP_RING = 1 << 1,       // loads go out many fills sooner
    HT_EDIT_NO_COPY_WAIT = 1 << 2,    // cp.async data is there when it is wanted
    HT_EDIT_UNQUEUED_LOADS = 1 << 3,  // a load takes no longer than with nothing in its way
    HT_EDIT_PROMPT_LOADS = 1 << 4,    // a producer does nothing between its sites
    HT_EDIT_PROMPT_RELEASE = 1 << 5,  // a stage is released when its math ends
    HT_EDIT_NO_EPILOGUE = 1 << 6,     // it takes no time, and slows nothing beside it
    HT_EDIT_NO_START_UP = 1 << 7,     // but for each SM's first load
    HT_EDIT_NO_HANDOFF = 1 << 8,      // no consumer waits for its turn
    HT_EDIT_NO_PEER_WAIT = 1 << 9,    // no CTA waits for its cluster, and the gain is shared
    HT_EDIT_NO_SPIN = 1 << 10,        // the same for spins on global memory
    HT_EDIT_NO_LAUNCH_WAIT = 1 << 11, // griddepcontrol.wait passes at once
    HT_EDIT_WIDE_WGMMAS = 1 << 12,    // a batch takes only its math's time
    HT_EDIT_NO_SPILLS = 1 << 13, // code is shorter by its spills, and nothing queues behind them
    // These two move work between SMs, so they need no run of the scene.
    HT_EDIT_EVEN_ENDS = 1 << 14,
    HT_EDIT_ALL_SMS = 1 << 15,
    HT_EDIT_LESS_TRAFFIC = 1 << 16, // only the bytes that it must move limit the gain
};

// What is so of a kernel or a finding, and decides which sentence fits it.
typedef enum ht_trait {
    HT_TRAIT_TRITON,
    HT_TRAIT_CUTLASS,
    HT_TRAIT_CLOSED, // a library's kernel, which its user cannot change
    HT_TRAIT_HAS_MATH,
    HT_TRAIT_MMA_SYNC,
    HT_TRAIT_OUTLINE, // too little is recorded to tell what it does already
    HT_TRAIT_PRODUCER,
    HT_TRAIT_SEVERAL_CONSUMERS,
    HT_TRAIT_TAKES_TURNS,  // ping-pong, by tiles or by steps
    HT_TRAIT_ISSUES_AHEAD, // its main loop keeps WGMMAs in flight
    HT_TRAIT_TMA_STORE,
    HT_TRAIT_NO_MATH_TO_SPARE, // nothing more could run beside its epilogue
    HT_TRAIT_ONE_WAVE,
    HT_TRAIT_SHARES_SM, // several CTAs are resident
    HT_TRAIT_CLUSTER,
    HT_TRAIT_SPLIT_K, // it waits for other CTAs' partial results
    HT_TRAIT_DEPENDENT,
    HT_TRAIT_EVEN_WORK, // every SM that ran had the same tensor time
    HT_TRAIT_NO_REUSE,  // it loads little more than it must
    HT_TRAIT_AT_WGMMA,  // the finding's site is a WGMMA or a wait for one
    HT_TRAIT_FIRST_BECAUSE,
} ht_trait;

_Static_assert(HT_TRAIT_FIRST_BECAUSE + HT_BECAUSE_COUNT <= 32, "a set of traits has 32 bits");

#define HT_TRAIT(name) ((uint32_t)1 << HT_TRAIT_##name)
#define HT_TRAIT_OF_BECAUSE(because) ((uint32_t)1 << (HT_TRAIT_FIRST_BECAUSE + (because)))

// A sentence fits if the kernel has all of its traits and every {figure} in it is known; phrases.c
// lists the figures. Of several, the first that fits is used, so the last must always fit.
typedef struct ht_phrase {
    uint32_t traits;
    const char *text;
} ht_phrase;

enum {
    HT_MOST_PHRASES = 16
};

typedef struct ht_cause_row {
    const char *name, *label; // for JSON ("exposed_epilogue") and for people ("exposed epilogue")
    const char *headline;
    uint32_t edits; // with none, no gain is predicted
    ht_phrase evidence[HT_MOST_PHRASES], advice[HT_MOST_PHRASES];
} ht_cause_row;

extern const ht_cause_row ht_causes[HT_USE_COUNT];
// For any cause, before its own: what lies behind it is waste, which is better cut than hidden.
extern const ht_phrase ht_waste_advice[HT_MOST_PHRASES];
// For a launch that is at the card's bandwidth, which is no cause's fault.
extern const ht_phrase ht_bandwidth_advice[HT_MOST_PHRASES];

// The edits that remove all of the causes together.
uint32_t ht_edits_without(ht_cause_set causes);

static inline const char *ht_use_name(unsigned use) {
    return ht_causes[use].name;
}

static inline const char *ht_use_label(unsigned use) {
    return ht_causes[use].label;
}

#endif
