#include "inject/collect/flight.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "inject/collect/windows.h"
#include "inject/host/host.h"
#include "inject/host/stalls.h"
#include "inject/kernels/attributes.h"
#include "inject/kernels/twin_loading.h"
#include "inject/shapes/budget.h"
#include "inject/shapes/origin.h"

// How long a launch may wait for earlier ones to be read: long if the user named it.
static const uint64_t NAMED_PATIENCE = 2 * HT_SECOND;
static const uint64_t DEFAULT_PATIENCE = 100 * HT_MILLISECOND;

enum {
    OUTLINE_WARP_BYTES = 4096, // a first guess: some hundreds of tiles
    OWN_STACKS = 16,           // of a shape's traced launches
};

static ht_launch describe(const ht_target *target, const ht_request *request,
                          const ht_known_shape *shape) {
    const ht_geometry *geometry = &request->geometry;
    ht_launch launch = {
        .device = target->context->device,
        .ordinal = (target->extra_of ? target->extra_of : target)->launches - 1,
        .host_ns = ht_wall_ns(),
        .flags = request->flags | (target->warm ? 0 : HT_LAUNCH_COLD),
        .detail = target->twin.detail,
        .dynamic_shared_bytes = geometry->shared_bytes,
        .available_sms = ht_stream_sm_count(target->context, request->stream),
        .ctas_per_sm = ht_resident_ctas(target->original, geometry),
        .library = shape->record.library,
        .shape = shape->record.id,
    };
    if (target->extra_of && target == target->extra_of->marked)
        launch.flags |= HT_LAUNCH_MARKED;
    memcpy(launch.grid, geometry->grid, sizeof launch.grid);
    memcpy(launch.block, geometry->block, sizeof launch.block);
    for (int axis = 0; axis < 3; axis++)
        launch.cluster[axis] = HT_MAX(geometry->cluster[axis], shape->set->cluster[axis]);
    bool per_thread = request->stream == CU_STREAM_PER_THREAD;
    bool is_default = per_thread || request->stream == CU_STREAM_LEGACY;
    ht_cuda_api.cuptiGetStreamIdEx(target->context->handle, is_default ? NULL : request->stream,
                                   per_thread, &launch.stream);
    return launch;
}

static bool plan(ht_flight *flight, uint64_t limit) {
    const ht_launch *launch = &flight->launch;
    ht_demand demand = {
        .ctas = ht_volume(launch->grid),
        .warps_per_cta = (uint32_t)((HT_MIN(ht_volume(launch->block), UINT16_MAX) + 31) / 32),
        .resident_ctas = launch->available_sms * HT_MAX(launch->ctas_per_sm, 1),
        .warp_bytes = ht_flight_lessons(flight)->warp_bytes,
    };
    if (!demand.warp_bytes && launch->detail == HT_DETAIL_OUTLINE)
        demand.warp_bytes = OUTLINE_WARP_BYTES;
    // Any CTA may be the one that hangs, and its last moments are what explains it.
    if (ht_options()->hang_timeout_given)
        demand.resident_ctas = (uint32_t)HT_MIN(demand.ctas, UINT32_MAX);
    flight->warp_count = (uint32_t)(demand.ctas * demand.warps_per_cta);
    return ht_buffer_pool_plan(&demand, limit, &flight->args);
}

static bool take_piece(ht_flight *flight) {
    return ht_buffer_pool_claim(&flight->target->context->memory.pool, &flight->piece,
                                flight->warp_count, &flight->args);
}

static bool is_small_untimed_program(const ht_context *context) {
    return !ht_budget_has_many_shapes() && !context->is_timing;
}

static const char *claim(ht_flight *flight, uint64_t limit) {
    ht_context *context = flight->target->context;
    if (!context->memory.pool.size)
        return "the GPU had too little free memory for the trace buffer";
    // A shape's first launch may be its only one.
    bool is_first = (!flight->target->warm || !flight->shape->progress.traced) &&
                    !(flight->launch.flags & HT_LAUNCH_MARKED);
    bool may_wait = ht_options()->exact || (is_first && is_small_untimed_program(context));
    uint64_t deadline = ht_steady_ns() + (ht_options()->exact ? NAMED_PATIENCE : DEFAULT_PATIENCE);
    for (;; ht_sleep(100 * HT_MICROSECOND)) {
        uint64_t releases = ht_buffer_pool_release_count(&context->memory.pool);
        bool may_free = may_wait && context->flights > 0;
        if (!plan(flight, limit))
            return "its grid needs a larger trace buffer (80 bytes a warp); raise --buffer, or "
                   "free some of the GPU's memory";
        if (take_piece(flight))
            return NULL;
        // After a wait in vain, no other waits until some piece has come back.
        if (ht_steady_ns() >= deadline)
            context->memory.pool.releases_worth_waiting = releases + 1;
        if (!may_free || releases < context->memory.pool.releases_worth_waiting)
            break;
        ht_stall_begin();
    }
    while (is_first && (limit /= 2) && plan(flight, limit) && flight->args.ring_count)
        if (take_piece(flight))
            return NULL;
    return "the trace buffer was full of earlier launches";
}

bool ht_flight_await_first(ht_known_shape *shape, const ht_schedule *schedule) {
    const ht_context *context = shape->set->context;
    if (ht_options()->exact || !schedule->traced || !context->flights ||
        shape->lessons[ht_options()->detail].warp_bytes)
        return true;
    if (is_small_untimed_program(context) && !shape->progress.has_awaited) {
        shape->progress.has_awaited = true;
        ht_stall_begin();
        ht_context_wait_read(context, DEFAULT_PATIENCE);
    }
    return schedule->traced == 1 || !ht_budget_has_many_shapes();
}

void ht_flights_synchronised(ht_context *context) {
    static ht_allowance reading_waits = {.base_ns = 5 * HT_SECOND, .percent = 2};
    bool is_worth_it = context->memory.has_first_launch && context->flights && !ht_options()->exact;
    context->memory.has_first_launch = false;
    if (!is_worth_it || !ht_allowance_left_ns(&reading_waits))
        return;
    uint64_t start = ht_steady_ns();
    ht_stall_begin();
    ht_scope scope = ht_scope_enter(context->handle);
    if (ht_context_is_quiet(context))
        ht_context_wait_read(context, DEFAULT_PATIENCE);
    ht_scope_leave(scope);
    reading_waits.spent_ns += ht_steady_ns() - start;
}

// A stack is slow to take and large to store. A reader gives the shape's to a launch that has none.
static void take_origin(ht_flight *flight, bool is_node) {
    const ht_launch_origin *captured = flight->shape->origin;
    if (!is_node)
        flight->launch.origin =
            ht_origin_take(flight->shape->progress.traced < OWN_STACKS, &flight->origin);
    else if (captured)
        flight->launch.origin.nvtx = captured->nvtx;
}

void ht_flight_describe(ht_flight *flight, const ht_request *request) {
    const ht_target *target = flight->target;
    if (flight->launch.tensors)
        return;
    ht_stall_begin();
    ht_scope scope = ht_scope_enter(NULL);
    ht_arguments_read(&flight->described, &target->signature, &target->twin.kernel, request,
                      &flight->launch);
    ht_scope_leave(scope);
    take_origin(flight, request->is_node);
}

// The delays follow from the seed and the launch's number, wherever its buffer lies.
static void add_jitter(ht_flight *flight) {
    uint64_t key[] = {ht_options()->jitter_seed, flight->launch.ordinal};
    flight->launch.flags |= HT_LAUNCH_JITTERED;
    flight->launch.jitter_seed = (uint32_t)key[0];
    flight->args.jitter = (uint32_t)(ht_hash(key, sizeof key) - flight->args.rings);
}

ht_flight *ht_flight_open(ht_target *target, const ht_request *request, ht_known_shape *shape,
                          uint64_t limit) {
    ht_stall_begin();
    uint32_t count = target->signature.count;
    ht_flight *flight = calloc(1, sizeof *flight + (count + 1) * sizeof *flight->arguments);
    if (!flight) {
        target->why_not = "out of memory";
        return NULL;
    }
    flight->target = target;
    flight->shape = shape;
    flight->work_number = target->context->blocking.work_count;
    flight->stream = request->stream;
    flight->launch = describe(target, request, shape);
    memcpy(flight->args.sms, ht_options()->sms, sizeof flight->args.sms);
    if (target->twin.detail == HT_DETAIL_PIPELINE && !ht_options()->hang_timeout_given)
        flight->args.muted_warps = ht_flight_lessons(flight)->muted_warps;
    // Half of the buffer pool fits on one side of any boundary in it.
    limit =
        HT_MIN(limit, HT_MIN(ht_options()->buffer_bytes, target->context->memory.pool.size / 2));
    const char *problem = claim(flight, limit);
    if (problem) {
        HT_DEBUG("not tracing %.80s: %s", target->name, problem);
        target->why_not = problem;
        free(flight);
        return NULL;
    }
    target->flights++;
    ht_windows_need();
    if (!ht_attributes_copy(target, request->handle))
        ht_target_refuse(target, "its settings could not be given to its patched copy (%s)",
                         ht_cuda_api_failure());
    if (target->state != HT_TARGET_READY ||
        !ht_twin_loading_refresh(target, request->stream, flight->launch.stream)) {
        ht_flight_close(flight);
        return NULL;
    }
    if (target->twin.jitters)
        add_jitter(flight);
    flight->args.constants = target->constants.original;
    if (request->is_node || ht_options()->launches_block)
        ht_flight_describe(flight, request);
    target->context->memory.has_first_launch |=
        !ht_flight_lessons(flight)->warp_bytes && target->twin.detail != HT_DETAIL_OUTLINE;
    for (uint32_t i = 0; i < count; i++)
        flight->arguments[i] = ht_request_argument(request, &target->signature, i);
    flight->arguments[count] = &flight->args;
    return flight;
}

void ht_flight_close(ht_flight *flight) {
    ht_buffer_pool_release(&flight->target->context->memory.pool, &flight->piece);
    flight->target->flights--;
    ht_arena_free(&flight->origin);
    free(flight);
}

void ht_flight_abandon(ht_flight *flight) {
    flight->target->flights--;
}
