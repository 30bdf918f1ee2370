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
    HT_CAUSE_UNEXPLAINED,
    HT_CAUSE_COUNT,
} ht_cause;

// A use of an SM's time is a cause or one of these.
enum {
    HT_USE_BUSY = HT_CAUSE_COUNT,
    HT_USE_MISSING, // a CTA ran, but what its tensor cores did is not known
    HT_USE_COUNT,
};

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
    // These two move work between SMs, so they need no run of the scene.
    HT_EDIT_EVEN_ENDS = 1 << 12,
    HT_EDIT_ALL_SMS = 1 << 13,
};

// What is so of a kernel or a finding, and decides which sentence fits it.
enum {
    HT_TRAIT_TMA_STORE = 1 << 0,
    HT_TRAIT_NO_MATH_TO_SPARE = 1 << 1, // nothing more could run beside its epilogue
    HT_TRAIT_ONE_WAVE = 1 << 2,
    HT_TRAIT_SEVERAL_CONSUMERS = 1 << 3,
    HT_TRAIT_CLUSTER = 1 << 4,
    HT_TRAIT_AT_WGMMA = 1 << 5, // the finding's site is a WGMMA or a wait for one
};

// A sentence fits if the kernel has all of its traits and every {figure} in it is known; phrases.c
// lists the figures. Of several, the first that fits is used, so the last must always fit.
typedef struct ht_phrase {
    uint32_t traits;
    const char *text;
} ht_phrase;

enum {
    HT_MOST_PHRASES = 12
};

typedef struct ht_cause_row {
    const char *name, *label; // for JSON ("exposed_epilogue") and for people ("exposed epilogue")
    const char *headline;
    uint32_t edits; // with none, no gain is predicted
    ht_phrase evidence[HT_MOST_PHRASES], advice[HT_MOST_PHRASES];
} ht_cause_row;

extern const ht_cause_row ht_causes[HT_USE_COUNT];

// The edits that remove all of the causes together.
uint32_t ht_edits_without(ht_cause_set causes);

static inline const char *ht_use_name(unsigned use) {
    return ht_causes[use].name;
}

static inline const char *ht_use_label(unsigned use) {
    return ht_causes[use].label;
}

#endif
