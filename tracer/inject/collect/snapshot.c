#include "inject/collect/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "inject/host/host.h"

static const uint64_t SLOW_COPY = 200 * HT_MILLISECOND;

enum {
    // A probe may write at the cursor without advancing it.
    CURSOR_MARGIN = 64,
};

// Rows of equal width in device memory. On the host they lie side by side.
typedef struct region {
    uint64_t address;
    size_t pitch, width, rows;
} region;

static bool fetch(const ht_context *context, region from) {
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = from.address,
        .srcPitch = from.pitch,
        .dstMemoryType = CU_MEMORYTYPE_HOST,
        .dstHost = context->memory.staging,
        .dstPitch = from.width,
        .WidthInBytes = from.width,
        .Height = from.rows,
    };
    uint64_t start = ht_steady_ns();
    bool ok = HT_CU(cuMemcpy2DAsync, &copy, context->memory.stream);
    uint64_t queued = ht_steady_ns();
    ok = ok && HT_CU(cuStreamSynchronize, context->memory.stream);
    if (ht_steady_ns() - start > SLOW_COPY)
        HT_DEBUG("a copy waited %.0f ms for the driver and %.0f ms for the GPU",
                 (double)(queued - start) / HT_MILLISECOND,
                 (double)(ht_steady_ns() - queued) / HT_MILLISECOND);
    return ok;
}

// A copy, because a memset is a kernel and would take SMs from the program.
static bool start_zeroing(const ht_context *context, region to) {
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = context->memory.zeros,
        .srcPitch = to.width,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = to.address,
        .dstPitch = to.pitch,
        .WidthInBytes = to.width,
        .Height = to.rows,
    };
    return HT_CU(cuMemcpy2DAsync, &copy, context->memory.stream);
}

// As many headers from `first` on as can be staged.
static region headers_from(const ht_flight *flight, size_t first) {
    size_t count = HT_MIN(flight->warp_count - first, HT_STAGING_BYTES / sizeof(ht_warp_header));
    size_t bytes = count * sizeof(ht_warp_header);
    return (region){flight->args.headers + first * sizeof(ht_warp_header), bytes, bytes, 1};
}

// A copy is not one instant, so a warp seen during its entry has no lane running either.
static bool has_exited(const ht_warp_header *header) {
    static const uint8_t nobody[sizeof header->running];
    return header->sm_plus_one && header->exit_clock &&
           !memcmp(header->running, nobody, sizeof nobody);
}

static ht_launch_progress progress_of(const ht_warp_header *headers, size_t count) {
    size_t started = 0, exited = 0;
    for (size_t i = 0; i < count; i++) {
        started += headers[i].sm_plus_one != 0;
        exited += has_exited(&headers[i]);
    }
    if (exited == count)
        return HT_OVER;
    return started ? HT_RUNNING : HT_NOT_STARTED;
}

ht_launch_progress ht_snapshot_peek(const ht_flight *flight, size_t slot) {
    const ht_context *context = flight->target->context;
    const size_t bytes = sizeof(ht_warp_header);
    if (!fetch(context, (region){flight->args.headers + slot * bytes, bytes, bytes, 1}))
        return HT_UNREADABLE;
    return progress_of((const ht_warp_header *)context->memory.staging, 1);
}

ht_launch_progress ht_snapshot_take(ht_snapshot *snapshot, const ht_flight *flight) {
    const ht_context *context = flight->target->context;
    snapshot->flight = flight;
    if (!snapshot->headers)
        snapshot->headers = calloc(flight->warp_count, sizeof(ht_warp_header));
    if (!snapshot->headers)
        return HT_RUNNING;
    for (size_t first = 0; first < flight->warp_count;) {
        region part = headers_from(flight, first);
        if (!fetch(context, part))
            return HT_UNREADABLE;
        memcpy(snapshot->headers + first, context->memory.staging, part.width);
        first += part.width / sizeof(ht_warp_header);
    }
    return progress_of(snapshot->headers, flight->warp_count);
}

void ht_snapshot_free(ht_snapshot *snapshot) {
    free(snapshot->headers);
    free(snapshot->kept_rings);
    *snapshot = (ht_snapshot){0};
}

bool ht_snapshot_has_exited(const ht_snapshot *snapshot, size_t slot) {
    return has_exited(&snapshot->headers[slot]);
}

bool ht_snapshot_is_selected(const ht_snapshot *snapshot, size_t slot) {
    uint32_t sm = snapshot->headers[slot].sm_plus_one - 1;
    return sm < HT_MAX_SMS && snapshot->flight->args.sms[sm / 32] >> sm % 32 & 1;
}

bool ht_snapshot_is_muted(const ht_snapshot *snapshot, size_t slot) {
    const ht_probe_args *args = &snapshot->flight->args;
    return args->muted_warps >> slot % args->warps_per_cta % 32 & 1;
}

size_t ht_snapshot_used_bytes(const ht_snapshot *snapshot, size_t slot) {
    const ht_probe_args *args = &snapshot->flight->args;
    const ht_warp_header *header = &snapshot->headers[slot];
    if (slot >= args->ring_count || !ht_snapshot_is_selected(snapshot, slot) ||
        ht_snapshot_is_muted(snapshot, slot))
        return 0;
    if (!has_exited(header) || snapshot->flight->launch.detail == HT_DETAIL_FULL)
        return args->ring_bytes;
    return HT_MIN((size_t)header->record_bytes + CURSOR_MARGIN, args->ring_bytes);
}

// The used parts of as many record rings from `first` on as can be staged.
static region rings_from(const ht_snapshot *snapshot, size_t first) {
    const ht_probe_args *args = &snapshot->flight->args;
    region rings = {.address = args->rings + first * args->ring_bytes, .pitch = args->ring_bytes};
    size_t end = first < args->ring_count ? args->ring_count : snapshot->flight->warp_count;
    for (; first + rings.rows < end; rings.rows++) {
        size_t used = (ht_snapshot_used_bytes(snapshot, first + rings.rows) + 63) & ~(size_t)63;
        size_t width = HT_MAX(rings.width, used);
        if (width * (rings.rows + 1) > HT_STAGING_BYTES)
            break;
        rings.width = width;
    }
    return rings;
}

bool ht_snapshot_rings(const ht_snapshot *snapshot, size_t first, ht_ring_run *run) {
    const ht_context *context = snapshot->flight->target->context;
    region rings = rings_from(snapshot, first);
    *run = (ht_ring_run){context->memory.staging, rings.width, rings.rows};
    if (snapshot->kept_rings && rings.width)
        *run = (ht_ring_run){snapshot->kept_rings + first * rings.pitch, rings.pitch, rings.rows};
    return !rings.width || snapshot->kept_rings || fetch(context, rings);
}

bool ht_snapshot_keep(ht_snapshot *snapshot) {
    const ht_probe_args *args = &snapshot->flight->args;
    uint8_t *kept = calloc(HT_MAX(args->ring_count, 1), args->ring_bytes);
    ht_ring_run run = {0};
    bool ok = kept;
    for (size_t first = 0; ok && first < args->ring_count; first += run.count) {
        ok = ht_snapshot_rings(snapshot, first, &run);
        for (size_t row = 0; ok && row < run.count; row++)
            memcpy(kept + (first + row) * args->ring_bytes, run.bytes + row * run.width, run.width);
    }
    snapshot->kept_rings = kept;
    return ok;
}

bool ht_snapshot_zero_piece(const ht_snapshot *snapshot) {
    const ht_flight *flight = snapshot->flight;
    const ht_context *context = flight->target->context;
    for (size_t first = 0; first < flight->warp_count;) {
        region rings = rings_from(snapshot, first);
        if (rings.width && !start_zeroing(context, rings))
            return false;
        first += rings.rows;
    }
    for (size_t first = 0; first < flight->warp_count;) {
        region part = headers_from(flight, first);
        if (!start_zeroing(context, part))
            return false;
        first += part.width / sizeof(ht_warp_header);
    }
    return HT_CU(cuStreamSynchronize, context->memory.stream);
}
