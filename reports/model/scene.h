// The dependency graph of a few SMs: who did what, and what each wait was waiting for.
//
// An actor is a warp. One warp, the lead, stands for a WGMMA warpgroup; of the other three only the
// signals (loads and arrivals) are kept. Four warps on mma.sync have a tensor core each, and are
// taken to keep pace in the same way. A wait is linked to the last signal on its barrier before
// its end. That needs no parity or count, so it survives wrapped buffers, primed barriers and
// barriers that are initialised again.
#ifndef HT_MODEL_SCENE_H
#define HT_MODEL_SCENE_H

#include "model/stamps.h"
#include "model/structure.h"
#include "model/traffic.h"

// What is known about a launch before its scenes are read.
typedef struct ht_model {
    ht_layout layout;
    ht_code code;
    ht_traffic traffic;
    ht_structure structure;
    double tensor_slowdown; // a batch's cycles on this device, over its site's tensor_cycles
    bool *spilling;         // by site: its loop is slowed by spills. The diagnosis judges that
} ht_model;

bool ht_model_build(ht_model *model, ht_trace *trace, const ht_traced_launch *launch,
                    ht_arena *arena, ht_error *error);

// Each tile's math is then one batch, and nothing else is known: no steps, fills or bytes.
static inline bool ht_model_is_outline(const ht_model *model) {
    return model->layout.launch->launch.detail == HT_DETAIL_OUTLINE;
}

enum {
    HT_OP_BLOCKED = 1 << 8,
    HT_OP_BATCH = 1 << 9,       // issues WGMMAs or mma.sync
    HT_OP_STEP_START = 1 << 10, // the first op of a turn of the main loop
    HT_OP_TILE_START = 1 << 11, // the first batch of a tile
    HT_OP_HANDOFF = 1 << 12,    // a wait for another consumer to give up its turn
    HT_OP_PEEK = 1 << 13,       // a wait that the next op repeats
    HT_OP_IN_EPILOGUE = 1 << 14,
    HT_OP_NEAR_EPILOGUE = 1 << 15, // it or its lead-in may have queued behind an epilogue's stores
};

// An event on the launch's axis. Every actor's last op is its exit.
typedef struct ht_op {
    ht_time begin, end;
    uint32_t operand; // in an outline, the span's tensor cycles
    uint32_t link; // a wait: the signal that ended it; a batch or WGMMA wait: the batch; or HT_NONE
    uint32_t fill; // or HT_NONE
    uint16_t site;
    uint16_t flags;  // HT_EVENT_* and HT_OP_*
    uint8_t kind;    // an ht_site_kind
    uint8_t state;   // an ht_state; HT_STATE_RUNNING for an instant
    uint8_t lead_in; // the ht_state of the time since the op before
} ht_op;

typedef struct ht_actor {
    uint32_t cta; // index into ht_scene.ctas
    uint32_t warp, role;
    uint32_t first_op, op_count;
    ht_time begin;
    uint32_t lead; // the actor that stands for its warpgroup: often itself
    float cores;   // of a consumer's mma.sync: its group's work over its own, up to 4
    bool consumer; // a lead with math
    bool stands_for_role;
    bool silent;     // only for drawing: the model has its signals through the lead
    bool incomplete; // the time before its first op is unknown
} ht_actor;

// One use of a stage.
typedef struct ht_scene_fill {
    uint32_t cta;
    uint16_t ring, stage;
    uint16_t barrier, empty; // indices into ht_structure.barriers: the stage's, and its empty one
    uint32_t first, last;    // signals
    uint32_t last_local;     // the last that this CTA issued, or HT_NONE
    uint32_t previous;       // the stage's fill before, or HT_NONE
    uint32_t ring_previous;  // the ring's
    uint32_t release;        // the last signal that freed the stage, or HT_NONE
    uint32_t local_release;  // the last from this CTA, or HT_NONE
    uint32_t batch;          // the last that used it, or HT_NONE
    uint32_t bytes;          // that land in this CTA; 0 if they are not known
    uint32_t loads;          // that this CTA issued
    ht_time issue;           // of this CTA's first load, or else of `first`
    ht_time ready, used;     // the end of the first wait for it; the issue of the first batch
    ht_time released;        // by `release`, or else by the end of the math
    bool waited, ready_measured;
    bool queued; // its load was held up by others, in the memory system
    bool shared; // several consumers use it
} ht_scene_fill;

typedef struct ht_batch {
    uint32_t actor, op;
    double times; // how many of its site's it stands for, on all four tensor cores: 1 for WGMMAs
    ht_time cycles;
    ht_time finish; // when the tensor cores were done with it
    ht_time due;    // when its warp could have known that, keeping one batch in flight if it does
    ht_time work;   // the SM's tensor cycles in the batches issued before
} ht_batch;

// A stretch in which the tensor cores ran part of one batch.
typedef struct ht_burst {
    ht_time begin, end;
    uint32_t batch;
} ht_burst;

typedef struct ht_scene_cta {
    uint32_t index; // into ht_layout.ctas
    uint32_t rank;
    uint32_t sm;          // index into ht_scene.sms, or HT_NONE for a peer that ran elsewhere
    uint32_t predecessor; // the CTA that had its slot before, or HT_NONE
    uint32_t first_actor, actor_count;
    uint32_t first_fill, fill_count;
    uint32_t consumer_count;
    uint32_t last_consumer; // the last to exit, or HT_NONE
    uint32_t tiles;
    uint32_t step_sharers;  // the consumers between which a tile's steps are dealt out; mostly 1
    ht_cta_traffic traffic; // unless it ran elsewhere
    ht_time begin, end, known_from;
    ht_time first_batch; // `end` if it has none
    ht_time compute;     // the most that one of its consumers spends in HT_STATE_COMPUTE
    bool takes_turns;    // its consumers each have tiles of their own
    bool hands_over;     // its consumers pass a turn at the math between them, as in any ping-pong
    bool straggler;      // it computes for much longer than a peer does
} ht_scene_cta;

typedef struct ht_scene_sm {
    uint32_t id;
    uint32_t *ctas; // ascending by begin
    uint32_t cta_count;
    ht_stamp *batches; // by issue
    size_t batch_count;
    ht_burst *bursts; // in order
    size_t burst_count;
} ht_scene_sm;

typedef struct ht_scene {
    const ht_model *model;
    const ht_kernel *kernel;
    ht_scene_sm *sms;
    uint32_t sm_count;
    ht_scene_cta *ctas; // a cluster's are together
    uint32_t cta_count;
    ht_actor *actors;
    uint32_t actor_count;
    ht_op *ops;
    uint32_t op_count;
    ht_stamp *signals;
    uint32_t signal_count;
    ht_scene_fill *fills; // by CTA, then by issue
    uint32_t fill_count;
    ht_batch *batches;
    uint32_t batch_count;
    ht_arena arena;
} ht_scene;

// Reads the SMs' CTAs and their cluster peers. With `every_warp`, silent actors are added.
bool ht_scene_read(ht_scene *scene, const ht_model *model, const uint32_t *sms, uint32_t sm_count,
                   bool every_warp, ht_error *error);
void ht_scene_free(ht_scene *scene);

typedef struct ht_level {
    ht_time time;
    uint64_t bytes; // until the next level's time
    uint64_t seen;  // those of them that a blocked wait saw arrive
} ht_level;

// The bytes of the fills that an SM has issued and not yet seen arrive. Where a wait did not block,
// that is an upper bound. `sm` is an index into the scene's.
ht_level *ht_scene_bytes_in_flight(const ht_scene *scene, uint32_t sm, ht_arena *arena,
                                   size_t *count);

static inline ht_op *ht_actor_ops(const ht_scene *scene, const ht_actor *actor) {
    return scene->ops + actor->first_op;
}

static inline ht_time ht_actor_end(const ht_scene *scene, const ht_actor *actor) {
    return scene->ops[actor->first_op + actor->op_count - 1].end;
}

// When the time that leads in to an op began.
static inline ht_time ht_lead_in_begin(const ht_scene *scene, const ht_actor *actor,
                                       const ht_op *op) {
    return op == ht_actor_ops(scene, actor) ? actor->begin : op[-1].end;
}

static inline uint32_t ht_op_site(const ht_op *op) {
    return op->kind == HT_SITE_EXIT ? HT_NONE : op->site;
}

static inline uint32_t ht_signal_cta(const ht_scene *scene, uint32_t signal) {
    return scene->actors[scene->signals[signal].actor].cta;
}

#endif
