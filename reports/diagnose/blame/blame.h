// Gives every idle cycle of an SM's tensor cores one cause.
#ifndef HT_DIAGNOSE_BLAME_BLAME_H
#define HT_DIAGNOSE_BLAME_BLAME_H

#include "diagnose/blame/code_mix.h"
#include "model/timing.h"

typedef enum ht_blame_place {
    HT_PLACE_INSIDE,  // a CTA is resident, and more math follows
    HT_PLACE_CLOSING, // from the last math to the exit
    HT_PLACE_OUTSIDE, // no CTA is resident
    HT_PLACE_COUNT,
} ht_blame_place;

typedef struct ht_blame {
    ht_time begin, end;
    uint32_t actor, site, fill; // each may be HT_NONE
    uint8_t use;
    uint8_t place;
} ht_blame;

// Replaces the contents of `out` with ht_blames that cover 0 to the span. Returns their number.
size_t ht_blame_sm(const ht_scene *scene, const ht_scene_sm *sm, ht_buffer *out);

// The time that a batch's operands take to read, over that of its math.
static inline double ht_read_share(const ht_model *model, const ht_site *batch) {
    double math = batch->tensor_cycles * model->tensor_slowdown;
    return math ? (double)batch->shared_bytes / HT_SHARED_BYTES_PER_CYCLE / math : 0;
}

// How long a batch holds the tensor cores: for its math, or until its operands have been read.
static inline ht_time ht_fed_cycles(const ht_scene *scene, const ht_batch *batch) {
    double share = ht_read_share(scene->model, &scene->kernel->sites[scene->ops[batch->op].site]);
    return share > 1 ? (ht_time)((double)batch->cycles * share) : batch->cycles;
}

// Whose fault it is if the tensor cores idle during the HT_STATE_COMPUTE that leads in to an op.
static inline ht_cause ht_cause_of_compute(const ht_scene *scene, const ht_actor *actor,
                                           const ht_op *op) {
    if (ht_op_spills(scene, op))
        return HT_CAUSE_REGISTER_SPILLS;
    if (scene->ctas[actor->cta].straggler)
        return HT_CAUSE_SLOW_PEER;
    if (op->flags & HT_OP_NEAR_EPILOGUE)
        return HT_CAUSE_EXPOSED_EPILOGUE;
    // With no asynchronous load anywhere, the work before a barrier is how the operands get there.
    bool stages = !scene->model->structure.loads_asynchronously && op->kind == HT_SITE_BARRIER_SYNC;
    return stages ? HT_CAUSE_NO_OVERLAP : HT_CAUSE_EXPOSED_COMPUTE;
}

// The same for any lead-in; HT_CAUSE_COUNT for a loop's overhead, and for time that was not
// recorded.
static inline ht_cause ht_cause_of_lead_in(const ht_scene *scene, const ht_actor *actor,
                                           const ht_op *op) {
    bool once = op->lead_in == HT_STATE_PROLOGUE || op->lead_in == HT_STATE_EPILOGUE;
    if (once &&
        2 * ht_spill_cycles(scene, actor, op) > op->begin - ht_lead_in_begin(scene, actor, op))
        return HT_CAUSE_REGISTER_SPILLS;
    switch (op->lead_in) {
    case HT_STATE_PROLOGUE: return HT_CAUSE_PROLOGUE;
    case HT_STATE_COMPUTE: return ht_cause_of_compute(scene, actor, op);
    case HT_STATE_EPILOGUE: return HT_CAUSE_EXPOSED_EPILOGUE;
    default: return HT_CAUSE_COUNT;
    }
}

// One cause's part in a late fill.
typedef struct ht_share {
    ht_time cycles;
    uint32_t actor, site;
} ht_share;

// Divides `idle` cycles, spent in a blocked wait for a fill, among the causes of its lateness.
void ht_blame_fill(const ht_scene *scene, const ht_actor *waiter, const ht_op *wait, ht_time idle,
                   ht_share shares[HT_CAUSE_COUNT]);
// How much later than it could have been a fill's stage was released.
ht_time ht_release_delay(const ht_scene *scene, const ht_scene_fill *fill);

#endif
