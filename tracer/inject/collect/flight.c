#include "inject/collect/flight.h"

#include <stdlib.h>
#include <string.h>

#include "inject/host/host.h"
#include "inject/kernels/attributes.h"
#include "inject/kernels/twin_loading.h"

// How long a launch waits for earlier ones to be read: long if the user named it.
static const uint64_t NAMED_PATIENCE = 2 * HT_SECOND;
static const uint64_t DEFAULT_PATIENCE = 100 * HT_MILLISECOND;

static void read_cluster(const ht_target *target, const ht_request *request, uint32_t cluster[3]) {
    for (int axis = 0; axis < 3; axis++) {
        int size = (int)request->geometry.cluster[axis];
        if (!size)
            HT_CU(cuFuncGetAttribute, &size, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis,
                  target->original);
        cluster[axis] = (uint32_t)HT_MAX(size, 1);
    }
}

static uint64_t volume(const uint32_t extents[3]) {
    uint64_t product;
    return __builtin_mul_overflow((uint64_t)extents[0] * extents[1], extents[2], &product)
               ? UINT64_MAX
               : product;
}

static ht_launch describe(const ht_target *target, const ht_request *request) {
    const ht_geometry *geometry = &request->geometry;
    ht_launch launch = {
        .device = target->context->device,
        .ordinal = target->launches - 1,
        .host_ns = ht_wall_ns(),
        .flags = request->flags | (target->warm ? 0 : HT_LAUNCH_COLD),
        .detail = target->twin.detail,
        .dynamic_shared_bytes = geometry->shared_bytes,
        .available_sms = ht_stream_sm_count(target->context, request->stream),
    };
    memcpy(launch.grid, geometry->grid, sizeof launch.grid);
    memcpy(launch.block, geometry->block, sizeof launch.block);
    read_cluster(target, request, launch.cluster);
    int resident = 0;
    HT_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, target->original,
          (int)volume(geometry->block), geometry->shared_bytes);
    launch.ctas_per_sm = (uint32_t)resident;
    bool per_thread = request->stream == CU_STREAM_PER_THREAD;
    bool is_default = per_thread || request->stream == CU_STREAM_LEGACY;
    ht_cuda_api.cuptiGetStreamIdEx(target->context->handle, is_default ? NULL : request->stream,
                                   per_thread, &launch.stream);
    return launch;
}

static bool plan(ht_flight *flight, uint64_t limit) {
    const ht_launch *launch = &flight->launch;
    ht_demand demand = {
        .ctas = volume(launch->grid),
        .warps_per_cta = (uint32_t)((HT_MIN(volume(launch->block), UINT16_MAX) + 31) / 32),
        .resident_ctas = launch->available_sms * HT_MAX(launch->ctas_per_sm, 1),
        .warp_bytes = ht_by_shape_get(&flight->target->warp_bytes, flight->shape),
    };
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

static const char *claim(ht_flight *flight, uint64_t limit) {
    ht_context *context = flight->target->context;
    if (!context->memory.pool.size)
        return "the GPU had too little free memory for the trace buffer";
    uint64_t deadline = ht_steady_ns() + (ht_options()->exact ? NAMED_PATIENCE : DEFAULT_PATIENCE);
    for (;; ht_sleep(100 * HT_MICROSECOND)) {
        uint64_t releases = ht_buffer_pool_release_count(&context->memory.pool);
        bool may_free = context->flights > 0;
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
    }
    // A kernel's first launch may be its only one, so it makes do with less.
    while (!flight->target->warm && (limit /= 2) && plan(flight, limit) && flight->args.ring_count)
        if (take_piece(flight))
            return NULL;
    return "the trace buffer was full of earlier launches";
}

void ht_flight_await_first(const ht_context *context, const ht_schedule *schedule) {
    if (!ht_options()->exact && schedule->traced == 1)
        ht_context_wait_read(context, DEFAULT_PATIENCE);
}

ht_flight *ht_flight_open(ht_target *target, const ht_request *request, uint64_t shape,
                          uint64_t limit) {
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
    flight->launch = describe(target, request);
    memcpy(flight->args.sms, ht_options()->sms, sizeof flight->args.sms);
    if (target->twin.detail == HT_DETAIL_PIPELINE && !ht_options()->hang_timeout_given)
        flight->args.muted_warps = ht_by_shape_get(&target->muted_warps, shape);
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
    if (!ht_attributes_copy(target, request->handle))
        ht_target_refuse(target, "its settings could not be given to its patched copy (%s)",
                         ht_cuda_api_failure());
    if (target->state != HT_TARGET_READY ||
        !ht_twin_loading_refresh(target, request->stream, flight->launch.stream)) {
        ht_flight_close(flight);
        return NULL;
    }
    flight->args.constants = target->constants.original;
    ht_arguments_read(&flight->described, target, request, &flight->launch);
    for (uint32_t i = 0; i < count; i++)
        flight->arguments[i] = ht_request_argument(request, &target->signature, i);
    flight->arguments[count] = &flight->args;
    return flight;
}

void ht_flight_close(ht_flight *flight) {
    ht_buffer_pool_release(&flight->target->context->memory.pool, &flight->piece);
    flight->target->flights--;
    free(flight);
}

void ht_flight_abandon(ht_flight *flight) {
    flight->target->flights--;
}
